// A real Gitea, from conda-forge. It listens on a socket in its own folder, so it takes no port.
import { execFile, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { cp, mkdtemp, realpath, rename, writeFile } from 'node:fs/promises';
import { request, type IncomingMessage, type RequestOptions } from 'node:http';
import { tmpdir, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { removeFolder } from '@zombie/checkout';
import { ensureCondaPackages } from './conda';

const VERSION = '1.25.5';
const START_MS = 100_000;
export const ADMIN = 'boss';
export const PASSWORD = 'made-up-for-these-tests';

const settings = (dir: string, origin: string) => `
RUN_MODE = prod
RUN_USER = ${userInfo().username}
WORK_PATH = ${dir}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
PROTOCOL = http+unix
HTTP_ADDR = ${dir}/http.sock
ROOT_URL = ${origin}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = ${dir}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
AUTO_MIGRATION = false
[repository]
ROOT = ${dir}/repos
[security]
INSTALL_LOCK = true
SECRET_KEY = ${PASSWORD}
INTERNAL_TOKEN = ${PASSWORD}
PASSWORD_HASH_ALGO = pbkdf2$2$16
[oauth2]
ENABLED = false
JWT_SECRET = ${createHash('sha256').update(PASSWORD).digest('base64url')}
[service]
DISABLE_REGISTRATION = true
[picture]
DISABLE_GRAVATAR = true
[webhook]
ALLOWED_HOST_LIST = loopback
[queue]
TYPE = channel
BATCH_LENGTH = 1
[indexer]
ISSUE_INDEXER_TYPE = db
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[mirror]
ENABLED = false
[packages]
ENABLED = false
[git.config]
core.fsync = none
[log]
LEVEL = Warn
logger.router.MODE =
`;

const optionsFor = (dir: string) => ({ cwd: dir, env: { PATH: process.env.PATH, HOME: dir, GITEA_WORK_DIR: dir } });

/** A migrated database with the administrator in it, which is made once and kept beside the program. */
async function ensureDatabase(program: string, cache: string) {
  const key = createHash('sha256').update(`${ADMIN}:${PASSWORD}`).digest('hex').slice(0, 8);
  const kept = join(cache, `empty-${key}.db`);
  if (existsSync(kept)) return kept;
  const dir = await mkdtemp(join(cache, 'making-'));
  try {
    await writeFile(join(dir, 'app.ini'), settings(dir, 'http://127.0.0.1').replace('= WAL', '= MEMORY'));
    const gitea = (...args: string[]) =>
      promisify(execFile)(program, ['-c', join(dir, 'app.ini'), ...args], optionsFor(dir));
    await gitea('migrate');
    const account = ['--username', ADMIN, '--password', PASSWORD, '--email', `${ADMIN}@example.invalid`];
    await gitea('admin', 'user', 'create', '--admin', ...account, '--must-change-password=false');
    await rename(join(dir, 'gitea.db'), kept);
    return kept;
  } finally {
    await removeFolder(dir);
  }
}

export async function ensureGitea() {
  const advice = 'These tests need Gitea. Put micromamba on PATH.';
  const prefix = await ensureCondaPackages(`gitea-${VERSION}`, [`gitea=${VERSION}`], advice);
  const program = join(prefix, 'bin/gitea');
  return { program, database: await ensureDatabase(program, dirname(prefix)) };
}

/** Ends its own process group when Gitea ends or its input does, which it does even if this process is killed. */
const KEEPER = '{ "$@" >gitea.log 2>&1; kill -KILL 0; } & read -r _; kill -KILL 0';

/** `origin` is where its clients find it: that of a proxy to `socketPath`. */
export async function startGitea(origin: string) {
  const { program, database } = await ensureGitea();
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'zombie-gitea-')));
  const [config, socketPath] = [join(dir, 'app.ini'), join(dir, 'http.sock')];
  await Promise.all([cp(database, join(dir, 'gitea.db')), writeFile(config, settings(dir, origin))]);
  const keeper = spawn('sh', ['-c', KEEPER, 'sh', program, 'web', '-c', config], {
    ...optionsFor(dir),
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  keeper.stdin.on('error', () => {});
  const ended = once(keeper, 'exit');

  async function send(options: RequestOptions, body?: Buffer) {
    const [response] = (await once(request({ ...options, socketPath, agent: false }).end(body), 'response')) as [
      IncomingMessage,
    ];
    return { status: response.statusCode!, headers: response.headers, body: await buffer(response) };
  }

  async function close() {
    keeper.stdin.end();
    await ended;
    await removeFolder(dir);
  }

  const log = () => readFileSync(join(dir, 'gitea.log'), 'utf8');
  const deadline = Date.now() + START_MS;
  while (!(await send({ path: '/api/healthz' }).catch(() => undefined))) {
    if (keeper.signalCode || Date.now() > deadline) {
      const said = log();
      await close();
      throw new Error(`Gitea did not start:\n${said}`);
    }
    await sleep(25);
  }
  return { dir, send, log, close };
}
