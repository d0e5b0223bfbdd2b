export { decide, ownReason, type Decision } from './decide';
export { Delivery } from './delivery';
export { nestingProblem } from './nesting';
export { mayBeSigned, type Proven } from './signature';
export { senderOf, signatureProblem, sourceOf, verify } from './verify';
