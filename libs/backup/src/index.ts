export { Archive, BackupHeader, fingerprintOf } from './archive';
export { backUp } from './back-up';
export { restore } from './restore';
