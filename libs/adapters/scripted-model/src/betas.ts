import { Rejection } from './rejection';
import type { Block, MessagesRequest } from './request';

const systemMessages = ({ messages }: MessagesRequest): Extract<MessagesRequest['messages'][0], { role: 'system' }>[] =>
  messages.filter((message) => message.role === 'system');

const has = ({ messages }: MessagesRequest, ...types: string[]): boolean =>
  messages
    .flatMap(({ content }): Block[] => content)
    .flatMap((block): Block[] => (block.type === 'tool_result' ? block.content : [block]))
    .some(({ type }) => types.includes(type));

const PER_TURN = ['per-turn-control', 'mid-conversation-output-config'];
const TOOL_CHANGES = ['mid-conversation-tool-changes', 'inline-tools'];
const DEFERRED = ['advanced-tool-use', ...TOOL_CHANGES];

/** Each feature, the betas of which any one enables it, and whether a request uses it. */
const FEATURES: [name: string, betas: string[], isUsed: (request: MessagesRequest) => unknown][] = [
  ['messages.role: system', [...PER_TURN, ...TOOL_CHANGES], (request) => systemMessages(request).length],
  ['messages.output_config', PER_TURN, (request) => systemMessages(request).some((each) => each.output_config)],
  ['tool_addition and tool_removal', TOOL_CHANGES, (request) => has(request, 'tool_addition', 'tool_removal')],
  ['tool_reference', DEFERRED, (request) => has(request, 'tool_reference')],
  ['tools.defer_loading', DEFERRED, ({ tools }) => tools.some((tool) => tool.defer_loading)],
  ['context_management', ['context-management'], (request) => request.context_management],
  ['thinking.display: updates', ['thinking-display-updates'], ({ thinking }) => thinking?.display === 'updates'],
  ['thinking.block_binding', ['thinking-binding-controls'], ({ thinking }) => thinking?.block_binding],
];

export function checkBetas(request: MessagesRequest, header = ''): void {
  const given = header.split(',').map((beta) => beta.trim().replace(/-\d{4}-\d\d-\d\d$/, ''));
  for (const [name, betas, isUsed] of FEATURES) {
    if (betas.some((beta) => given.includes(beta)) || !isUsed(request)) continue;
    throw new Rejection(`${name}: not permitted without the anthropic-beta ${betas.join(' or ')}`);
  }
}
