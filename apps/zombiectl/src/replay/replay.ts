import { BadInput } from '@zombie/contracts';
import type { Settings } from '@zombie/hosting/settings';
import { EXIT, note, printJson, printOutput, printPatch } from '@zombie/terminal';
import { flagOf, readRun, runIdOf } from '../commands/common';
import { exportRun } from './export';
import { fork, type ForkOptions } from './fork';
import { listing, typesOf, type Filter } from './list';
import { withLog, type LogSource } from './source';
import { diffAt, outputAt, picturesAt, requestAt } from './step';
import { verify } from './verify';

export interface ReplayOptions extends Filter, ForkOptions {
  from?: string;
  request?: number;
  output?: number;
  diff?: number;
  verify?: boolean;
  publicKey?: string;
  commit?: string;
  export?: string;
  forkAt?: number;
}

type Option = keyof ReplayOptions;

/** What `replay` can do instead of listing events, and the options that go with each. */
const MODES: [Option, Option[]][] = [
  ['forkAt', ['model', 'profile', 'message', 'budget', 'repo', 'detach']],
  ['verify', ['from', 'publicKey', 'commit', 'repo', 'export']],
  ['export', []],
  ['request', ['from']],
  ['output', ['from']],
  ['diff', ['from']],
];

const LISTING: Option[] = ['from', 'stage', 'gate', 'type'];

/** An option that did nothing could pass for a check that was made. */
function checkOptions(options: ReplayOptions): void {
  const [mode, own] = MODES.find(([name]) => options[name] !== undefined) ?? [undefined, LISTING];
  const stray = (Object.keys(options) as Option[]).find(
    (name) => name !== 'json' && name !== mode && !own.includes(name),
  );
  if (!stray) return;
  if (mode) throw new BadInput(`${flagOf(stray)} does not go with ${flagOf(mode)}. Give one of them.`);
  const needed = MODES.filter(([, others]) => others.includes(stray)).map(([name]) => flagOf(name));
  throw new BadInput(`${flagOf(stray)} goes with ${needed.join(' or ')}. Add that.`);
}

/** All is read before any is printed, so that a pager does not keep the data folder locked. */
async function show(settings: Settings, source: LogSource, options: ReplayOptions): Promise<void> {
  const { request, output, diff, stage, gate, json = false } = options;
  if (request) {
    const { seq, body } = await withLog(settings, source, async (log) =>
      requestAt(log, request, await picturesAt(log, request)),
    );
    if (seq !== request) note(`This is the request of step ${seq}.`);
    return typeof body === 'string' ? printOutput(body) : printJson(body, 2);
  }
  if (output) {
    const found = await withLog(settings, source, (log) => outputAt(log, output));
    return json ? printJson(found, 2) : printOutput(found.stdout + found.stderr);
  }
  if (diff) {
    // The server masks what it has secrets for.
    const patch = await (source.run && source.from === undefined
      ? readRun(settings, (api) => api.diff(runIdOf(source.run ?? ''), diff))
      : withLog(settings, source, (log) => diffAt(log, diff, settings.env)));
    if (json) return printJson({ seq: diff, diff: patch.toString() }, 2);
    return patch.length > 0 ? printPatch(patch) : note(`Nothing had changed by step ${diff}.`);
  }
  const filter = { stage, gate, type: options.type && typesOf(options.type) };
  (await withLog(settings, source, (log) => listing(log, filter, json)))();
}

export async function replay(settings: Settings, run: string, options: ReplayOptions): Promise<number> {
  checkOptions(options);
  const source = { run: run || undefined, from: options.from };
  if (options.forkAt) return fork(settings, runIdOf(run), options.forkAt, options);
  if (options.export !== undefined) {
    if (source.from !== undefined)
      throw new BadInput('Only the installation that has a run can sign its export. Leave out --from.');
    await exportRun(settings, source, options.export, { json: options.json && !options.verify });
    return options.verify ? verify(settings, { run, from: options.export }, options) : EXIT.success;
  }
  if (options.verify) return verify(settings, source, options);
  await show(settings, source, options);
  if (source.from !== undefined) note('This log has not been checked. Add --verify for that.');
  return EXIT.success;
}
