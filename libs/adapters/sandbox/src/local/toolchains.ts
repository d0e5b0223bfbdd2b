import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { HOME_BINS } from '../inside';
import { within } from './disk';
import { inProject, mayShare, realOf, type HostMachine, type Share } from './host';
import { chosenVersions, managersOf, type VersionManager } from './managers';

export const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64'];

/** Any of these shows that a folder is one installation and nothing else: a JDK, Go, conda, a virtualenv, Maven. */
const INSTALLATION_MARKS = ['lib/jvm.cfg', 'jre/lib', 'pkg/tool', 'conda-meta', 'pyvenv.cfg', 'bin/m2.conf'];
const PREFIX_PARTS = ['bin', 'sbin', 'lib', 'lib64', 'libexec', 'include', 'share'];
const ROOT_VARIABLES = ['JAVA_HOME', 'GOROOT', 'MAVEN_HOME', 'M2_HOME', 'GRADLE_HOME'];
const VERSION_VARIABLE = /^((PY|RB|NOD|GO|J|PL|PHP)ENV_VERSION|(ASDF|MISE)_\w+_VERSION|RUSTUP_TOOLCHAIN|GOTOOLCHAIN)$/;
const LINK_HOPS = 8;

export interface Toolchains extends Share {
  /** Folders of the user's own scripts. Their dotfiles are not programs, and may be secrets. */
  scriptFolders: string[];
}

/** Chooses what to share so that the programs on the user's PATH run, and nothing else of theirs shows. */
export function chooseToolchains(host: HostMachine): Toolchains {
  return new Choice(host).make();
}

class Choice {
  private readonly paths = new Set<string>();
  private readonly env: Record<string, string> = {};
  private readonly homeFiles: Record<string, string> = {};
  private readonly scriptFolders: string[] = [];
  private readonly followed = new Set<string>();
  private readonly managers: VersionManager[];
  private readonly used = new Set<VersionManager>();

  constructor(private readonly host: HostMachine) {
    this.managers = managersOf(host).filter(({ root }) => host.disk.kind(root) === 'folder');
  }

  make(): Toolchains {
    const { env, disk } = this.host;
    const entries = (env.PATH ?? '').split(':').filter((entry) => isAbsolute(entry));
    const kept = [...new Set(entries.map((entry) => resolve(entry)))].filter(
      (entry) => !entry.split('/').includes('node_modules') && disk.kind(entry) === 'folder' && this.addPrograms(entry),
    );
    for (const [name, value = ''] of Object.entries(env)) {
      if (VERSION_VARIABLE.test(name)) this.env[name] = value;
      if (ROOT_VARIABLES.includes(name) && isAbsolute(value) && this.addPrograms(join(value, 'bin'))) {
        this.env[name] = value;
      }
    }
    this.env.PATH = [...new Set([...HOME_BINS, ...kept, '/usr/bin', '/bin'])].join(':');
    return { paths: [...this.paths], env: this.env, homeFiles: this.homeFiles, scriptFolders: this.scriptFolders };
  }

  /** Shares a folder of programs with what they need, or returns false. */
  private addPrograms(folder: string): boolean {
    const real = realOf(this.host, folder);
    if (this.isSystem(folder)) {
      if (real === '/usr/local/bin') this.followLinks(folder);
      return true;
    }
    if (this.addManager(folder)) return true;
    // A link to a manager's root must not share that whole.
    if (this.addManager(real)) return basename(real) === 'bin' && this.addPrefix(folder);
    if (inProject(this.host, folder)) return false;
    if (this.isPersonal(folder)) return this.addScripts(folder);
    if (['bin', 'sbin'].includes(basename(real))) return this.addPrefix(folder);
    // An archive that was unpacked as it came, such as /opt/zig. Elsewhere it could be anything: ~/Downloads.
    return within('/opt', real) && !inProject(this.host, join(real, 'bin')) && this.add(folder);
  }

  private addManager(path: string): boolean {
    const manager = this.managers.find(({ root, parts }) =>
      [root, realOf(this.host, root)].some((at) => path === at || parts.some((part) => within(join(at, part), path))),
    );
    if (!manager || !mayShare(this.host, manager.root) || inProject(this.host, manager.root)) return false;
    if (this.used.has(manager)) return true;
    this.used.add(manager);
    for (const part of manager.parts) this.add(join(manager.root, part));
    if (manager.variable) this.env[manager.variable] = manager.root;
    if (manager.needs) this.addManager(manager.needs);
    if (manager.parts.includes('installs')) Object.assign(this.homeFiles, chosenVersions(this.host));
    for (const part of ['bin', 'shims']) this.followLinks(join(manager.root, part));
    return true;
  }

  private addPrefix(bin: string): boolean {
    if (!this.add(bin)) return false;
    const prefixes = new Set([dirname(realOf(this.host, bin))]);
    if (prefixes.has(realOf(this.host, dirname(bin)))) prefixes.add(dirname(bin));
    for (const prefix of prefixes) {
      if (!mayShare(this.host, prefix)) continue;
      if (INSTALLATION_MARKS.some((mark) => this.host.disk.kind(join(prefix, mark)))) this.add(prefix);
      else for (const part of PREFIX_PARTS) this.add(join(prefix, part));
    }
    this.followLinks(bin);
    return true;
  }

  private addScripts(folder: string): boolean {
    if (!this.add(folder)) return false;
    this.scriptFolders.push(folder);
    const lib = join(this.host.home, '.local/lib');
    for (const name of folder === join(this.host.home, '.local/bin') ? this.host.disk.list(lib) : []) {
      const packages = join(lib, name, 'site-packages');
      if (name === 'node_modules') this.add(join(lib, name));
      if (!name.startsWith('python') || !this.add(packages)) continue;
      // Python looks for what `pip install --user` installed under $HOME.
      this.homeFiles[`.local/lib/${name}/site-packages/host.pth`] = `${packages}\n`;
    }
    this.followLinks(folder);
    return true;
  }

  private followLinks(folder: string): void {
    if (this.followed.has(folder)) return;
    this.followed.add(folder);
    const { disk } = this.host;
    for (const name of disk.list(folder)) {
      let path = join(folder, name);
      if (disk.kind(path) !== 'program') continue;
      for (let hop = 0, link = disk.link(path); link !== undefined && hop < LINK_HOPS; hop++, link = disk.link(path)) {
        path = resolve(realOf(this.host, dirname(path)), link);
        this.addProgram(path);
      }
    }
  }

  private addProgram(path: string): void {
    const folder = dirname(path);
    if (this.isSystem(folder) || this.addManager(path)) return;
    if ([...this.paths].some((shared) => within(shared, path)) || inProject(this.host, path)) return;
    if (basename(folder) === 'bin' && !this.isPersonal(folder)) this.addPrefix(folder);
    else this.add(path);
  }

  private isSystem(path: string): boolean {
    return [path, realOf(this.host, path)].every((each) => SYSTEM.some((folder) => within(folder, each)));
  }

  private isPersonal(folder: string): boolean {
    const real = realOf(this.host, folder);
    return ['bin', '.bin', '.local/bin'].some((name) => real === realOf(this.host, join(this.host.home, name)));
  }

  private add(path: string): boolean {
    if (!mayShare(this.host, path)) return false;
    this.paths.add(path);
    return true;
  }
}
