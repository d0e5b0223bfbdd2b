import { lstatSync } from 'node:fs';
import { paced, sameStamp, type Folder } from './disk';
import type { Seals } from './fill';
import { REPO } from './layout';
import type { RawPath } from './tree';

/** Notices changes inside a checkout's submodules, which no snapshot takes, so that the agent can be told. */
export class SubmoduleEdits {
  private readonly noticed = new Set<string>();

  constructor(
    private readonly folder: Folder,
    private readonly seals: Seals,
  ) {}

  /** Those of the submodules that have changed since the last look. A folder counts once, or every build would. */
  async fresh(submodules: RawPath[], signal: AbortSignal): Promise<RawPath[]> {
    const edited = new Set<RawPath>();
    const places = submodules.map((path) => [path, `${REPO}/${path}/`] as const);
    await paced(places.length > 0 ? this.seals : [], signal, ([path, { item, stamp }]) => {
      const [submodule] = places.find(([, place]) => `${path}/`.startsWith(place)) ?? [];
      if (submodule === undefined) return;
      const stats = this.stat(path);
      if (stats && sameStamp(stamp, stats)) return;
      const edit = item.kind === 'folder' ? path : `${path}\0${stats?.ctimeMs}`;
      if (!this.noticed.has(edit)) edited.add(submodule);
      this.noticed.add(edit);
    });
    return [...edited];
  }

  /** Whatever the agent did to a parent folder, the entry is then not as it was. */
  private stat(path: RawPath): ReturnType<Folder['stat']> | undefined {
    try {
      return lstatSync(this.folder.at(path));
    } catch {
      return undefined;
    }
  }
}
