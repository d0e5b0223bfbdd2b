export { credentialProblems } from './hosts';
