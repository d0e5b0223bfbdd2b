import { BadInput, gitHostOf, type GitHubAccess, type GitLogin, type Profile } from '@zombie/contracts';
import type { Credential } from './credential';
import { privateKeyIn } from './private-key';

/** Best first. Each is tried on a field's name without its "-" and "_". */
const TOKEN_FIELDS = [
  /^token$/i,
  /^(git|github|gh|gitlab)(token|pat)$/i,
  /^(access|api|personalaccess|private|oauth|auth|bearer)token$/i,
  /^(pat|(app)?password|apikey)$/i,
];
const USER_FIELDS = [/^(git)?user(name)?$/i, /^login$/i];
const APP_FIELDS = [/^(github)?appid$/i, /^clientid$/i];
const KEY_FIELDS = [/^(github)?(app)?privatekey$/i, /^pem$/i];

export interface GitHubApp {
  id: string;
  /** As PEM. */
  privateKey: string;
  installationId: string | undefined;
}

/** An App has no token until it asks GitHub for one. */
export type Login =
  (GitLogin & { app?: undefined }) | (Omit<GitLogin, 'token'> & { token?: undefined; app: GitHubApp });

const nameOf = (fields: Credential['fields'], names: RegExp[]): string | undefined =>
  names.flatMap((name) => Object.keys(fields).filter((field) => name.test(field.replace(/[-_]/g, ''))))[0];

export const tokenFieldOf = (fields: Credential['fields']): string | undefined => nameOf(fields, TOKEN_FIELDS);

const fieldOf = ({ fields }: Credential, names: RegExp[]): string | undefined =>
  fields[nameOf(fields, names) ?? '']?.trim();

const isPrivateLine = ({ protocol, hostname }: URL): boolean =>
  protocol === 'https:' || (protocol === 'http:' && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname));

/** Sites that take an access token as the password each ask for a user name, and few mind which. */
const usernameAt = ({ host }: URL): string => (host === 'bitbucket.org' ? 'x-token-auth' : 'x-access-token');

export function gitHubOrigins(github: GitHubAccess): string[] {
  const { origin, protocol } = new URL(github.apiUrl);
  return [origin, `${protocol}//${gitHostOf(github)}`];
}

/** GitHub's API and its repos count as one site. */
function isBoundTo(host: string, origin: string, github: GitHubAccess): boolean {
  const bound = host.includes('//') ? host : `https://${host}`;
  const sites = [[origin], gitHubOrigins(github), ['https://api.github.com', 'https://github.com']];
  return sites.some((site) => site.includes(bound) && site.includes(origin));
}

/** The App that a credential is, or what it lacks to be one. Undefined if it has no field of one. */
function appIn(credential: Credential): GitHubApp | string | undefined {
  const [id, pasted] = [fieldOf(credential, APP_FIELDS), fieldOf(credential, KEY_FIELDS)];
  if (!id && !pasted) return undefined;
  if (!id || !pasted) return `has no "token", and no "${id ? 'private_key' : 'app_id'}" as a GitHub App has`;
  const privateKey = privateKeyIn(pasted);
  if (!privateKey) return `has a "private_key" that is not the text of the App's .pem file`;
  return { id, privateKey, installationId: fieldOf(credential, [/^(github)?(app)?installationid$/i]) || undefined };
}

function namedLogin(name: string, url: URL, credentials: readonly Credential[], github: GitHubAccess): Login {
  const { origin } = url;
  const add = `zombiectl credential add ${name} --host ${origin.replace('https://', '')} --data=@-`;
  const unfit = (why: string): BadInput => new BadInput(`repo.credential names "${name}", ${why}`);
  if (!isPrivateLine(url)) throw unfit(`which is not sent over plain HTTP to ${url.host}. Use an https:// URL.`);
  const credential = credentials.find((each) => each.name === name);
  if (!credential) throw unfit(`which is not in the vault. Add it, as {"token": "..."}: ${add}`);
  if (credential.host !== null && !isBoundTo(credential.host, origin, github)) {
    throw unfit(`which may be sent only to ${credential.host}. Name a credential for ${origin}.`);
  }
  const token = fieldOf(credential, TOKEN_FIELDS)?.replace(/^(bearer|token) +/i, '');
  const app = token ? undefined : appIn(credential);
  if (typeof app === 'string') throw unfit(`which ${app}. Enter it again: ${add} --force`);
  if (app) return { origin, username: usernameAt(url), app, credential: name };
  if (!token) throw unfit(`which has no "token" field. Enter it again, as {"token": "..."}: ${add} --force`);
  const username = fieldOf(credential, USER_FIELDS) ?? usernameAt(url);
  if (/\p{Cc}/u.test(username + token)) {
    throw unfit(`whose token or user name is not one line of text. Enter it again: ${add} --force`);
  }
  return { origin, username, token, credential: name };
}

/** The profile's `repo.credential`, or else GITHUB_TOKEN if `origin` is GitHub's. BadInput if the named one is unfit. */
export function gitLoginFor(
  profile: Profile,
  origin: string,
  credentials: readonly Credential[],
  github: GitHubAccess,
): Login | undefined {
  const url = new URL(origin);
  const name = profile.delivery?.credential;
  if (name) return namedLogin(name, url, credentials, github);
  if (!github.token || !isPrivateLine(url) || !gitHubOrigins(github).includes(url.origin)) return undefined;
  return { origin: url.origin, username: usernameAt(url), token: github.token };
}
