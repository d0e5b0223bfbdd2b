import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { call, say, type Answer, type Script, type Turn } from '@zombie/scripted-model';
import { ensureCondaPackages } from './conda';

export const pinned = {
  'claude-code': {
    program: 'claude',
    from: '@anthropic-ai/claude-code',
    version: '2.1.358',
    model: 'claude-sonnet-5-6',
  },
  codex: { program: 'codex', from: '@openai/codex', version: '0.177.4', model: 'gpt-6.2-sol' },
  pi: { program: 'pi', from: '@earendil-works/pi-coding-agent', version: '1.11.0', model: 'claude-sonnet-5-6' },
};
export type AgentName = keyof typeof pinned;

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'zombie-runtime', 'agents');

async function install(name: AgentName) {
  const { from, version } = pinned[name];
  const folder = join(CACHE, `${name}-${version}`);
  const [bin, complete] = [join(folder, 'node_modules/.bin'), join(folder, 'complete')];
  if (existsSync(complete)) return bin;
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder);
  const flags = ['--ignore-scripts', '--include=optional', '--no-audit', '--no-fund', '--prefix', folder];
  await promisify(execFile)('npm', ['install', ...flags, `${from}@${version}`], { cwd: folder });
  await writeFile(complete, '');
  return bin;
}

/** For each agent, the folders to put first on PATH. They are installed on first use, and run only in a sandbox. */
export async function ensureAgents(): Promise<Record<AgentName, string[]>> {
  await mkdir(CACHE, { recursive: true, mode: 0o700 });
  // The lock lasts as long as cat's input, so a test that is killed frees it.
  const lock = spawn('flock', [join(CACHE, 'lock'), 'cat'], { stdio: ['pipe', 'pipe', 'inherit'] });
  try {
    lock.stdin.write('\n');
    await Promise.all([once(lock, 'spawn'), once(lock.stdout, 'data')]);
    const node = await ensureCondaPackages('node-22', ['nodejs=22'], 'These tests need micromamba on PATH.');
    return {
      'claude-code': [await install('claude-code')],
      codex: [await install('codex')],
      pi: [await install('pi'), join(node, 'bin')],
    };
  } finally {
    lock.stdin.end();
  }
}

const inRepo = (path: string) => resolve('/repo', path);
const json = JSON.stringify;

/** Codex's one tool runs JavaScript, which calls the others. By default it returns after 30 seconds. */
const exec = (code: string) => call('exec', `// @exec: {"yield_time_ms": 600000}\n${code}`);

/**
 * Answers that each program really carries out, with its model in `pinned`. A path is absolute or in the repo, and
 * `mcp` calls a tool of the MCP server `zombie`. `subagents` starts them together, and each has its task in `opening`.
 */
export const calls = {
  'claude-code': {
    shell: (command: string) => call('Bash', { command }),
    write: (path: string, content: string) => call('Write', { file_path: inRepo(path), content }),
    mcp: (tool: string, input: object) => call(`mcp__zombie__${tool}`, input),
    /** Their last words are the results. */
    subagents: (...tasks: string[]): Answer => ({
      calls: tasks.map((prompt) => ({
        name: 'Agent',
        input: { description: 'Help', prompt, run_in_background: false },
      })),
    }),
  },
  codex: {
    shell: (cmd: string) =>
      exec(`let part = await tools.exec_command(${json({ cmd, login: false })}), output = part.output;
while (part.session_id) output += (part = await tools.write_stdin({ session_id: part.session_id })).output;
text(part.exit_code ? 'Exit code ' + part.exit_code + '\\n' + output : output);`),
    /** A patch always ends the file with a newline. */
    write: (path: string, content: string) => {
      const lines = content.replace(/\n$/, '').replaceAll(/^/gm, '+');
      return exec(
        `text(await tools.apply_patch(${json(`*** Begin Patch\n*** Add File: ${inRepo(path)}\n${lines}\n*** End Patch`)}))`,
      );
    },
    mcp: (tool: string, input: object) =>
      exec(`for (const part of (await tools.mcp__zombie__${tool}(${json(input)})).content) text(part.text)`),
    /** It returns at once: see `waiting`. Their last words come as messages. */
    subagents: (...tasks: string[]): Answer => ({
      calls: tasks.map((message, at) => ({
        name: 'collaboration.spawn_agent',
        input: { task_name: `task_${at}`, message, fork_turns: 'none' },
      })),
    }),
  },
  pi: {
    shell: (command: string) => call('bash', { command }),
    write: (path: string, content: string) => call('write', { path, content }),
    /** The server needs `"exposure": "direct"` in pi's mcp.json. */
    mcp: (tool: string, input: object) => call(`mcp__zombie__${tool}`, input),
  },
};

/**
 * Only a sub-agent's requests have one of these headers. Its session is the main conversation's, in
 * `x-claude-code-session-id` or `session-id`. Its own id is in `x-claude-code-agent-id` or Codex's `thread-id`.
 */
export const isSubagent = ({ headers }: Pick<Turn, 'headers'>) =>
  'x-claude-code-agent-id' in headers || 'x-codex-parent-thread-id' in headers;

const WAIT = 'collaboration.wait_agent';
const blocksOf = ({ body }: Turn) => body.messages.flatMap(({ content }) => [...content]);
const countOf = (turn: Turn, name: string) =>
  blocksOf(turn).filter((block) => block.type === 'tool_use' && block.name === name).length;

/** The call that waits, while any of Codex's sub-agents has not reported. How often it is needed varies. */
export function waiting(turn: Turn): Answer | undefined {
  const reports = blocksOf(turn).filter(
    (block) => block.type === 'text' && block.text.startsWith('Message Type: FINAL_ANSWER'),
  );
  const started = blocksOf(turn).filter(
    (block) => block.type === 'tool_result' && json(block.content).includes('{\\"task_name\\"'),
  );
  return reports.length < started.length ? call(WAIT, {}) : undefined;
}

/** Gives a conversation these answers in turn and then says "Done". It waits for sub-agents in between. */
export const inSteps =
  (...answers: Answer[]): Script =>
  (turn) =>
    waiting(turn) ?? answers[turn.step - countOf(turn, WAIT)] ?? say('Done');

/** A shell command that posts `body` to the gateway, and prints the answer and its status. */
export const toGateway = (agent: AgentName, body: object, token = '$AGENT_TOKEN') =>
  `curl -s -w ' status %{http_code}\\n' -H "authorization: Bearer ${token}" -d '${JSON.stringify(body)}' ` +
  `"$AGENT_URL/v1/${agent === 'codex' ? 'responses' : 'messages'}"`;

/** The least request of the agent's API. */
export const question = (agent: AgentName, content: string, more: object = {}) => ({
  model: pinned[agent].model,
  ...(agent === 'codex'
    ? { store: false, input: [{ type: 'message', role: 'user', content }] }
    : { max_tokens: 128_000, messages: [{ role: 'user', content }] }),
  ...more,
});
