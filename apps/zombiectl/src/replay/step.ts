import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { RunLog } from '@zombie/audit';
import { GitStore, patchFromBase, temporaryFolder } from '@zombie/checkout';
import { BadInput, textOf, thinkingOf, type Blobs, type ModelRequest } from '@zombie/contracts';
import { RequestHashes } from '@zombie/event-store';
import type { RunEvent } from '@zombie/log';
import { wireRequest } from '@zombie/models';
import { piecesOf, requestBehind, type RequestEvent } from '@zombie/narrate';
import { PictureLoader } from '@zombie/pictures';
import { checkSeq, stateAt, workspaceOf } from '@zombie/run';
import { bodyOf, rebuildRequest } from '@zombie/transcript';
import { eventsOf, textIn } from './reading';

// What one step of a log holds in full.

/** The request behind step `seq`, or an outside agent's body. It is given only if it has the hash that was recorded. */
function rebuiltAt(log: RunLog, seq: number): { seq: number; request: ModelRequest | string } {
  const events = eventsOf(log);
  checkSeq(events, seq);
  const event = requestBehind(events, seq);
  if (!event) {
    const first = events.find(({ type }) => type === 'model_requested');
    throw new BadInput(`No request was sent by step ${seq}.${first ? ` The first is step ${first.seq}.` : ''}`);
  }
  const { hash, request } = rebuilt(events, event);
  if (hash !== event.data.request_hash) {
    throw new Error(`The request of step ${event.seq} does not rebuild to its recorded hash. Run --verify.`);
  }
  return { seq: event.seq, request };
}

function rebuilt(events: readonly RunEvent[], event: RequestEvent): { hash: string; request: ModelRequest | string } {
  const pieces = piecesOf(events, event);
  if (pieces) {
    const body = bodyOf(pieces, event.data.max_tokens);
    return { hash: createHash('sha256').update(body).digest('hex'), request: body };
  }
  const { hashed, request } = rebuildRequest(events.slice(0, event.seq - 1), event.data);
  return { hash: new RequestHashes().of(hashed), request };
}

/** What `requestAt` needs for a request that has pictures. */
export async function picturesAt(log: RunLog, seq: number): Promise<PictureLoader> {
  const pictures = new PictureLoader(async (ref) => buffer(await log.blobs.open(ref)));
  const { request } = rebuiltAt(log, seq);
  if (typeof request !== 'string') await pictures.load(request);
  return pictures;
}

/** That request's body. An outside agent's is the text that was sent. */
export function requestAt(log: RunLog, step: number, pictures?: PictureLoader): { seq: number; body: object | string } {
  const { seq, request } = rebuiltAt(log, step);
  return { seq, body: typeof request === 'string' ? request : wireRequest(pictures?.fill(request) ?? request) };
}

const STARTS: Partial<Record<RunEvent['type'], RunEvent['type']>> = {
  setup_started: 'setup_finished',
  gate_started: 'gate_finished',
  tool_started: 'tool_finished',
  agent_started: 'agent_ended',
};

/** The whole output of the reply, set-up, gate, tool call or turn that starts or ends at step `seq`. */
export async function outputAt(log: RunLog, seq: number): Promise<{ stdout: string; stderr: string }> {
  const events = eventsOf(log);
  checkSeq(events, seq);
  const [named, ...later] = events.slice(seq - 1);
  const ending = named && STARTS[named.type];
  const callOf = (event?: RunEvent): string | undefined =>
    event?.type === 'tool_started' || event?.type === 'tool_finished' ? event.data.call_id : undefined;
  const endsIt = (event: RunEvent): boolean => event.type === ending && callOf(event) === callOf(named);
  const event = ending ? later.find((each) => endsIt(each) || each.type === 'stage_ended') : named;
  if (event?.type === 'model_replied') {
    const [thought, said] = [thinkingOf(event.data.blocks), textOf(event.data.blocks)];
    return {
      stdout: [thought && `Thinking:\n${thought}\n`, said && `${said}\n`].filter(Boolean).join('\n'),
      stderr: '',
    };
  }
  if (event?.type === 'agent_ended') return { stdout: event.data.output, stderr: '' };
  if (event?.type === 'tool_finished') {
    return { stdout: await textIn(log, event.data.output ?? { text: event.data.text }), stderr: '' };
  }
  const execution =
    event?.type === 'gate_finished' ? event.data : event?.type === 'setup_finished' && event.data.execution;
  if (execution) return { stdout: await textIn(log, execution.stdout), stderr: await textIn(log, execution.stderr) };
  throw new BadInput(
    `Step ${seq} (${named?.type}) has no output. "--type gate_finished,tool_finished" lists those that do.`,
  );
}

/** The patch from the base to the tree after step `seq`, made here from the log's packs. */
export async function diffAt(log: RunLog, seq: number, hostEnv: NodeJS.ProcessEnv): Promise<Buffer> {
  const state = stateAt(eventsOf(log), seq);
  if (!state.workspace.snapshot) return Buffer.alloc(0);
  const { signal } = new AbortController();
  const unused = (): never => {
    throw new Error('A diff only reads packs.');
  };
  const blobs: Blobs = {
    ...{ find: unused, put: unused, putFile: unused, get: unused },
    getFile: async (ref, path) => pipeline(await log.blobs.open(ref), createWriteStream(path)),
  };
  await using folder = await temporaryFolder('diff');
  const store = await GitStore.create({ folder: folder.path, base: workspaceOf(state).base, blobs, hostEnv }, signal);
  return await patchFromBase(store, await store.load(state.workspace.snapshot, signal), signal);
}
