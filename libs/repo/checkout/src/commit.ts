import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { CommitSettings } from '@zombie/contracts';
import { AUTHOR } from './author';
import { signedBy, type Signers } from './signing';
import type { GitStore } from './store';

export type NewCommit = {
  tree: string;
  message: string;
  at: Date;
  /** The base, unless given. A merge has two. */
  parents?: readonly string[];
  /** With none, it is the runtime's own, and unsigned. */
  by?: Signers & { settings?: CommitSettings };
};

/** The gates ask for one commit again and again. */
const latest = new WeakMap<GitStore, { key: string; id: string }>();

/**
 * Writes a commit into the store. The same arguments give the same commit, but for a signature: the one that counts is
 * the one that the log has. BadInput if it cannot be signed.
 */
export async function writeCommit(
  store: GitStore,
  { tree, message, at, parents = [store.base.commit], by }: NewCommit,
  signal: AbortSignal,
): Promise<string> {
  const { name = AUTHOR.name, email = AUTHOR.email, sign_off } = by?.settings ?? {};
  const date = `@${Math.floor(at.getTime() / 1000)} +0000`;
  const env = {
    ...{ GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date },
    ...{ GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email, GIT_COMMITTER_DATE: date },
  };
  // A run's message ends in its trailer, so this one joins that.
  const signOff = sign_off ? `Signed-off-by: ${name} <${email}>\n` : '';
  const input = `${message.replaceAll('\0', '').trimEnd()}\n${signOff}`;
  const args = ['commit-tree', ...parents.flatMap((id) => ['-p', id]), tree];

  const key = JSON.stringify([args, env, input, by?.settings]);
  const known = latest.get(store);
  if (known?.key === key) return known.id;
  const id =
    by?.settings && isSigned(by.settings)
      ? await signedBy(by, by.settings.signer, { gitDir: store.gitDir, args, input, env }, signal)
      : await store.git(signal).text(args, { input, env });
  latest.set(store, { key, id });
  return id;
}

const isSigned = ({ sign, signer }: CommitSettings): boolean => sign ?? signer !== undefined;

/** Signs a commit that goes nowhere, so that a key that does not work shows before the agent is paid. */
export async function trySigning(store: GitStore, by: NewCommit['by'], signal: AbortSignal): Promise<void> {
  if (!by?.settings || !isSigned(by.settings)) return;
  const id = await writeCommit(store, { tree: store.base.tree, message: 'Try the key', at: new Date(), by }, signal);
  // A sandbox can read the store.
  await rm(join(store.gitDir, 'objects', id.slice(0, 2), id.slice(2)), { force: true });
}
