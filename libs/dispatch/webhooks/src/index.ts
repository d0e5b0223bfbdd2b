export { decideWebhook, ownReason, type WebhookDecision } from './decide';
export { WebhookDelivery } from './delivery';
export { baseProblem } from './forks';
export { mentions } from './mentions';
export { nestingProblem } from './nesting';
export type { Person } from './people';
export { hearsReviews, readReview, type Review, type ReviewReading } from './reviews';
export { mayBeSigned, type Proven } from './signature';
export { senderOf, signatureProblem, sourceOf, verify } from './verify';
