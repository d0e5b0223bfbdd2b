import { posix } from 'node:path';
import type { RepoFiles } from './repo-files';
import { shellWord } from './shell-word';

// A folder is a path from the top of the repo, and the top itself is "".

export const pathIn = (folder: string, path: string): string => (folder ? `${folder}/${path}` : path);

/** The folder and those above it, nearest first, down to "". */
export const upFrom = (folder: string): string[] =>
  folder === '' ? [''] : [folder, ...upFrom(folder.slice(0, Math.max(0, folder.lastIndexOf('/'))))];

/** The way from one folder to another, as `cd` takes it. */
export const wayTo = (from: string, to: string): string => posix.relative(`/${from}`, `/${to}`);

/** A folder, as if it were a repo. */
export function viewOf(repo: RepoFiles, folder: string): RepoFiles {
  if (folder === '') return repo;
  const paths = repo.paths.flatMap((path) => (path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : []));
  const files = [...new Set(paths.map((path) => path.split('/', 1).join()))];
  return { files, paths, read: (path) => repo.read(pathIn(folder, path)) };
}

/** The repo with these files put in. Null takes one out. */
export function withFiles(repo: RepoFiles, files: ReadonlyMap<string, Uint8Array | null>): RepoFiles {
  const paths = [...new Set([...repo.paths, ...files.keys()])].filter((path) => files.get(path) !== null);
  const names = [...repo.files, ...[...files.keys()].filter((path) => !path.includes('/'))];
  return {
    files: [...new Set(names)].filter((name) => files.get(name) !== null),
    paths,
    read: async (path) => (files.has(path) ? (files.get(path) ?? undefined) : repo.read(path)),
  };
}

const enter = (folder: string): string => `cd ${shellWord(folder.replace(/^(?=[-+])/, './'))}`;

/** The command, run in a folder. If that is gone, no part of it runs elsewhere. */
export function inFolder(folder: string, command: string): string {
  if (folder === '') return command;
  const isOneChain = !/[\n;&]|\|\|/.test(command.replace(/&&|>&/g, ''));
  return `${enter(folder)}${isOneChain ? ' && ' : ' || exit; '}${command}`;
}

/** Undoes `inFolder`. Undefined for a command that it did not make. */
export function outOfFolder(folder: string, command: string): string | undefined {
  if (folder === '') return command;
  const start = [' && ', ' || exit; '].map((joint) => enter(folder) + joint).find((each) => command.startsWith(each));
  return start && command.slice(start.length);
}
