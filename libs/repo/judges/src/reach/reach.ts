import { toRaw } from '@zombie/checkout';
import type { Plan } from '@zombie/contracts';
import picomatch from 'picomatch';
import { folderOf, foldersAbove, inBatches, nameOf, within, type Change } from '../change';
import { isTooWild } from '../globs';
import { isCode, isTest, kindOf } from '../names';
import { targetsOf, type CommandTarget } from './command';
import { Makefile } from './makefile';
import { mentionsIn } from './mentions';
import { isToolFolder, looksLikeJudge, packageIn, type FileUse } from './program';
import { commandsOf, UNKNOWN } from './shell';

/** Where a command runs, and the file that holds it. */
type CommandContext = { cwd: string; user: string };

const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
const ENDINGS = ['', '.js', '.cjs', '.mjs', '.ts', '.mts', '.json', '/index.js', '/index.ts'];
/** Settings that can load a file from anywhere in the repo. */
const LOADING = /(?:config|rc)[^/]*$/;
const MAX_FAR_SETTINGS = 500;
const MAX_GLOBS = 200;
const MAX_NESTING = 40;

const isSettings = (path: string): boolean =>
  kindOf(path) === 'settings' || (kindOf(path) === 'build' && path.endsWith('.json'));

/** Follows the plan's commands through the base, and notes the files that they run or obey. */
export class Reachability {
  readonly files = new Map<string, FileUse>();
  readonly testFolders = new Set<string>();
  private readonly visited = new Set<string>();
  private readonly makefiles = new Map<string, Makefile>();
  private readonly globs = new Map<string, string[]>();
  /** By name, the folders of the packages that the change is in. */
  private readonly packages = new Map<string, string>();
  private nesting = 0;

  private constructor(private readonly change: Change) {}

  static async of(change: Change, { gates, setup, services = [], env }: Plan): Promise<Reachability> {
    const reach = new Reachability(change);
    const variables = Object.entries(env).map(([name, value]) => `${name}='${value.replace(/['\n]/g, '')}'\n`);
    const commands = [
      ...gates.map(({ command }) => command),
      setup,
      ...services.flatMap(({ command, ready }) => [command, ready]),
    ];
    for (const command of commands)
      if (command) await reach.shell(toRaw(variables.join('') + command), { cwd: '', user: '' });

    // Tools find these by name, in the folders above the files that they work on.
    const folders = new Set(change.paths.flatMap(foldersAbove));
    const found = [...change.base.files.keys()].filter(
      (path) => folders.has(folderOf(path)) && /^(settings|build|hook|manifest)$/.test(kindOf(path) ?? ''),
    );
    await inBatches(
      found.filter((path) => nameOf(path) === 'package.json'),
      async (path) => {
        const { name } = await packageIn(change.base, folderOf(path));
        if (typeof name === 'string') reach.packages.set(name, folderOf(path));
      },
    );
    const far = [...change.base.files.keys()].filter(
      (path) => LOADING.test(nameOf(path)) && !folders.has(folderOf(path)) && isSettings(path),
    );
    const all = [...found, ...far.slice(0, MAX_FAR_SETTINGS)];
    await Promise.all(all.filter((path) => !path.includes('node_modules/')).map((path) => reach.settings(path)));
    return reach;
  }

  private isNew(...key: string[]): boolean {
    return this.visited.size < this.visited.add(key.join('\0')).size;
  }

  private async shell(script: string, place: CommandContext): Promise<void> {
    if (this.nesting > MAX_NESTING) return;
    this.nesting++;
    let { cwd } = place;
    const outside: string[] = [];
    for (const command of commandsOf(script, folderOf(place.user))) {
      const [program, folder = '.'] = command.words;
      if (program === '(') outside.push(cwd);
      else if (program === ')') cwd = outside.pop() ?? cwd;
      else if (program === 'cd' || program === 'pushd') cwd = this.folder(folder, { ...place, cwd }) ?? place.cwd;
      else for (const lead of targetsOf(command)) await this.follow(lead, { ...place, cwd });
    }
    this.nesting--;
  }

  private async follow(lead: CommandTarget, place: CommandContext): Promise<void> {
    switch (lead.to) {
      case 'shell':
        return this.shell(lead.script, place);
      case 'file':
        return this.named(lead.name, lead.use, place);
      case 'tests': {
        const folder = this.folder(lead.name, place);
        if (folder && isToolFolder(folder)) this.testFolders.add(folder);
        return this.named(lead.name, 'uses', place);
      }
      case 'make':
        return this.make(lead, place);
      case 'package': {
        const all = lead.everywhere ? this.matching('**/package.json').map(folderOf) : [];
        for (const folder of [this.folder(lead.folder, place) ?? place.cwd, ...all])
          await this.scripts(folder, lead.scripts);
      }
    }
  }

  private async make(
    { folder, files, goals }: Extract<CommandTarget, { to: 'make' }>,
    place: CommandContext,
  ): Promise<void> {
    const cwd = this.folder(folder, place) ?? place.cwd;
    const usual = MAKEFILES.filter((name) => this.change.base.files.has(within(cwd, name))).slice(0, 1);
    const names = files.length > 0 ? files : usual;
    const here = { cwd, user: within(cwd, 'Makefile') };
    const key = [cwd, ...names].join('\0');
    let makefile = this.makefiles.get(key);
    if (!makefile) {
      this.makefiles.set(key, (makefile = new Makefile()));
      const paths = new Set(names.flatMap((name) => this.resolve(name, here)));
      for (const path of paths) {
        this.files.set(path, 'obeys');
        const target = await this.change.base.linkTarget(path);
        if (target) paths.add(target);
        for (const name of makefile.add((await this.change.base.text(path)) ?? '')) {
          for (const included of this.resolve(name, here)) paths.add(included);
        }
      }
    }
    if (this.isNew('make', key, ...goals))
      for (const script of makefile.scriptsFor(goals)) await this.shell(script, here);
  }

  private async scripts(folder: string, wanted: string[]): Promise<void> {
    if (!this.isNew('package', folder, ...wanted)) return;
    const { scripts } = await packageIn(this.change.base, folder);
    const isWanted = (name: string): boolean =>
      wanted.some((word) =>
        word.includes('*')
          ? name.startsWith(word.split('*')[0] ?? '')
          : [word, `pre${word}`, `post${word}`].includes(name),
      );
    for (const [name, script] of Object.entries(scripts ?? {})) {
      if (typeof script === 'string' && isWanted(name))
        await this.shell(script, { cwd: folder, user: within(folder, 'package.json') });
    }
  }

  private async named(name: string, how: FileUse, place: CommandContext): Promise<void> {
    const use = how !== 'obeys' && isTest(place.user) ? 'tries' : how;
    for (const path of this.resolve(name, place)) {
      if (!looksLikeJudge(path, use, place.user)) continue;
      if (this.files.get(path) !== 'obeys') this.files.set(path, use);
      await this.enter(path, use, place.cwd);
    }
  }

  private async enter(path: string, use: FileUse, cwd: string): Promise<void> {
    const setsUp = use === 'obeys' || use === 'imports';
    // Tests are judges by name, and there may be thousands. Only those that start others lead further.
    if ((isTest(path) && use !== 'runs') || kindOf(path) === 'manifest' || !this.isNew('file', path, `${setsUp}`))
      return;
    const target = await this.change.base.linkTarget(path);
    if (target !== undefined) return this.named(`/repo/${target}`, use, { cwd, user: path });
    const text = (await this.change.base.text(path)) ?? '';
    const isShell =
      /\.(ba|z)?sh$/.test(path) ||
      /^#!.{0,80}\b(ba|da|z|k)?sh\b/.test(text) ||
      (use !== 'obeys' && !nameOf(path).includes('.') && !text.startsWith('#!'));
    return isShell ? this.shell(text, { cwd, user: path }) : this.mentions(path, text, setsUp, cwd);
  }

  private async settings(path: string): Promise<void> {
    const { base } = this.change;
    const [target, cwd] = [await base.linkTarget(path), folderOf(path)];
    if (target !== undefined) return this.named(`/repo/${target}`, 'obeys', { cwd, user: path });
    if (nameOf(path) === 'package.json') {
      const { jest, mocha, ava, eslintConfig } = await packageIn(base, cwd);
      return this.mentions(path, JSON.stringify([jest, mocha, ava, eslintConfig], null, 1), true, cwd);
    }
    if (isSettings(path) && !path.startsWith('.zombie.'))
      await this.mentions(path, (await base.text(path)) ?? '', true, cwd);
  }

  private async mentions(path: string, text: string, setsUp: boolean, cwd: string): Promise<void> {
    for (const { name, use } of mentionsIn(path, text, setsUp)) {
      const place = { cwd, user: path };
      // Scripts and settings also name what they check, so data counts only where a setting loads it.
      const isLoaded = use !== 'uses';
      const isBare = use === 'imports' && !name.startsWith('.');
      const files = isBare ? [] : this.resolve(name, place).filter((file) => isLoaded || isCode(file));
      for (const file of files) await this.named(`/repo/${file}`, use, place);
      if (isLoaded) for (const file of await this.inPackage(name)) await this.named(`/repo/${file}`, 'imports', place);
    }
  }

  /** The files behind a name such as "@acme/lint/base". */
  private async inPackage(name: string): Promise<string[]> {
    const [, owner = '', rest = ''] = /^((?:@[^/]+\/)?[^/]+)(.*)$/.exec(name) ?? [];
    const cwd = this.packages.get(owner);
    if (cwd === undefined) return [];
    const { main, exports } = await packageIn(this.change.base, cwd);
    const entry =
      (exports as Record<string, unknown> | null | undefined)?.[`.${rest}`] ?? (rest ? [] : [main, exports]);
    const names = [`.${rest}`, ...(JSON.stringify(entry).match(/(?<=")[^"]+\.\w+(?=")/g) ?? [])];
    return names.flatMap((file) => this.resolve(`/repo/${within(cwd, file)}`, { cwd, user: '' }));
  }

  /** Where a name may point. After a variable that cannot be known, the rest is tried from each likely folder. */
  private candidates(name: string, { cwd, user }: CommandContext): string[] {
    const known = name.includes(`${UNKNOWN}/`) ? name.slice(name.lastIndexOf(`${UNKNOWN}/`) + 2) : name;
    if (/^\/(?!repo(\/|$))/.test(known) || known.startsWith(UNKNOWN)) return [];
    const folders =
      /^\.\.?\//.test(known) && /\.[cm]?[jt]s$/.test(user) ? [folderOf(user), cwd] : [cwd, folderOf(user), ''];
    return [...new Set(folders.map((folder) => within(folder, known.replaceAll(UNKNOWN, '*'))))];
  }

  private folder(name: string, place: CommandContext): string | undefined {
    return this.candidates(name, place).find((path) => this.change.base.hasFolder(path));
  }

  private resolve(name: string, place: CommandContext): string[] {
    const { base, work } = this.change;
    for (const path of this.candidates(name, place)) {
      const spellings = [...ENDINGS.map((ending) => path + ending), path.replace(/\.js$/, '.ts')];
      let found = spellings.filter((file) => base.files.has(file) || work.files.has(file));
      if (found.length === 0 && path.includes('*')) found = this.matching(path);
      if (found.length > 0) return found;
    }
    return [];
  }

  private matching(glob: string): string[] {
    if (!this.globs.has(glob) && this.globs.size < MAX_GLOBS && !isTooWild(glob)) {
      const matches = picomatch(glob, { nonegate: true, noextglob: true, windows: false });
      const paths = new Set([...this.change.base.files.keys(), ...this.change.paths]);
      this.globs.set(
        glob,
        [...paths].filter((path) => matches(path)),
      );
    }
    return this.globs.get(glob) ?? [];
  }
}
