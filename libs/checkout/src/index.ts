export { createBranch, findRepo, packBase } from './local';
export { isRemote, remoteProblem } from './remote-url';

export { Checkout } from './checkout';
export { removeFolder } from './disk';
export { emptyBase } from './empty-base';
export { emptyLayer } from './layer';
export { homeOf, NO_LAYER, type Layer } from './layout';
export { patchFromBase } from './patch';
export { fetchBase, pushCommit } from './remote';
export { SnapshotProblem } from './snapshot-problem';
export { Store } from './store';
