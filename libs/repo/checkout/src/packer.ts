import type { BlobRef } from '@zombie/contracts';
import type { Git } from './git';
import type { GitCommit } from './history';

/** Stores a file as a blob. */
export type Upload = (file: string) => Promise<BlobRef>;

export type Transfer = { upload: Upload; download?: (ref: BlobRef, file: string) => Promise<void> };

/** `file` is where each pack is written on its way. */
export type Packer = Transfer & { git: Git; file: string };

/** What was read of the clone. `recent` are the commits most worth having, and `shallow` those whose parents it lacks. */
export type Clone = { commit: string; log: GitCommit[]; recent: string[]; shallow: ReadonlySet<string> };
