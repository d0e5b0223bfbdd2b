import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { BadInput, messageOf, ZombieName } from '@zombie/contracts';
import type { Settings } from '@zombie/hosting/settings';
import { EXIT, print, printJson } from '@zombie/terminal';
import type { CommonOptions } from '../commands/common';
import type { TemplateName } from './names';
import { teammate, type TeammateOptions } from './teammate';
import { templates, type Template } from './templates';

function nameOf(dir: string): string {
  const folder = basename(resolve(dir));
  const name = folder
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^a-z0-9_-]+/g, '-')
    .replace(/^[-_]+|-+$/g, '');
  if (ZombieName.safeParse(name).success) return name;
  throw new BadInput(
    `A zombie is named after its folder, and ${JSON.stringify(folder)} gives no name. Use 1 to 64 letters (a to z), digits, "-" or "_".`,
  );
}

// Unquoted, YAML would read some names as a number, a boolean or nothing.
const named = (text: string, name: string): string =>
  text.replace(/^name: .*/m, `name: ${/^(\d|(null|true|false)$)/.test(name) ? `"${name}"` : name}`);

const word = (text: string): string =>
  /^[\w@=:#./+-]+$/.test(text) && !text.startsWith('#') ? text : `'${text.replaceAll("'", "'\\''")}'`;

function nextCommands(template: Template, dir: string, name: string): string[] {
  const settings = Object.entries(template.set).map(([key, value]) => ` --set ${word(`${key}=${value}`)}`);
  return [
    ...template.credentials.flatMap((each) => [
      `# ${each.name}.json holds ${each.fields}`,
      `zombiectl credential add ${each.name}${each.host ? ` --host ${each.host}` : ''} --data=@- < ${each.name}.json`,
    ]),
    ...(settings.length > 0 ? ['# Put in your own values:'] : []),
    `zombiectl install --from ${word(dir)}${settings.join('')}`,
    '# Leave this running, with ANTHROPIC_API_KEY (or an openai/ model) set, and go on in another terminal:',
    'zombiectl up',
    ...template.finish(name),
  ];
}

async function refuseTaken(dir: string): Promise<void> {
  const files = await readdir(dir).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return [];
    throw error;
  });
  const there = files.filter((file) => /^(skill|trigger)\.md$/i.test(file));
  if (there.length > 0) throw new Error(`it has ${there.join(' and ')} already, and init overwrites nothing`);
}

async function writeNew(dir: string, files: Record<string, string>): Promise<void> {
  for (const [file, text] of Object.entries(files)) await writeFile(join(dir, file), text, { flag: 'wx' });
}

export interface InitOptions extends CommonOptions, TeammateOptions {
  template: TemplateName;
}

export async function init(settings: Settings, dir: string, options: InitOptions): Promise<number> {
  const { template: chosen, json } = options;
  const name = nameOf(dir);
  const stray = (['repo', 'forge', 'label'] as const).find((flag) => options[flag] !== undefined);
  if (stray && chosen !== 'teammate') throw new BadInput(`--${stray} is for a teammate. Add: --template teammate`);
  const cannot = (error: unknown): never => {
    throw new BadInput(`Cannot start a bundle in ${JSON.stringify(dir)}: ${messageOf(error)}. Choose another folder.`);
  };
  await refuseTaken(dir).catch(cannot);
  const template = chosen === 'teammate' ? await teammate(name, options, settings) : templates[chosen];
  const files = { 'SKILL.md': named(template.skill, name), 'TRIGGER.md': named(template.trigger, name) };
  await mkdir(dir, { recursive: true }).catch(cannot);
  await template.prepare?.();
  await writeNew(dir, files).catch(cannot);
  const next = nextCommands(template, dir, name);
  const paths = Object.keys(files).map((file) => join(dir, file));
  if (json) printJson({ name, template: chosen, files: paths, next }, 2);
  else {
    print([
      { text: `Created the bundle of ${name}: ${paths.join(' and ')}.`, tone: 'good' },
      { text: 'Read and edit them, and then:\n' },
      ...next.map((line) => ({ text: `  ${line}`, tone: line.startsWith('#') ? ('quiet' as const) : undefined })),
    ]);
  }
  return EXIT.success;
}
