export { commitAt, findRepo, gitIn, packBase } from './local';
export { baseMovedAt, baseMovedIn } from './base-moved';
export { addHead } from './head-objects';
export { hookNotes } from './hooks';
export { createBranch } from './local-branch';
export { ownCommitSettings } from './own-commits';
export { OwedBranches, type OwedBranch, type RunEnd } from './owed-branches';
export { temporaryAt, temporaryFile, temporaryFolder } from './temporary';
export { isRemote, remoteProblem } from './remote-url';

export { allDone } from './all-done';
export { Checkout } from './checkout';
export { trySigning, writeCommit } from './commit';
export { removeFolder } from './disk';
export { emptyBase } from './empty-base';
export { cachesOf } from './build-caches';
export { captureBuilds, withBuilds } from './builds';
export { emptyLayer, spaceOf } from './layer';
export { readLayer, writeLayer } from './layer-file';
export { hasLeavings, rewrittenIn } from './leavings';
export { DamagedLayer, NO_LAYER, type Layer } from './layout';
export { PackCache } from './pack-cache';
export { patchFromBase } from './patch';
export { fetchBase } from './fetch';
export { pushLfsObjects } from './lfs-delivery';
export { pushCommit } from './push';
export type { GitAccess } from './access';
export { graft, type Graft } from './graft';
export { headHas, rejoin } from './rejoin';
export { Merger, type Merged } from './merger';
export {
  dropsSide,
  favouring,
  hasConflict,
  hasStrayMarker,
  hunksOf,
  LABELLED_MARKER,
  otherSide,
  surplus,
  type Differ,
} from './resolution';
export { SnapshotProblem } from './snapshot-problem';
export { GitStore } from './store';
export {
  differences,
  MODE,
  sameEntry,
  toRaw,
  toText,
  withoutFolders,
  type RawPath,
  type TreeEntries,
  type TreeEntry,
} from './tree';
export { LiveFolder } from './live-folder';
