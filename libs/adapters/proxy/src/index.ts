export { agentFor, proxiedFetch } from './agents';
export { dispatcherFor } from './dispatcher';
export { describeRoutes } from './settings';
