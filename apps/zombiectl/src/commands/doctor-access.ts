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
  const unchecked = (subject: string) => (error: unknown) => [
    { name: 'tokens', status: 'warning' as const, detail: `${subject}: not checked. ${messageOf(error)}` },
  ];
  const ask = (subject: string, call: Promise<AccessChecks>): Promise<DoctorFinding[]> =>
    call.then((checks) => findingsOf(subject, checks), unchecked(subject));
  const installed = api.call('listZombies').then(async ({ items }) => {
    const asked = items
      .filter(({ state, triggers }) => state !== 'killed' && triggers.some(({ type }) => type in SOUND))
      .map(({ name }) => ask(name, api.call('checkZombieAccess', { params: { zombie: name } })));
    return (await Promise.all(asked)).flat();
  }, unchecked('installed zombies'));
  const own = given ? ask(`the bundle in ${given.dir}`, api.call('checkBundleAccess', { body: given.body })) : [];
  return [...(await installed), ...(await own)];
}
