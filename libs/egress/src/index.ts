export { addressProblem, isLoopback } from './addresses';
export { credentialProblems, hostOfUrl, matchOf, urlOfHost } from './hosts';
export { send } from './send';
