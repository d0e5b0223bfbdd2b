import { BadInput } from '@zombie/contracts';
import type { z } from 'zod';
import { scalar } from './fields';
import { quoted, suggestion } from './problems';

export const CODING_TOOLS = ['read_file', 'write_file', 'edit_file', 'shell', 'run_gate'];

const ALWAYS_THERE = [
  'stage_checkpoint',
  'read_output',
  'memory_store',
  'memory_recall',
  'memory_list',
  'memory_forget',
];

const OTHER_TOOLS = ['http_request', 'web_fetch', 'cron_add', 'cron_list', 'cron_remove'];

const TOOLS = [...CODING_TOOLS, ...ALWAYS_THERE, ...OTHER_TOOLS];

/** A built-in tool, or `<server>__<tool>` for one of `servers`. */
export const toolName = (servers: readonly string[]): z.ZodType<string> =>
  scalar('the name of a tool', (name) => {
    if (TOOLS.includes(name)) return name;
    const server = /^([\w-]{1,64}?)__[\w.-]+$/.exec(name)?.[1];
    if (server !== undefined && servers.includes(server)) return name;
    if (server !== undefined) {
      const fix = servers.length > 0 ? suggestion(server, servers) : 'Declare it there.';
      throw new BadInput(`${quoted(name)} needs the server ${quoted(server)} under "mcp". ${fix}`);
    }
    if (/[\s,]/.test(name.trim())) throw new BadInput(`${quoted(name)} is not one tool. Write a list, as in [a, b].`);
    throw new BadInput(`unknown tool ${quoted(name)}. ${suggestion(name === 'bash' ? 'shell' : name, TOOLS)}`);
  });
