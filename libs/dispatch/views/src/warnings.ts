import { unfilledNote } from '@zombie/bundle';
import { messageOf, type DeclaredTrigger, type Zombie } from '@zombie/contracts';
import { credentialProblems, serverProblems, unreachableCredentials } from '@zombie/egress';
import { targetProblem } from '@zombie/notify';
import { gitLoginFor, type Credential } from '@zombie/vault';

const GITHUB = { apiUrl: 'https://api.github.com', token: undefined };

/** Where the credential may be sent depends on the executor's GITHUB_API_URL, so that is left to the run. */
function loginProblems({ profile, repo }: Zombie, credentials: readonly Credential[]): string[] {
  const unbound = credentials.map((credential) => ({ ...credential, host: null }));
  const url = repo && /^https?:/.test(repo.url) && URL.canParse(repo.url) ? repo.url : GITHUB.apiUrl;
  try {
    gitLoginFor(profile, url, unbound, GITHUB);
    return [];
  } catch (error) {
    return [messageOf(error)];
  }
}

const secretOf = (trigger: DeclaredTrigger): string | undefined =>
  trigger.type === 'webhook'
    ? trigger.signature?.secret_ref
    : trigger.type === 'forge'
      ? trigger.secret_ref
      : undefined;

/** What an installed zombie still lacks, each with the command that supplies it. */
export function warningsFor(zombie: Zombie, credentials: readonly Credential[]): string[] {
  const { unfilled, profile, triggers } = zombie;
  const find = (name: string): Credential | undefined => credentials.find((credential) => credential.name === name);
  const refs = new Set(triggers.flatMap((each) => secretOf(each) ?? []));
  const slack = triggers.find((each) => each.type === 'slack')?.credential;
  const add = (name: string): string =>
    `zombiectl credential add ${name} --data=@-` +
    (profile.credentials.includes(name) && profile.allow.length !== 1 ? ' --host HOST' : '') +
    (find(name) ? ' --force' : '') +
    (name === slack ? ' (give it JSON with an "app_token" and a "bot_token")' : '') +
    (refs.has(name) ? ' (give it JSON with a "webhook_secret")' : '');
  return [
    ...(unfilled.length > 0 ? [unfilledNote(unfilled)] : []),
    ...[...new Set([...profile.credentials, ...refs, ...(slack ? [slack] : [])])]
      .filter((name) => !find(name))
      .map((name) => `The credential "${name}" is not in the vault. Add it: ${add(name)}`),
    ...credentialProblems(profile, credentials),
    ...unreachableCredentials(profile, credentials),
    ...loginProblems(zombie, credentials),
    ...serverProblems(profile, credentials),
    ...(profile.notify ?? []).flatMap((target) => targetProblem(target, credentials) ?? []),
    ...[...new Set(profile.instructions.match(/\$\{secrets\.[\w-]+\.[\w-]+\}/g))].flatMap((placeholder) => {
      const [, name = '', field = ''] = placeholder.slice(2, -1).split('.');
      const fields = find(name)?.fields;
      if (!fields || field === 'host' || Object.hasOwn(fields, field)) return [];
      return `SKILL.md uses ${placeholder}, and "${name}" has only: ${Object.keys(fields).join(', ')}. Mend it: ${add(name)}`;
    }),
    ...[...refs]
      .filter((name) => find(name) && !find(name)?.fields.webhook_secret)
      .map((name) => `The credential "${name}" has no webhook_secret to check deliveries with. Mend it: ${add(name)}`),
  ];
}
