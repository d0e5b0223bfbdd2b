import { execFile } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { promisify } from 'node:util';
import { BadInput, describeOutage, messageOf } from '@zombie/contracts';
import { ensureProgram } from '@zombie/embedded';
import { readHost } from '@zombie/hosting/host-file';
import { examineSandbox } from '@zombie/hosting/sandbox';
import { inHome, noKey, type Settings } from '@zombie/hosting/settings';
import { accessProblem, DEFAULT_MODEL, fingerprint, loadModel, variablesInUse } from '@zombie/models';
import { EXIT, indented, note, print, printJson } from '@zombie/terminal';
import { Api } from '../client/api';
import { missingServices } from '../client/delay-notices';
import { IngressLink } from '../client/link';
import { allSetAside } from '../operator/set-aside.command';
import type { CommonOptions } from './common';
import { accessFindings, bundleIn, type GivenBundle } from './doctor-access';
import { agentFindings } from './doctor-agents';
import type { DoctorFinding } from './doctor-finding';
import { gitFinding } from './doctor-git';
import { refuseRemoteAcknowledgement, storeFindings } from './doctor-store';

async function check(name: string, look: () => Promise<string>): Promise<DoctorFinding> {
  try {
    return { name, status: 'ok', detail: await look() };
  } catch (error) {
    return { name, status: 'problem', detail: messageOf(error) };
  }
}

const versionOf = (program: string): Promise<string> =>
  promisify(execFile)(program, ['--version']).then(
    ({ stdout }) => stdout.split('\n')[0] ?? '',
    () => Promise.reject(new Error(`Not found. Install the package "${program}".`)),
  );

async function keyFinding(settings: Settings): Promise<DoctorFinding> {
  const [name, { modelAccess, defaultModel = DEFAULT_MODEL }] = ['model key', settings];
  const server = (await new IngressLink(settings, 'read').isServer().catch(() => false))
    ? readHost(settings)
    : undefined;
  if (server && server.model !== fingerprint(modelAccess)) {
    return server.model
      ? { name, status: 'ok', detail: "The running server has settings of its own, and this shell's do not count." }
      : { name, status: 'warning', detail: 'The running server has none. Start "zombiectl up" again from this shell.' };
  }
  if (!modelAccess) return { name, status: 'warning', detail: noKey().message };
  const problem = accessProblem(modelAccess, defaultModel);
  if (problem) return { name, status: 'warning', detail: problem };
  const names = variablesInUse(settings.env);
  return { name, status: 'ok', detail: `Set, and not tried: ${names.join(', ')}.` };
}

async function networkFindings({ env, github }: Settings): Promise<DoctorFinding[]> {
  const { describeRoutes } = await import('@zombie/proxy');
  const gateways = variablesInUse(env).flatMap(
    (name) => (name.endsWith('_BASE_URL') && URL.parse(env[name] ?? '')?.href) || [],
  );
  try {
    const detail = describeRoutes([...gateways, github.apiUrl]);
    return detail ? [{ name: 'network', status: 'ok', detail }] : [];
  } catch (error) {
    return [{ name: 'network', status: 'warning', detail: `${messageOf(error)}.` }];
  }
}

async function sandboxFindings(settings: Settings, image?: string): Promise<DoctorFinding[]> {
  try {
    const { summary, warnings, sandbox, hasRun } = await examineSandbox(settings);
    // An engine may not share the temporary folder.
    const folder = settings.sandbox === 'docker' ? settings.home : tmpdir();
    await mkdir(folder, { recursive: true, mode: 0o700 });
    return [
      { name: 'sandbox', status: warnings.length > 0 ? 'warning' : 'ok', detail: [summary, ...warnings].join('\n') },
      ...(hasRun || image ? await agentFindings(sandbox, folder, image) : []),
    ];
  } catch (error) {
    return [{ name: 'sandbox', status: 'problem', detail: messageOf(error) }];
  }
}

async function examineRuntime(settings: Settings, api: Api): Promise<string> {
  const missing = !api.link.isHost && (await api.link.isServer()) && (await missingServices(api));
  if (missing) throw new Error(missing);
  return api.link.isHost
    ? `starts on demand, with its data in ${settings.home}`
    : `running at ${(await api.link.get()).api_url}`;
}

async function examineDisk(api: Api): Promise<string> {
  const { free_bytes, problem } = await api.call('getDisk');
  if (problem) throw new Error(problem);
  return `${Math.floor(free_bytes / 2 ** 20)} MiB free for the store`;
}

async function examineProviders(api: Api): Promise<string> {
  const { items } = await api.call('listOutages');
  if (items.length > 0) throw new Error(items.map(describeOutage).join('\n'));
  return 'no run waits for one';
}

async function examineMessages(api: Api): Promise<string> {
  const all = await allSetAside(api);
  if (all.length === 0) return 'none is set aside';
  const lines = all.slice(0, 5).map(({ id, effect }) => `${id}: ${effect}`);
  throw new Error([`${all.length} set aside. "zombiectl set-aside list" shows them.`, ...lines].join('\n'));
}

const runtimeFindings = (settings: Settings, acknowledge: boolean, bundle?: GivenBundle): Promise<DoctorFinding[]> =>
  Api.use({ ...settings, isImpatient: true }, 'read', async (api) => {
    await api.call('listRuns', { query: { limit: 1 } });
    return [
      await check('runtime', () => examineRuntime(settings, api)),
      await check('disk', () => examineDisk(api)),
      await check('providers', () => examineProviders(api)),
      ...(await storeFindings(settings, api, acknowledge)),
      await check('messages', () => examineMessages(api)),
      ...(await accessFindings(api, bundle)),
    ];
  }).catch((error: unknown) => [{ name: 'runtime', status: 'problem', detail: messageOf(error) }]);

const kurrentFinding = (settings: Settings, url: string): Promise<DoctorFinding> =>
  import('./doctor-kurrent')
    .then(({ examineMirror }) => examineMirror(settings, url))
    .then(
      (finding) => ({ name: 'kurrentdb', ...finding }),
      (error: unknown) => ({ name: 'kurrentdb', status: 'problem', detail: messageOf(error) }),
    );

/** What the services need of the machine that they run on. */
const machineFindings = async (settings: Settings, image?: string): Promise<DoctorFinding[]> => [
  // A container has its image's make.
  ...(settings.sandbox === 'local' ? [await check('make', () => versionOf('make'))] : []),
  ...(settings.natsUrl
    ? []
    : [await check('nats-server', async () => versionOf(await ensureProgram('nats-server', settings.env, note)))]),
  ...(await sandboxFindings(settings, image)),
  await check('model', async () => {
    const { id, prices } = await loadModel(settings.defaultModel ?? DEFAULT_MODEL, inHome(settings, 'models.yaml'));
    return `${id}, $${prices.input} in and $${prices.output} out per million tokens`;
  }),
  await keyFinding(settings),
  ...(await networkFindings(settings)),
];

export async function doctor(
  settings: Settings,
  dir: string,
  { json, acknowledge = false, image, set }: CommonOptions & { acknowledge?: boolean; image?: string; set?: string[] },
): Promise<number> {
  if (acknowledge) refuseRemoteAcknowledgement(settings);
  if (image !== undefined && (settings.sandbox !== 'docker' || settings.remote))
    throw new BadInput(
      '--image is for the Docker sandbox of this machine. Set ZOMBIE_SANDBOX=docker, or leave it out.',
    );
  const bundle = await bundleIn(dir, set);
  const checks = [
    await versionOf('git').then(gitFinding, (error: unknown) => ({
      name: 'git',
      status: 'problem' as const,
      detail: messageOf(error),
    })),
    ...(settings.remote ? [] : await machineFindings(settings, image)),
    ...(await runtimeFindings(settings, acknowledge, bundle)),
    ...(settings.kurrentUrl ? [await kurrentFinding(settings, settings.kurrentUrl)] : []),
  ];
  const ok = checks.every(({ status }) => status !== 'problem');
  const tones = { ok: 'plain', warning: 'warning', problem: 'bad' } as const;
  if (json) printJson({ ok, checks }, 2);
  else {
    print(
      checks.map(({ name, status, detail }) => ({
        text: `${status.padEnd(9)}${name.padEnd(13)}${indented(detail, 22).trimStart()}`,
        tone: tones[status],
      })),
    );
  }
  return ok ? EXIT.success : EXIT.failure;
}
