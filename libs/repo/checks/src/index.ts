export { checkChange } from './check-change';
export { outsidePackage } from './outside-package';
export { withoutFound, withoutSecrets } from './secrets';
export { LOCK_FILE } from './junk';
