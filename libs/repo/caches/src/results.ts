import { readFile } from 'node:fs/promises';
import { posix } from 'node:path';
import { REPO_FILE } from '@zombie/bundle';
import type { GitStore } from '@zombie/checkout';
import { GitId, TestReport } from '@zombie/contracts';
import { kindOf } from '@zombie/judges';
import { z } from 'zod';

const KeptResult = z.object({
  tree: GitId,
  stdout: z.string(),
  stderr: z.string(),
  duration_ms: z.int(),
  tests: TestReport.optional(),
  /** The gates that were seen to leave nothing for later ones. A hint, which each run checks for itself. */
  traceless: z.array(z.string()).optional(),
});
/** A gate's pass on a base, with its secrets masked. */
export type KeptResult = z.infer<typeof KeptResult>;

/** Undefined if the file is damaged or gone. */
export const readResult = (file: string): Promise<KeptResult | undefined> =>
  readFile(file, 'utf8')
    .then((text) => KeptResult.parse(JSON.parse(text)))
    .catch(() => undefined);

/** A line that adds, removes or turns off a test beside the code, or in its documentation. */
const INLINE_TEST = '#\\[.*(test|ignore|cfg)|```|>>>|import\\.meta\\.vitest|^[[:space:]]*(pub )?mod ';

/** Whether the base has the same tests as `tree`, so that it can be expected to run as many. */
export async function hasSameTests(store: GitStore, tree: string, signal: AbortSignal): Promise<boolean> {
  const changed = async (...options: string[]): Promise<string[] | undefined> => {
    const args = ['diff-tree', '-r', '-z', '--name-only', ...options, tree, store.base.tree];
    const { code, stdout } = await store.git(signal).attempt(args);
    return code === 0 ? stdout.toString().split('\0').filter(Boolean) : undefined;
  };
  const [paths, inline] = await Promise.all([changed(), changed(`-G${INLINE_TEST}`)]);
  return (
    !!paths &&
    paths.every((path) => !kindOf(path) || posix.basename(path) === REPO_FILE) &&
    inline?.some((path) => /\.(rs|py|[jt]sx?)$/.test(path)) === false
  );
}
