import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { allDone, captureBuilds, DamagedLayer, NO_LAYER, readLayer, spaceOf, writeLayer } from '@zombie/checkout';
import type { Checkout, GitStore, Layer } from '@zombie/checkout';
import type { Gate, Plan } from '@zombie/contracts';
import type { Cache, Description, Entry, History } from './cache';
import { hasSameTests, readResult, type KeptResult } from './results';
import { changedSince } from './setup-inputs';

/** How many of a kind stay along one history, for runs on older commits and other branches. */
const KEPT: Record<Description['kind'], number> = { setup: 3, builds: 3, result: 3, checkout: 6 };
/** Fewer are laid out as quickly as they are checked. */
const SPARE_FILES = 200;
const WARMED = 'gates.json';

const hashOf = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');

/** Build caches, and the commands of the gates that have filled them. */
export type Builds = { layer: Layer; commands: string[] };

/** What one run takes from the cache and leaves in it. Only what ran on the run's base may be left. */
export class RunCache {
  private readonly holds: { entry: Entry; hold: Disposable }[] = [];
  private readonly sameTests = new Map<string, boolean>();
  /** The run's set-up, on which all else stands. */
  private setup: Entry | undefined;
  private seed: Entry | undefined;
  private builds: Entry | undefined;

  private constructor(
    private readonly cache: Cache,
    private readonly store: GitStore,
    private readonly history: History,
    private readonly key: string,
  ) {}

  static async open(
    cache: Cache,
    store: GitStore,
    { plan, toolchain }: { plan: Plan; toolchain: Promise<string> },
    signal: AbortSignal,
  ): Promise<RunCache> {
    // A merged branch may have had code that it dropped again.
    const history = ['rev-list', '--first-parent', store.base.commit, '--'];
    const [tools, commits, forms] = await allDone([
      toolchain,
      cache.isOn ? store.git(signal).lines(history) : Promise.resolve([]),
      store.forms.causesOf(store.baseEntries, signal),
    ]);
    const settings = { ...plan, gates: undefined, guard: undefined, inferred: undefined };
    // A submodule that could not be fetched is an empty folder in set-up's layer.
    const key = hashOf([settings, tools, forms, store.submodules.notes(NO_LAYER)]);
    return new RunCache(cache, store, new Map(commits.map((commit, index) => [commit, index])), key);
  }

  get isOn(): boolean {
    return this.cache.isOn;
  }

  /** Waits for other runs that are setting up or clearing away. If there are none, others wait for this one. */
  async turn(signal: AbortSignal): Promise<Disposable | undefined> {
    const others = this.cache.awaited(this.key, this.history);
    if (others.length === 0) return this.announce();
    const waited = new AbortController();
    const aborted = once(signal, 'abort', { signal: waited.signal }).catch(() => undefined);
    if (!signal.aborted) await Promise.race([Promise.all(others), aborted]);
    waited.abort();
    signal.throwIfAborted();
    return undefined;
  }

  announce(): Disposable {
    return this.cache.announce(this.key, this.store.base.commit);
  }

  /** A set-up that the base can use as it is, or else the nearest, to start from, with what has `changed` since. */
  async findSetup(): Promise<{ layer: Layer; commit: string; changed: string[] } | undefined> {
    let nearest: [Entry, Layer, string[]] | undefined;
    for (const entry of this.held(this.cache.find({ kind: 'setup', key: this.key, history: this.history }))) {
      const layer = await this.layerIn(entry);
      if (!layer) continue;
      const changed = changedSince(layer, this.store.baseEntries);
      nearest ??= [entry, layer, changed];
      if (changed.length > 0) continue;
      this.setup = entry;
      return { layer, commit: entry.commit, changed };
    }
    if (!nearest) return undefined;
    [this.seed] = [this.setup] = nearest;
    return { layer: nearest[1], commit: nearest[0].commit, changed: nearest[2] };
  }

  /** Takes over the folder in which set-up left `layer`. */
  async keepSetup(checkout: Checkout, layer: Layer): Promise<Layer> {
    this.setup = this.builds = undefined;
    const entry = await this.add({ kind: 'setup', key: this.key, madeMs: this.seed?.madeMs }, async (folder) => {
      await checkout.moveTo(folder);
      await writeLayer(folder, layer);
      return spaceOf(layer);
    });
    this.setup = entry;
    return readLayer(entry.folder);
  }

  async findBuilds(): Promise<Builds | undefined> {
    const [entry] = this.held(this.onSetup('builds').slice(0, 1));
    const layer = entry && (await this.layerIn(entry));
    if (!entry || !layer) return undefined;
    this.builds = entry;
    const warmed = await readFile(join(entry.folder, WARMED), 'utf8').catch(() => '');
    return { layer, commands: warmed.split('\0') };
  }

  async keepBuilds(checkout: Checkout, setup: Layer, commands: string[], signal: AbortSignal): Promise<Builds> {
    let layer = setup;
    await this.add({ kind: 'builds', key: this.keyOnSetup(), madeMs: this.builds?.madeMs }, async (folder) => {
      await mkdir(folder);
      layer = await captureBuilds(checkout.laying, { setup, to: folder }, signal);
      await writeLayer(folder, layer);
      await writeFile(join(folder, WARMED), commands.join('\0'));
      return spaceOf(layer);
    });
    return { layer, commands };
  }

  /** The pass of the last of `gates` on the nearest base that has one. */
  async lastResult(gates: readonly Gate[]): Promise<(KeptResult & { commit: string }) | undefined> {
    const [entry] = this.onSetup('result', gates);
    const result = entry && (await readResult(join(entry.folder, 'result.json')));
    return result && { ...result, commit: entry.commit };
  }

  /** Whether this base can be expected to run as many tests as that one. */
  async standsIn({ tree }: KeptResult, signal: AbortSignal): Promise<boolean> {
    const isSame =
      tree === this.store.base.tree || (this.sameTests.get(tree) ?? (await hasSameTests(this.store, tree, signal)));
    this.sameTests.set(tree, isSame);
    return isSame;
  }

  /** With no result, the gate has failed on the base, and its earlier passes say nothing. */
  async keepResult(gates: readonly Gate[], result: KeptResult | undefined): Promise<void> {
    for (const old of this.onSetup('result', gates)) if (!result) this.cache.discard(old);
    if (!result || !this.isOn) return;
    await this.add({ kind: 'result', key: this.keyOnSetup(gates) }, async (folder) => {
      const text = JSON.stringify(result);
      await mkdir(folder);
      await writeFile(join(folder, 'result.json'), text);
      return { bytes: text.length, files: 3 };
    });
  }

  /** How many checkouts earlier runs have left. */
  get spares(): number {
    return this.onSetup('checkout').length;
  }

  /** Moves a checkout that an earlier run has left to `path`, if there is one. */
  takeSpare(path: string): void {
    const [entry] = this.onSetup('checkout');
    if (entry) this.cache.take(entry, path);
  }

  /** Leaves a checkout for a later run, as the base has it. */
  async keepSpare(checkout: Checkout, layer: Layer, signal: AbortSignal): Promise<void> {
    if (!this.isOn || checkout.laidSpace.files < SPARE_FILES || !checkout.exists) return;
    await checkout.reset(this.store.base.tree, layer, signal);
    await this.add({ kind: 'checkout', key: this.keyOnSetup() }, async (folder) => {
      await checkout.moveTo(folder, { isSealed: true });
      return checkout.laidSpace;
    });
  }

  /** For when a file of one of its layers is not what it was. */
  discardAll(): void {
    for (const { entry } of this.holds) this.cache.discard(entry);
  }

  close(): void {
    for (const { hold } of this.holds.splice(0)) hold[Symbol.dispose]();
    this.cache.trim();
  }

  private keyOnSetup(gates: readonly Gate[] = []): string {
    return hashOf([this.setup?.id ?? this.key, gates.map(({ command }) => command)]);
  }

  private onSetup(kind: Description['kind'], gates?: readonly Gate[]): Entry[] {
    return this.cache.find({ kind, key: this.keyOnSetup(gates), history: this.history });
  }

  private held(entries: Entry[]): Entry[] {
    for (const entry of entries) this.holds.push({ entry, hold: this.cache.hold(entry) });
    return entries;
  }

  private async layerIn(entry: Entry): Promise<Layer | undefined> {
    try {
      return await readLayer(entry.folder);
    } catch (error) {
      if (!(error instanceof DamagedLayer)) throw error;
      return void this.cache.discard(entry);
    }
  }

  private async add(
    { kind, key, madeMs }: Pick<Description, 'kind' | 'key'> & { madeMs?: number },
    make: Parameters<Cache['add']>[1],
  ): Promise<Entry> {
    const description = { kind, key, madeMs, parent: this.setup?.id, commit: this.store.base.commit };
    const [entry, hold] = await this.cache.add(description, make);
    // Another run may take a checkout at once.
    if (kind === 'checkout') hold[Symbol.dispose]();
    else this.holds.push({ entry, hold });
    for (const old of this.cache.find({ kind, key, history: this.history }).slice(KEPT[kind])) this.cache.discard(old);
    return entry;
  }
}
