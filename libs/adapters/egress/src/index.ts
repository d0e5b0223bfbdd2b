export { addressKind, addressProblem, isLoopback, localSubnets } from './addresses';
export { serverEndpoint, serverProblems, type Endpoint } from './endpoint';
export { credentialProblems, hostOfUrl, matchOf, REGISTRIES, unreachableCredentials, urlOfHost } from './hosts';
export { postedTexts } from './posted-texts';
export { Refusal } from './refusal';
export { causeOf, refusalOf, send } from './send';
export { timed } from './timed';
export { contentOf, exchange, receive } from './transport';
