import { join, posix } from 'node:path';
import { Checkout, SnapshotProblem, type Layer, type Store } from '@zombie/checkout';
import type { Gate, JobInput, Refusal, SandboxCall, Snapshot } from '@zombie/contracts';
import { checkGates, runGate, runTool, type Verdict } from '@zombie/sandbox';
import { failureOf, Layers, type Job } from './layers';
import { committedSite, workingSite } from './site';

const REPO_IN_SANDBOX = '/repo';
const QUOTED_CHARS = 2000;
const NAMED_FILES = 5;

/** One run's folders: its store, its layers, the agent's checkout and the gates'. It does one job at a time. */
export class Bench {
  private readonly layers: Layers;
  private readonly agent: Checkout;
  private readonly gates: Checkout;

  constructor(
    readonly store: Store,
    folder: string,
  ) {
    this.layers = new Layers(store, folder);
    this.agent = new Checkout(store, join(folder, 'agent'));
    this.gates = new Checkout(store, join(folder, 'gates'));
  }

  async setup(job: Job): Promise<{ verdict: Verdict | null; refusal: Refusal | null }> {
    const { sandbox, plan, signal } = job;
    const { layer, verdict } = await this.layers.ofBase(job);
    if (!layer) {
      const message = `Set-up (${plan.setup}) failed on the base commit. ${failureOf(verdict)} Make it pass in a fresh clone, or name another command with --setup or with "setup" in .zombie.yaml.`;
      return { verdict, refusal: { label: 'setup_failed', message } };
    }
    const site = await committedSite(this.store, this.gates, { tree: this.store.base.tree, layer, plan }, signal);
    const message = await checkGates(sandbox, site, plan.gates, signal);
    return { verdict, refusal: message ? { label: 'gate_missing', message } : null };
  }

  async tool(
    { workspace, call, max_bytes: maxBytes }: JobInput<'tool'>,
    job: Job,
  ): Promise<{ text: string; isError: boolean; snapshot: Snapshot | null }> {
    const { sandbox, plan, signal } = job;
    const tree = await this.store.load(workspace.snapshot, signal);
    const layer = await this.baseLayer(job);
    const site = await workingSite(this.store, this.agent, { tree, layer, plan }, signal);
    const result = await runTool(sandbox, site, call, { maxBytes, signal });
    signal.throwIfAborted();
    if (call.name === 'read_file') return { ...result, snapshot: null };
    try {
      const known = new Set(this.agent.leftOutFiles);
      const snapshot = await this.agent.snapshot(workspace.snapshot, signal);
      const note =
        noteOnBuilt(this.agent.leftOutFiles.filter((path) => !known.has(path))) ??
        (result.isError ? undefined : await this.noteIfLeftOut(call, snapshot?.tree ?? tree, signal));
      return { text: note ? withLine(result.text, note) : result.text, isError: result.isError, snapshot };
    } catch (error) {
      if (!(error instanceof SnapshotProblem)) throw error;
      // The files stay, so that the agent can mend them.
      const note = `Your changes were not recorded: ${error.message} Until then, the gates and the branch get the files as they were last recorded.`;
      return { text: withLine(result.text, note), isError: true, snapshot: null };
    }
  }

  /** For a tool call whose result will not reach the log: the next one starts from the recorded snapshot. */
  abandonTool(): void {
    this.agent.distrust();
  }

  async gate(snapshot: Snapshot | null, gate: Gate, job: Job): Promise<Verdict> {
    const { sandbox, plan, signal } = job;
    const tree = await this.store.load(snapshot, signal);
    const { layer, verdict } = await this.layers.ofTree(tree, await this.baseLayer(job), job);
    if (!layer) return verdict;
    const site = await committedSite(this.store, this.gates, { tree, layer, plan }, signal);
    const changed = await this.store.changedFiles(tree, signal);
    const added = new Set(changed.flatMap(({ path, isNew }) => (isNew ? [path] : [])));
    return runGate(sandbox, site, gate, { added, signal });
  }

  /** A failure here is not the agent's to repair, so it is thrown and costs no repair. */
  private async baseLayer(job: Job): Promise<Layer> {
    const { layer, verdict } = await this.layers.ofBase(job);
    if (layer) return layer;
    const output = (verdict.stderr || verdict.stdout).slice(-QUOTED_CHARS);
    throw new Error(
      `Set-up (${job.plan.setup}) failed while the run's checkout was being rebuilt. ${failureOf(verdict)}\n${output}`,
    );
  }

  private async noteIfLeftOut(call: SandboxCall, tree: string, signal: AbortSignal): Promise<string | undefined> {
    if (call.name === 'shell') return undefined;
    const path = posix.relative(REPO_IN_SANDBOX, posix.resolve(REPO_IN_SANDBOX, call.input.path));
    if (this.agent.holds(path) || (await this.store.read(tree, path, 0, signal))) return undefined;
    return 'This file will not reach the gates or the branch: its path is ignored by .gitignore, was made by set-up, or is not part of this repo.';
  }
}

function noteOnBuilt(paths: string[]): string | undefined {
  if (paths.length === 0) return undefined;
  const named = paths.slice(0, NAMED_FILES).join(', ') + (paths.length > NAMED_FILES ? ' and more' : '');
  return `New compiled files and changes to set-up's output will not reach the gates or the branch: ${named}. If one belongs there, add "!" and its path to .gitignore.`;
}

const withLine = (text: string, line: string): string =>
  `${text}${text === '' || text.endsWith('\n') ? '' : '\n'}${line}`;
