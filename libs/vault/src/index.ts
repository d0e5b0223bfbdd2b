export { summaryOf, withCredential, withoutCredential } from './changes';
export type { Mask } from './mask';
export { Vault, type Credential } from './vault';
