export { summaryOf, withCredential, withoutCredential } from './changes';
export type { Credential } from './credential';
export type { SecretSpan } from './finder';
export { gitHubOrigins, gitLoginFor, tokenFieldOf, type GitHubApp } from './git-login';
export { maskCut, maskFor, withMarks, type Mask } from './mask';
export { OVERLAP, spansByPieces } from './pieces';
export { secretsRpc, type Findings, type LoginAnswer, type LoginRequest } from './rpc';
export { Vault, WrongKey } from './vault';
