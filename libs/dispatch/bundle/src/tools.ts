import { BadInput } from '@zombie/contracts';
import { isMcpTool, TOOL_NAMES, toolsOffered } from '@zombie/tools';
import type { z } from 'zod';
import { across, isMapping, list, scalar } from './fields';
import { quoted, suggestion } from './problems';

const LISTABLE: string[] = TOOL_NAMES.filter((name) => !toolsOffered('reviewer').includes(name));

const CODER = 'coder';

/** A built-in tool, or `<server>__<tool>` for one of `servers`. An approval rule may have `<server>__*`. */
export const toolName = (servers: readonly string[], inRule = false): z.ZodType<string> => {
  const choices = inRule ? LISTABLE : [...LISTABLE, CODER];
  return scalar(
    'the name of a tool',
    (name) => {
      if (choices.includes(name)) return name;
      const server = /^([\w-]{1,64}?)__[\w.:/-]{1,128}$/.exec(inRule ? name.replace(/__\*$/, '__any') : name)?.[1];
      if (server !== undefined && servers.includes(server)) return name;
      if (server !== undefined) {
        const fix = servers.length > 0 ? suggestion(server, servers) : 'Declare it there.';
        throw new BadInput(`${quoted(name)} needs the server ${quoted(server)} under "mcp". ${fix}`);
      }
      if (inRule && servers.includes(name))
        throw new BadInput(`${quoted(name)} is a server. For all its tools, write ${name}__*.`);
      if (servers.includes(name.replace(/[_.*]+$/, ''))) {
        throw new BadInput(
          'list each tool of a server by its name, as SERVER__TOOL. Install with none, and "zombiectl mcp tools" shows them.',
        );
      }
      const [, first = '', rest] = /^([\w-]+)[.:/](\S+)$/.exec(name) ?? [];
      if (servers.includes(first)) throw new BadInput(`write ${quoted(name)} as ${quoted(`${first}__${rest}`)}.`);
      if (/[\s,]/.test(name.trim())) throw new BadInput(`${quoted(name)} is not one tool. Write a list, as in [a, b].`);
      throw new BadInput(`unknown tool ${quoted(name)}. ${suggestion(name === 'bash' ? 'shell' : name, choices)}`);
    },
    { name: 'tool', choices, pattern: new RegExp(`^(${choices.join('|')}|[\\w-]+__\\S+)$`) },
  );
};

export const toolList = (servers: readonly string[]): z.ZodType<string[]> =>
  list('a list of tools, which may be [] or coder', toolName(servers)).transform((names) =>
    names.flatMap((name) => (name === CODER ? toolsOffered('coding') : name)),
  );

/** With the built-in ones, this stays under the 128 tools that OpenAI takes. */
const MAX_MCP_TOOLS = 100;

/** The name that the agent, the log and approval rules know. Providers take only these characters, and only 64. */
export const offeredName = (listed: string): string => listed.replace(/[^\w-]/g, '_').slice(0, 64);

/** The server's own name for each of its listed tools, by its offered name. */
export const toolsOf = (server: string, listed: readonly string[]): Record<string, string> =>
  Object.fromEntries(
    listed
      .filter((name) => name.startsWith(`${server}__`))
      .map((name) => [offeredName(name), name.slice(server.length + 2)]),
  );

/** The offered names of the tools that an approval rule names. */
export function toolsCovered(named: string, listed: readonly string[]): string[] {
  if (named.endsWith('__*')) return Object.keys(toolsOf(named.slice(0, -3), listed));
  return [...listed, ...toolsOffered('always')].map(offeredName).includes(offeredName(named))
    ? [offeredName(named)]
    : [];
}

const itemsAt = (block: unknown, key: string): unknown[] =>
  isMapping(block) && Array.isArray(block[key]) ? block[key] : [];

export const mcpToolsFit = across((block, complain) => {
  const offered = new Map<string, string>();
  itemsAt(block, 'tools').forEach((name, index) => {
    if (typeof name !== 'string' || !isMcpTool(name)) return;
    const other = offered.get(offeredName(name)) ?? name;
    offered.set(offeredName(name), other);
    if (other === name) return;
    const clash = `${quoted(name)} and ${quoted(other)} would have one name for the model`;
    complain(['tools', index], `${clash}, which takes 64 letters, digits, "-" and "_". Declare the server twice.`);
  });
  if (offered.size > MAX_MCP_TOOLS) complain(['tools'], `list at most ${MAX_MCP_TOOLS} tools of MCP servers.`);
});

/** A rule that can never match would let its author believe that a call is guarded. */
export const rulesCanMatch = across((block, complain) => {
  const listed = itemsAt(block, 'tools');
  const names = listed.filter((name) => typeof name === 'string');
  itemsAt(block, 'approvals').forEach((rule, index) => {
    if (!isMapping(rule) || typeof rule.tool !== 'string') return;
    const { tool, method } = rule;
    if (typeof method === 'string' && tool !== 'http_request') {
      complain(
        ['approvals', index, 'method'],
        `only http_request has a method, so no call of ${tool} would match. Remove it.`,
      );
    }
    // A misspelt tool has its own complaint.
    if (names.length < listed.length || toolsCovered(tool, names).length > 0) return;
    complain(
      ['approvals', index, 'tool'],
      `${quoted(tool)} is not under "tools", so this rule would never apply. List it there, or name a tool that is.`,
    );
  });
});
