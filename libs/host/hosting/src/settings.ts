import { join, resolve } from 'node:path';
import { BadInput, type GitHubAccess } from '@zombie/contracts';
import { HOW_TO_SET_UP, modelAccessIn, type ModelAccess } from '@zombie/models';
import envPaths from 'env-paths';
import { z } from 'zod';

export interface Settings {
  home: string;
  remote: { api_url: string; token: string } | undefined;
  token: string | undefined;
  vaultKey: string | undefined;
  signingKey: string | undefined;
  natsUrl: string | undefined;
  kurrentUrl: string | undefined;
  defaultModel: string | undefined;
  /** Undefined unless a provider is set up. */
  modelAccess: ModelAccess | undefined;
  sandbox: 'local' | 'docker';
  cacheBytes: number;
  github: GitHubAccess;
  /** Where people reach the console, for links in notifications. */
  publicUrl?: string;
  /** A run or a zombie that the user asked this command to work on, whichever key it began with. */
  adopts?: string;
  /** A store that stalls is reported at once, and not waited for. */
  isImpatient?: boolean;
  /** For finding programs and toolchains. It reaches no sandbox. */
  env: NodeJS.ProcessEnv;
}

/** An empty variable counts as unset, as in a CI job whose secret is missing. */
const optional = <Schema extends z.ZodType>(schema: Schema): z.ZodType<z.infer<Schema> | undefined> =>
  z.preprocess((value) => (typeof value === 'string' && value.trim()) || undefined, schema.optional());

const HttpUrl = z.url({ protocol: /^https?$/, error: 'must be a URL that starts with http:// or https://' });

const Token = z.string().regex(/^[!-~]+$/, 'must be printable ASCII without spaces');

const Key = z.string().regex(/^[A-Za-z0-9+/]{43}=$/, 'must be 32 bytes in base64, as from "openssl rand -base64 32"');

export const Environment = z.object({
  ZOMBIE_HOME: optional(
    z.string().regex(/^[^~]/, 'begins with a "~" that the shell did not expand; write $HOME instead'),
  ).describe('The data folder. The default is `~/.local/share/zombie-runtime`.'),
  ZOMBIE_API_URL: optional(HttpUrl).describe('A remote server for commands to use, with `ZOMBIE_TOKEN`.'),
  ZOMBIE_PUBLIC_URL: optional(HttpUrl).describe(
    'On a server: where people reach the console, for sign-in links and those in notifications.',
  ),
  ZOMBIE_TOKEN: optional(Token).describe(
    'The token for `ZOMBIE_API_URL`. On a server, it replaces the admin token that is made at each start, and an issued token is refused.',
  ),
  ZOMBIE_VAULT_KEY: optional(Key).describe("The vault's key, in place of `vault.key`: 32 bytes in base64."),
  ZOMBIE_SIGNING_KEY: optional(Key).describe('The key that signs logs, in place of `signing.key`: 32 bytes in base64.'),
  ZOMBIE_MODEL: optional(z.string()).describe(
    'The model, where neither `--model` nor the profile names one. The default is `claude-sonnet-5-6`. `openai/<name>` is a model of an OpenAI-compatible server.',
  ),
  ZOMBIE_SETUP_NETWORK: optional(z.enum(['public', 'host'], 'must be "public" or "host"')).describe(
    'What the first set-up reaches: `public`, the default, or `host`.',
  ),
  ZOMBIE_SANDBOX: optional(z.enum(['local', 'docker'], 'must be "local" or "docker"')).describe(
    'The sandbox: `local`, the default on Linux, or `docker`.',
  ),
  ZOMBIE_CACHE_GB: optional(
    z.string().regex(/^\d{1,6}(\.\d+)?$/, 'must be a number of GiB, such as 10, or 0'),
  ).describe(
    'How many GiB each gate-runner may keep of installs and builds for later runs. The default is 10, and 0 keeps none.',
  ),
  DOCKER_HOST: optional(z.string()).describe("The Docker sandbox's engine. The default is the usual socket."),
  ZOMBIE_STORE_DISK: optional(z.string()).describe(
    'The folder whose free room ingress watches, for a NATS server of your own.',
  ),
  GITHUB_TOKEN: optional(Token).describe("For private repos and pull requests. With `up`, the server's counts."),
  GITHUB_API_URL: optional(HttpUrl).describe(
    "GitHub's API. The default is `https://api.github.com`. With `up`, the server's counts.",
  ),
  NATS_URL: optional(z.string()).describe(
    'A NATS server to use instead of the embedded one, as in `nats://user:password@host:4222`.',
  ),
  KURRENTDB_URL: optional(
    z
      .string()
      .regex(
        /^(kurrentdb|kurrent|kdb|esdb)(\+discover)?:\/\//,
        'must be a URL such as kurrentdb://host:2113?tls=false',
      ),
  ).describe('A KurrentDB that keeps a copy of every log, as in `kurrentdb://host:2113?tls=false`.'),
});

export function readSettings(env: NodeJS.ProcessEnv = process.env): Settings {
  const parsed = Environment.safeParse(env);
  if (!parsed.success) {
    throw new BadInput(parsed.error.issues.map(({ path, message }) => `${path.join()} ${message}.`).join('\n'));
  }
  const { ZOMBIE_API_URL: api_url, ZOMBIE_TOKEN: token, ...rest } = parsed.data;
  if (api_url && !token) throw new BadInput("ZOMBIE_API_URL is set, so set ZOMBIE_TOKEN to that server's token.");
  // Locally it would be passed over for the admin's token, or become a server's own.
  if (!api_url && token?.startsWith('zrt_')) {
    throw new BadInput(
      'ZOMBIE_TOKEN is from "zombiectl token add". Set ZOMBIE_API_URL to the server that issued it, or unset it.',
    );
  }
  return {
    home: resolve(rest.ZOMBIE_HOME ?? envPaths('zombie-runtime', { suffix: '' }).data),
    remote: api_url && token ? { api_url: api_url.replace(/(\/v1)?\/*$/, ''), token } : undefined,
    token,
    vaultKey: rest.ZOMBIE_VAULT_KEY,
    signingKey: rest.ZOMBIE_SIGNING_KEY,
    publicUrl: rest.ZOMBIE_PUBLIC_URL?.replace(/\/+$/, '').replace(/(?<!\/)\/console$/, ''),
    natsUrl: rest.NATS_URL,
    kurrentUrl: rest.KURRENTDB_URL,
    defaultModel: rest.ZOMBIE_MODEL,
    modelAccess: modelAccessIn(env),
    sandbox: rest.ZOMBIE_SANDBOX ?? (process.platform === 'linux' ? 'local' : 'docker'),
    cacheBytes: Number(rest.ZOMBIE_CACHE_GB ?? 10) * 2 ** 30,
    github: { apiUrl: (rest.GITHUB_API_URL ?? 'https://api.github.com').replace(/\/+$/, ''), token: rest.GITHUB_TOKEN },
    env,
  };
}

export const noKey = (): BadInput =>
  new BadInput(`No model key. ${HOW_TO_SET_UP} "zombiectl demo" and "zombiectl run --check" need none.`);

/** What lies where in the data folder. */
export const inHome = (
  { home }: Pick<Settings, 'home'>,
  name:
    | 'nats'
    | 'store.marks'
    | 'losses.json'
    | 'checkouts'
    | 'uploads'
    | 'deliveries'
    | 'demo'
    | 'signers'
    | 'models.yaml'
    | 'vault.key'
    | 'signing.key'
    | 'publisher.key'
    | 'runtime.log'
    | HostFile,
): string => join(home, name);

type HostFile = 'host.lock' | 'host.json' | 'connection.json';
