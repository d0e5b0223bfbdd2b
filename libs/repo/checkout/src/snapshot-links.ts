import type { BaseCommit, BlobRef, Snapshot } from '@zombie/contracts';
import type { Git } from './git';
import type { Header, PackContent } from './pack-file';

type Link = Pick<Header<'changes'>, 'tree' | 'previous' | 'thin'>;

/** The snapshots' packs that a store has, each with the one before it. */
export class SnapshotLinks {
  private readonly links = new Map<string, Link>();

  has({ blob }: BlobRef): boolean {
    return this.links.has(blob);
  }

  add({ blob }: BlobRef, link: Link): void {
    this.links.set(blob, link);
  }

  /**
   * What `tree` adds to the base, the head and all the snapshots that lead to it, which is all that another gate-runner
   * will have. A changed file is a delta of its last version, or, if it was gone meanwhile, of the last large change's.
   */
  async contentOf(
    git: Git,
    tree: string,
    { base, head, previous }: { base: BaseCommit; head?: BaseCommit; previous: Snapshot | null },
  ): Promise<PackContent> {
    const earlier: Link[] = [];
    for (let link = this.linkAt(previous?.changes); link; link = this.linkAt(link.previous)) earlier.push(link);
    const nearest = head ?? previous ?? base;
    const stored = new Set([base, nearest, ...earlier].map((each) => each.tree));
    const input = `${tree}\n${[...stored].map((id) => `^${id}\n`).join('')}`;
    const objects = await git.bytes(['rev-list', '--objects', '--stdin'], { input });
    const lastLarge = earlier.find((link) => link.thin)?.tree;
    const bases = [...new Set([nearest.tree, lastLarge])].flatMap((id) => (id ? [`-${id}\n`] : []));
    return { objects: Buffer.concat([Buffer.from(bases.join('')), objects]), deltas: bases.length };
  }

  private linkAt(ref: BlobRef | null | undefined): Link | undefined {
    return ref ? this.links.get(ref.blob) : undefined;
  }
}
