import type { AccessChecks, NewZombie } from '@zombie/api';
import { fillBundle, readBundle } from '@zombie/bundle';
import { BadInput, messageOf } from '@zombie/contracts';
import type { Api } from '../client/api';
import { valuesOf } from '../zombies/install';
import type { DoctorFinding } from './doctor-finding';

export interface GivenBundle {
  dir: string;
  body: NewZombie;
}

/** Throws a BadInput for a bundle that `install` could not read. */
export async function bundleIn(dir: string, pairs: readonly string[] = []): Promise<GivenBundle | undefined> {
  if (!dir && pairs.length > 0) throw new BadInput("--set is for a bundle. Give the bundle's folder, or leave it out.");
  if (!dir) return undefined;
  const body = { ...(await readBundle(dir)), set: valuesOf(pairs) };
  fillBundle(body, body.set, dir);
  return { dir, body };
}

const SOUND = { forge: 'the token may do all that is needed', slack: 'the tokens may do all that is needed' };

const findingsOf = (subject: string, { items }: AccessChecks): DoctorFinding[] =>
  items.length === 0
    ? [{ name: 'tokens', status: 'ok', detail: `${subject}: no trigger of a forge or Slack to check` }]
    : items.map(({ trigger, is_fatal, problems }) => ({
        name: trigger,
        status: is_fatal ? 'problem' : problems.length > 0 ? 'warning' : 'ok',
        detail: `${subject}: ${problems.join('\n') || SOUND[trigger]}`,
      }));

/** What the tokens of the installed zombies, and of the bundle that is given, may do on their forges and in Slack. */
export async function accessFindings(api: Api, given?: GivenBundle): Promise<DoctorFinding[]> {
  const found: DoctorFinding[] = [];
  const unchecked = (subject: string) => (error: unknown) =>
    void found.push({ name: 'tokens', status: 'warning', detail: `${subject}: not checked. ${messageOf(error)}` });
  const ask = (subject: string, call: Promise<AccessChecks>): Promise<unknown> =>
    call.then((checks) => found.push(...findingsOf(subject, checks)), unchecked(subject));
  const installed = await api.call('listZombies').catch(unchecked('installed zombies'));
  // In turn, since GitHub wants a pause between writes, and each check has a deadline.
  for (const { name, state, triggers } of installed?.items ?? []) {
    if (state === 'killed' || !triggers.some(({ type }) => type in SOUND)) continue;
    await ask(name, api.call('checkZombieAccess', { params: { zombie: name } }));
  }
  if (given) await ask(`the bundle in ${given.dir}`, api.call('checkBundleAccess', { body: given.body }));
  return found;
}
