import { createHash, randomUUID } from 'node:crypto';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { CommitSettings } from '@zombie/contracts';
import { allDone } from './all-done';
import type { Git } from './git';
import { gitIn } from './local';
import { OWN_SIGNER } from './signing';

const SIGNING = '^(user\\.signingkey|gpg\\.(format|program|(openpgp|x509|ssh)\\.program|ssh\\.defaultkeycommand))$';
/** With SSH, user.signingKey is a public key or a file. Git itself expands "~". */
const NO_RELATIVE_PATH = /^(key::|ssh-|~|$)/;

/** Never a name that git guesses from the account and the machine. */
async function identityIn(git: Git): Promise<CommitSettings> {
  const { stdout } = await git.attempt(['-c', 'user.useConfigOnly=true', 'var', 'GIT_AUTHOR_IDENT']);
  const [, name, email] = /^(.*) <(.*)>/.exec(stdout.toString()) ?? [];
  return (name && CommitSettings.safeParse({ name, email }).data) || {};
}

/** Writes git's settings for signing, which hold no private key, as a signer. The same settings give the same one. */
async function saveSigner(git: Git, folder: string, signers: string): Promise<string> {
  const { stdout } = await git.attempt(['config', '-z', '--get-regexp', SIGNING]);
  const lines = stdout.toString().split('\0').filter(Boolean);
  const settings = new Map(lines.map((line) => [line.split('\n', 1)[0] ?? '', line.replace(/^.*\n?/, '')]));
  const key = settings.get('user.signingkey') ?? '';
  if (settings.get('gpg.format') === 'ssh' && !NO_RELATIVE_PATH.test(key))
    settings.set('user.signingkey', resolve(folder, key));
  const text = [...settings]
    .map(([name, value]) => {
      const section = name.replace(/\.\w+$/, '').replace(/\.(.+)/, ' "$1"');
      return `[${section}]\n\t${name.replace(/.*\./, '')} = "${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`;
    })
    .join('');
  const name = OWN_SIGNER + createHash('sha256').update(text).digest('hex').slice(0, 24);
  // Another run may be signing with it now.
  const draft = join(signers, `.${randomUUID()}`);
  await mkdir(signers, { recursive: true, mode: 0o700 });
  await writeFile(draft, text, { mode: 0o600 });
  await rename(draft, join(signers, name));
  return name;
}

/** The settings that are `given`, and for the rest those with which git would commit in `clone`, or outside any. */
export async function ownCommitSettings(
  clone: string | undefined,
  given: CommitSettings,
  signers: string,
): Promise<CommitSettings> {
  const folder = clone ?? '/';
  const git = gitIn(folder);
  const [identity, asked] = await allDone([identityIn(git), git.attempt(['config', '--type=bool', 'commit.gpgSign'])]);
  const signs = given.sign ?? asked.stdout.toString().startsWith('true');
  const signer = given.signer ?? (signs ? await saveSigner(git, folder, signers) : undefined);
  return { ...given, name: given.name ?? identity.name, email: given.email ?? identity.email, signer };
}
