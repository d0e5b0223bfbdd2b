import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { createHome } from '@zombie/hosting/host-file';
import { inHome, type Settings } from '@zombie/hosting/settings';
import { DEFAULT_MODEL } from '@zombie/models';
import { startScriptedModel } from '@zombie/scripted-model';
import { note, progress } from '@zombie/terminal';
import { quote } from 'shell-quote';
import { exampleFiles, exampleProfile, exampleSpec } from '../demo/example';
import { demoScript } from '../demo/script';
import { demoSettings, type CommonOptions } from './common';
import { report, type FollowResult } from './follow';
import { startRun } from './run';

async function createExample(settings: Settings): Promise<string> {
  createHome(settings);
  createHome(demoSettings(settings));
  const repo = await mkdtemp(join(inHome(settings, 'demo'), 'example-'));
  for (const [path, text] of Object.entries(exampleFiles)) {
    await mkdir(dirname(join(repo, path)), { recursive: true });
    await writeFile(join(repo, path), text);
  }
  // None of the user's git settings, such as hooks or signing, apply to the example.
  const env = { PATH: settings.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  const own = {
    'user.name': 'Zombie Runtime',
    'user.email': 'zombie-runtime@localhost',
    'commit.gpgSign': 'false',
    'core.hooksPath': '.git/hooks',
  };
  for (const args of [
    ['init', '-b', 'main'],
    ...Object.entries(own).map((pair) => ['config', ...pair]),
    ['add', '.'],
    ['commit', '-m', 'Add formatDuration'],
  ]) {
    await promisify(execFile)('git', args, { cwd: repo, env });
  }
  return repo;
}

const runExample = (settings: Settings, repo: string, model?: string): Promise<FollowResult> =>
  startRun(settings, { body: { spec: exampleSpec, profile: exampleProfile, model }, repo, base: undefined });

async function scripted(settings: Settings, repo: string): Promise<FollowResult> {
  const label =
    'Demo with a SCRIPTED MODEL on loopback: no key is used and nothing is charged, so the costs are pretend.\n' +
    'The SDK, the six services, the sandbox, git and make are real.\n';
  progress([{ text: label, tone: 'warning' }]);
  const model = await startScriptedModel({ script: demoScript });
  try {
    const modelAccess = { anthropic: { apiKey: model.apiKey, baseUrl: model.url } };
    return await runExample({ ...demoSettings(settings), modelAccess }, repo, DEFAULT_MODEL);
  } finally {
    await model.close();
  }
}

export async function demo(given: Settings, options: CommonOptions & { live?: boolean }): Promise<number> {
  // The example's gates need the Node that is running this.
  const settings = {
    ...given,
    env: { ...given.env, PATH: [dirname(process.execPath), given.env.PATH].join(delimiter) },
  };
  const repo = await createExample(settings);
  if (options.live) note('Demo with the real model, on your key. It spends $1 at most.\n');
  const outcome = await (options.live ? runExample(settings, repo) : scripted(settings, repo));
  const code = report(outcome, options);
  const { id } = outcome.record;
  // From a clone, the command is not on the PATH yet.
  const [, program = ''] = process.argv;
  const command = program.endsWith('.js') ? `node ${quote([relative('.', program)])}` : 'zombiectl';
  note(`\nLook closer:\n  ${command} replay ${id}\n  ${command} run diff ${id}`);
  return code;
}
