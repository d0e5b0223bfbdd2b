import { statfsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Checkout } from '@zombie/checkout';
import { spaceOn, type Space } from '@zombie/contracts';
import { LastingSandbox, type Command, type Finished, type Sandbox, type SandboxConfig } from '@zombie/sandbox';
import { each, exceeds, greediest, isBelow, largestFile, leastShare, limitOf, NOTHING, slackOf } from './shares';
import type { DiskSpace, DiskThreshold } from './shares';
import { DiskUsage } from './usage';

const LOOK_MS = 20;
const IDLE_LOOK_MS = 200;
const WAIT_MS = 250;
/** How long a command goes on with a disk that is all but full, while the culprit is found and cleared. */
const CRITICAL_MS = 3000;
const FILE_TOO_LARGE = /File size limit exceeded|File too large/i;
/** The exit code of a program that SIGXFSZ has killed. */
const FILE_SIZE_EXIT = 153;

/** The disk, and not the job, is at fault. It ends in the system's words, by which any full disk is recognised. */
export class NoRoom extends Error {
  constructor() {
    super(
      'The disk that holds the checkouts has too little room for this run. Free some, or enlarge it: no space left on device.',
    );
  }
}

export type DiskGuardOptions = {
  /** The part of the sandboxes' room that this one may take. */
  share: number;
  /** Its commands can simply be run again, so a disk that others have filled throws NoRoom. */
  isRepeatable: boolean;
};

/** `look` says whether what runs may go on. */
type Lookout = {
  first: DiskSpace;
  look: () => Promise<boolean>;
  isOver: (amount: Space) => boolean;
  wasCritical: () => boolean;
};

/**
 * Keeps one gate-runner's sandboxes within their shares of the disk. An ordinary user has no quotas, so it watches the
 * free space, which costs nothing, and walks the checkouts only when that has moved enough to matter.
 */
export class DiskGuard {
  private readonly claims = new Map<Checkout, DiskUsage>();
  private measuring: Promise<unknown> | undefined;

  constructor(
    private readonly root: string,
    /** Removes what no run is using. */
    private readonly clearCache?: () => Promise<void>,
  ) {}

  get disk(): DiskSpace {
    return spaceOn(statfsSync(this.root));
  }

  forget(checkout: Checkout): void {
    this.claims.get(checkout)?.endWatch?.();
    this.claims.delete(checkout);
  }

  /** Whether the checkout's files were removed to make room since this was last asked. */
  wasCleared(checkout: Checkout): boolean {
    const claim = this.claimOf(checkout);
    const { wasCleared } = claim;
    claim.wasCleared = false;
    return wasCleared;
  }

  /** Whether its background processes were stopped since this was last asked. */
  wasStopped(checkout: Checkout): boolean {
    const claim = this.claimOf(checkout);
    const { wasStopped } = claim;
    claim.wasStopped = false;
    return wasStopped;
  }

  isEvicted(checkout: Checkout): boolean {
    return this.claimOf(checkout).isEvicted;
  }

  /** Makes what room it can, and waits for the rest. */
  async awaitRoom(line: DiskThreshold, signal: AbortSignal, until: () => boolean = () => false): Promise<void> {
    for (await this.relieve(); isBelow(line, this.disk) && !until(); await this.relieve()) {
      await sleep(WAIT_MS, undefined, { signal });
    }
  }

  /** Gives `work` a sandbox for this checkout, whose files stay until `work` has ended. */
  async use<T>(
    checkout: Checkout,
    sandbox: Sandbox,
    terms: DiskGuardOptions,
    work: (confined: Sandbox) => Promise<T>,
  ): Promise<T> {
    const claim = this.claimOf(checkout);
    claim.users++;
    if (sandbox instanceof LastingSandbox) claim.resident = sandbox;
    try {
      await claim.clearing;
      return await work({
        backEnd: sandbox.backEnd ?? sandbox,
        run: (config, command) => this.run(claim, terms, sandbox, config, command),
      });
    } finally {
      if (--claim.users === 0 && claim.isEvicted) await claim.clear();
      if (claim.resident?.id && claim.seen && !claim.endWatch) void this.watchResident(claim, claim.resident, terms);
    }
  }

  private claimOf(checkout: Checkout): DiskUsage {
    const claim = this.claims.get(checkout) ?? new DiskUsage(checkout);
    this.claims.set(checkout, claim);
    return claim;
  }

  /** Between commands, until the next one begins or the sandbox ends. */
  private async watchResident(claim: DiskUsage, resident: LastingSandbox, terms: DiskGuardOptions): Promise<void> {
    let isWatching = true;
    const end = (): void => {
      if (isWatching) claim.endWatch = undefined;
      isWatching = false;
    };
    claim.endWatch = end;
    try {
      const { look, isOver } = this.lookout(claim, terms);
      do await sleep(resident.isBusy ? LOOK_MS : IDLE_LOOK_MS, undefined, { ref: false });
      while (isWatching && resident.id && ((await look()) || (!resident.isBusy && !isOver(claim.added))));
      if (!isWatching || !resident.id) return;
      claim.wasStopped = isOver(claim.added);
      await resident.close();
      if (!claim.wasStopped) return;
      await claim.measure();
      claim.tolerated = claim.added;
    } catch {
      // The next command is watched, and meets the same trouble.
    } finally {
      end();
    }
  }

  private lookout(claim: DiskUsage, terms: DiskGuardOptions): Lookout {
    const first = this.disk;
    if (!claim.resident?.id) claim.seen = first;
    let [criticalSince, wasCritical] = [Infinity, false];
    const isOver = (amount: Space): boolean =>
      exceeds(
        amount,
        each((kind) => Math.max(claim.limit[kind], claim.tolerated[kind] + slackOf(claim.seen ?? first)[kind])),
      );
    const look = async (): Promise<boolean> => {
      const [before, now] = [claim.seen ?? first, (claim.seen = this.disk)];
      claim.doubt = each((kind) => claim.doubt[kind] + Math.abs(before.free[kind] - now.free[kind]));
      claim.suspected = isBelow('floor', now) ? each((kind) => first.free[kind] - now.free[kind]) : NOTHING;
      const isCritical = isBelow('critical', now);
      wasCritical ||= isCritical;
      criticalSince = isCritical ? Math.min(criticalSince, performance.now()) : Infinity;
      if (isOver(each((kind) => claim.added[kind] + claim.doubt[kind]))) {
        await this.measure();
        this.raiseLimit(claim, this.disk, terms);
      }
      if (isOver(claim.added)) return false;
      await this.relieve();
      return !claim.isEvicted && performance.now() - criticalSince < CRITICAL_MS;
    };
    return { first, look, isOver, wasCritical: () => wasCritical };
  }

  private async run(
    claim: DiskUsage,
    terms: DiskGuardOptions,
    sandbox: Sandbox,
    config: SandboxConfig,
    command: Command,
  ): Promise<Finished> {
    claim.endWatch?.();
    claim.begin();
    const { first, look, isOver, wasCritical } = this.lookout(claim, terms);
    this.raiseLimit(claim, first, terms);
    const fileBytes = largestFile(first, claim.limit);

    const [stop, ended] = [new AbortController(), new AbortController()];
    claim.stop = () => stop.abort();
    const watching = (async () => {
      do await sleep(LOOK_MS, undefined, { signal: ended.signal });
      while (await look());
      stop.abort();
    })().catch(() => undefined);
    const signal = AbortSignal.any([stop.signal, ...(command.signal ? [command.signal] : [])]);
    const done = await sandbox.run(config, { ...command, fileBytes, signal }).finally(() => {
      claim.stop = undefined;
      ended.abort();
      return watching;
    });
    if (command.signal?.aborted) return done;
    const wasStopped = done.stopped === 'aborted';
    // The culprit may be in the background.
    if (wasStopped) await claim.resident?.close();
    // The last walk may have begun before the last write.
    if (wasStopped) await Promise.resolve(this.measuring).then(() => claim.measure());
    await look();

    const { limit } = claim;
    const isAtFault = isOver(claim.added);
    const metFileLimit = done.exitCode === FILE_SIZE_EXIT || FILE_TOO_LARGE.test(done.stderr.toString());
    if (isAtFault) claim.tolerated = claim.added;
    await this.relieve();
    const isStarved = (wasStopped && !isAtFault) || (wasCritical() && !isAtFault && done.exitCode !== 0);
    const hadNoShare =
      (isAtFault || (metFileLimit && done.exitCode !== 0)) && !exceeds(limit, leastShare(claim.seen ?? first));
    if (terms.isRepeatable && (isStarved || hadNoShare)) throw new NoRoom();
    if (isAtFault) return { ...done, exitCode: null, stopped: 'disk', diskLimit: limit };
    if (isStarved) return { ...done, exitCode: null, stopped: 'disk_full' };
    if (!metFileLimit) return done;
    const note = `\n[sandbox] The disk limit lets no file be larger than ${Math.floor(fileBytes / 2 ** 20)} MiB.\n`;
    return { ...done, stderr: Buffer.concat([done.stderr, Buffer.from(note)]) };
  }

  private raiseLimit(claim: DiskUsage, disk: DiskSpace, { share }: DiskGuardOptions): void {
    const added = each((kind) =>
      [...this.claims.values()].reduce((sum, { added, unlinked }) => sum + added[kind] - unlinked[kind], 0),
    );
    const limit = limitOf(disk, added, share);
    claim.limit = each((kind) => Math.max(claim.limit[kind], limit[kind]));
  }

  /** Walks every checkout that is in doubt. Callers share a walk that is under way. */
  private measure(): Promise<unknown> {
    const doubtful = [...this.claims.values()].filter(({ doubt }) => exceeds(doubt, NOTHING));
    return (this.measuring ??= Promise.all(doubtful.map((claim) => claim.measure())).finally(() => {
      this.measuring = undefined;
    }));
  }

  /** Below the floor, the greediest checkout goes, one at a time. It is a cache, and its recorded work comes back. */
  async relieve(): Promise<void> {
    if (isBelow('floor', this.disk)) await this.clearCache?.();
    if (!isBelow('floor', this.disk)) return;
    await this.measure();
    const claims = [...this.claims.values()];
    await Promise.all(claims.map(({ clearing }) => clearing));
    const claim = claims.some(({ isEvicted }) => isEvicted) ? undefined : greediest(this.disk, claims);
    if (!claim) return;
    claim.isEvicted = true;
    claim.stop?.();
    if (claim.users === 0) await claim.clear();
  }
}
