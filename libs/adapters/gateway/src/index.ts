export { DIALECTS, type AgentError, type CallResult, type Dialect } from './dialects';
export { headersToPass } from './headers';
export { RequestHistory } from './history';
export { serveMcp, type McpTools } from './mcp-endpoint';
export { bytesOf, readRequest, type AgentRequest, type Reading } from './request';
export { Unpriced } from './vetting';
