export { summaryOf, withCredential, withoutCredential } from './changes';
export { gitLoginFor } from './git-login';
export { maskCut, maskFor, type Mask } from './mask';
export { Vault, WrongKey, type Credential } from './vault';
