export { credentialProblems } from './hosts';
export { send } from './send';
