export { ForgeApi, ForgeError } from './client';
export { apiAt, forgeAt, type ForgeKeys } from './connect';
export { describe, markOf, type PullRequestFacts } from './description';
export { closedPullOf, deadEndOf, propose } from './propose';
export { NO_TOKEN, repoAt, type Repo } from './repo';
export { mayWrite, messageOfReview, remarksOf } from './review';
export { describeIssue, issueAt, issueTitle, readIssue, type IssueLink } from './issue';
export type * from './forge';
export { markIn } from './post';
