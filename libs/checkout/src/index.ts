export { commitAt, findRepo, gitIn, packBase } from './local';
export { createBranch } from './local-branch';
export { isRemote, remoteProblem } from './remote-url';

export { allDone } from './all-done';
export { Checkout } from './checkout';
export { removeFolder } from './disk';
export { emptyBase } from './empty-base';
export { emptyLayer } from './layer';
export { homeOf, NO_LAYER, type Layer } from './layout';
export { patchFromBase } from './patch';
export { fetchBase } from './fetch';
export { pushCommit } from './push';
export type { Access } from './reach';
export { graft, type Graft } from './graft';
export { headHas, rejoin } from './rejoin';
export { SnapshotProblem } from './snapshot-problem';
export { Store } from './store';
export { differences, MODE, sameEntry, toRaw, toText, withoutFolders, type Entries, type Entry } from './tree';
