import { BadInput, type McpServer } from '@zombie/contracts';
import { mapping, matching, optional, scalar, section, straightQuotes } from './fields';
import { quoted } from './problems';
import { credentialName, TOKEN } from './credential-name';
import { A_DURATION, parseDuration } from './units';

// A profile is in every run's log, so it may hold no secret.

export const MAX_SERVERS = 100;
/** A stopping executor waits for a call, and is given 11 minutes. */
const LONGEST_CALL_MS = 10 * 60_000;

const PLACEHOLDER = /\$\{secrets\.[\w-]{1,64}\.[\w-]{1,64}\}/g;
const SECRET_NAME =
  /authorization|cookie|token(?!s)|secret|passw|api[-_]?key|access[-_]?key|(^|[-_])(key|auth|pat|jwt|credentials?)$/i;
const OWN_HEADERS = /^(host|accept|content-(type|length)|last-event-id|mcp-.*)$/i;
const INTO_VAULT = 'Store it with "zombiectl credential add NAME", and';

const hasPlaceholder = (text: string): boolean => text.search(PLACEHOLDER) >= 0;

const isSecret = (name: string, value: string): boolean =>
  !hasPlaceholder(value) && (SECRET_NAME.test(name) || /^(bearer|basic) /i.test(value) || TOKEN.test(value));

function checkPlaceholders(text: string): void {
  if (text.replace(PLACEHOLDER, '').includes('${')) {
    throw new BadInput('only ${secrets.NAME.FIELD} is filled in, from the vault. Variables are not.');
  }
}

function readUrl(typed: string): URL {
  const text = straightQuotes(typed.trim());
  if (!/^https?:\/\/[^/\s$*]+(\/\S*)?$/i.test(text.replace(/\?/, '/?')) || !URL.canParse(text)) {
    throw new BadInput('expected a whole URL that starts with https:// or http://, with its host spelt out.');
  }
  const url = new URL(text);
  if (url.username || url.password) throw new BadInput(`the URL holds a login. ${INTO_VAULT} name it as "credential".`);
  return url;
}

const serverUrl = scalar('an http or https URL', (typed) => {
  const { searchParams } = readUrl(typed);
  checkPlaceholders(typed);
  if ([...searchParams].some(([name, value]) => isSecret(name, value))) {
    throw new BadInput(`the URL seems to hold a secret. ${INTO_VAULT} write \${secrets.NAME.FIELD} in its place.`);
  }
  return typed.trim();
});

const headerName = scalar('a header name, such as X-Api-Key', (typed) => {
  if (OWN_HEADERS.test(typed)) throw new BadInput(`the runtime sets ${quoted(typed)} itself. Leave it out.`);
  return /^[\w-]{1,100}$/.test(typed) ? typed : undefined;
});

const headerValue = scalar('text in quotes, such as "Bearer ${secrets.tracker.token}"', (typed) => {
  checkPlaceholders(straightQuotes(typed.trim()));
  if (!/^[ -~]+$/.test(typed.trim())) throw new BadInput('a header holds one line of ASCII text.');
  return typed.trim();
});

const callTimeout = scalar(
  'a duration, such as 30s or 5m',
  (typed) => {
    const ms = parseDuration(typed);
    if (ms > LONGEST_CALL_MS) throw new BadInput(`${quoted(typed)} is too long. The limit is 10m.`);
    return ms;
  },
  A_DURATION,
);

const ONLY_HTTP = 'a server is reached over streamable HTTP, and none is started. Run it yourself, and give its "url".';

const server = section(
  {
    url: serverUrl.describe(
      'Its streamable HTTP address. The path and query may hold `${secrets.NAME.FIELD}`. Inside `{ }`, put such a URL in quotes.',
    ),
    credential: optional(credentialName).describe('A credential whose `token` is sent as `Authorization: Bearer`.'),
    headers: optional(mapping('"Name: value" lines', headerName, headerValue)).describe(
      'More headers, such as `X-Api-Key: "${secrets.tracker.key}"`.',
    ),
    timeout: optional(callTimeout).meta({ description: 'For each call, up to `10m`.', default: '60s' }),
  },
  {
    command: ONLY_HTTP,
    args: ONLY_HTTP,
    env: ONLY_HTTP,
    type: 'every server speaks streamable HTTP. Leave this key out.',
    tools: 'list each under the profile\'s own "tools", as SERVER__TOOL.',
  },
)
  .superRefine(({ credential, headers }, context) => {
    for (const [name, value] of Object.entries(headers ?? {})) {
      const complain = (message: string): void =>
        context.addIssue({ code: 'custom', path: ['headers', name], message });
      if (isSecret(name, value)) {
        complain(`this looks like a secret. ${INTO_VAULT} write \${secrets.NAME.FIELD} here.`);
      } else if (credential && /^authorization$/i.test(name)) {
        complain('"credential" sets this header too. Keep one of them.');
      }
    }
  })
  .transform(({ timeout, ...rest }): Omit<McpServer, 'tools'> => ({ ...rest, timeout_ms: timeout }));

export const mcp = mapping(
  'servers by name, such as tracker: { url: https://mcp.example.com/mcp }',
  matching('a server name (up to 32 letters, digits, "-" and single "_")', /^(?=.{1,32}$)[a-z\d-]+(_[a-z\d-]+)*$/i),
  server,
)
  .refine((servers) => Object.keys(servers).length <= MAX_SERVERS, `declare at most ${MAX_SERVERS} servers.`)
  .describe('MCP servers by name. List each tool that the agent may call under `tools`, as `SERVER__TOOL`.');
