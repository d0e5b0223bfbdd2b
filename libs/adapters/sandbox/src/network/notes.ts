import { hostOfUrl, matchOf, REGISTRIES } from '@zombie/egress';
import type { Purpose } from '../registries/access';
import { LOGIN_HINT } from '../registries/messages';
import { isLocal, urlOfTunnel } from './targets';

export const NAMED_HOSTS = 10;
const LONGEST_HOST = 270;
const SEARCHED_BYTES = 64 * 1024;
const CURL_CANNOT_CONNECT = 7;

/** How Node, curl, git, ssh, Go and Java say that a name has no address. The sandbox has no resolver. */
const UNRESOLVED =
  /(?:getaddrinfo (?:EAI_AGAIN|ENOTFOUND)|Could not resolve host(?:name|:)|dial tcp: lookup|UnknownHostException:) ([\w.-]{1,253})/g;
const NO_ROUTE =
  /ENETUNREACH|EAI_AGAIN|network is unreachable|failure in name resolution|Could not resolve host|UnknownHostException/i;
const REFUSED = /ECONNREFUSED|connection refused|could(?:n't| not) connect/i;
/** pip does not say that an index refused it. */
const NO_LOGIN =
  /\bE401\b|\b401\W{0,3}(Unauthorized|Client Error)|\b(got|code:?|error|status) 401\b|from versions: none/i;
const INSTALLER = /\b(p?npm|npx|yarn|bun|pip3?|uvx?|poetry|cargo|go|mvnw?|gradlew?|bundle|gem)\b/;
const LOCAL_PORT = /\b(localhost|127\.0\.0\.1)(?::| port |', port=)(\d{2,5})\b/g;
const LOCAL_URL = /\bhttp:\/\/(localhost|127\.0\.0\.1):(\d{2,5})\b/g;

export interface NetworkNoteContext {
  allow: readonly string[];
  purpose?: Purpose;
  /** What the proxy turned down, and why if the host is on the list. */
  refused: ReadonlyMap<string, string | undefined>;
  script: string;
  exitCode: number | null;
  outputs: readonly Buffer[];
  /** That explains a closed port. */
  serviceBroke: boolean;
}

const SKIPPED_PROXY =
  'A program tried the network without the proxy in $HTTPS_PROXY, which is the only way out of set-up. Have it use ' +
  "the proxy. For repos that you trust, ZOMBIE_SETUP_NETWORK=host gives the first set-up the machine's whole network.";

const ALLOW_REGISTRIES =
  `To let commands download packages and nothing else, the user can run with --allow-host ${REGISTRIES}, ` +
  `or add ${REGISTRIES} to network.allow.`;

const word = (host: string): string => host.slice(0, LONGEST_HOST).replace(/[^\w.:/[\]-]/g, '?');

export const howToAllow = (hosts: readonly string[]): string =>
  `The user can add ${hosts.length > 1 ? 'them' : 'it'} to network.allow in the profile, or run with ` +
  hosts.map((host) => `--allow-host ${word(host)}`).join(' ');

/** What to tell about the hosts that a command did not reach. */
export function notesOn(seen: NetworkNoteContext): { blocked: string[]; problems: string[]; notes: string[] } {
  const { allow, refused, purpose } = seen;
  const isFirstSetup = purpose === 'first set-up';
  const blocked = new Set([...refused].flatMap(([host, problem]) => (problem ? [] : [host])));
  const problems = [...refused].flatMap(([host, problem]) =>
    problem ? [`${word(host)} did not serve the command. ${problem}`] : [],
  );
  // A program that went past the proxy can only be known by its complaint.
  const text = seen.exitCode === 0 ? '' : seen.outputs.map((bytes) => bytes.subarray(-SEARCHED_BYTES)).join('\n');
  if (purpose?.endsWith('set-up') && refused.size === 0 && NO_LOGIN.test(text)) problems.push(LOGIN_HINT);
  const notes = [...problems];
  if (isFirstSetup && NO_ROUTE.test(text)) notes.push(SKIPPED_PROXY);
  const unresolved = isFirstSetup ? [] : [...text.matchAll(UNRESOLVED)].map(([, name = '']) => name);
  for (const name of new Set(unresolved.slice(0, NAMED_HOSTS))) {
    const url = urlOfTunnel(allow, name, 443);
    if (!url || isLocal(url) || !name.includes('.')) continue;
    if (!matchOf(allow, url)) blocked.add(hostOfUrl(url));
    else notes.push(`${name} is allowed, but only through the proxy in $HTTPS_PROXY, which this program did not use.`);
  }
  const named = [...blocked].slice(0, NAMED_HOSTS).map(word);
  if (named.length > 0) {
    const more = blocked.size > NAMED_HOSTS ? ' and more' : '';
    const why = isFirstSetup ? "not public, not one of the machine's registries and not" : 'not';
    notes.unshift(`Blocked, ${why} in network.allow: ${named.join(', ')}${more}. ${howToAllow(named)}`);
  }
  const [local] = seen.serviceBroke ? [] : closedPorts(seen, text);
  if (local) {
    notes.push(
      `Nothing answered at ${local}: localhost is the sandbox's own. If the machine's port was meant, it is blocked. ` +
        howToAllow([local]),
    );
  }
  const isInstall = purpose === 'agent' && !allow.includes(REGISTRIES) && INSTALLER.test(seen.script);
  if (isInstall && (named.length > 0 || local)) notes.push(ALLOW_REGISTRIES);
  return { blocked: named, problems, notes };
}

function closedPorts({ allow, script, exitCode }: NetworkNoteContext, text: string): string[] {
  const complaints = text.split('\n').filter((line) => REFUSED.test(line));
  return [
    ...complaints.flatMap((line) => [...line.matchAll(LOCAL_PORT)]),
    ...(exitCode === CURL_CANNOT_CONNECT ? script.matchAll(LOCAL_URL) : []),
  ]
    .map(([, name, port]) => `http://${name}:${port}`)
    .filter((origin) => URL.canParse(origin) && !matchOf(allow, new URL(origin)));
}
