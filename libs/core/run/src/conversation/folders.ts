import type { FolderRules } from '@zombie/contracts';
import { runsIn, type KnownCall } from '@zombie/tools';
import type { RunState } from '../state';

// A folder's rules reach the agent once it has touched that folder.

const WORD = /"([^"\n]*)"|'([^'\n]*)'|((?:\\ |[^\s"'`;&|<>()=:,])+)/g;
const MAX_FOLDER_CHANGES = 20;

/** The path from the top of the repo, for one that is relative to the folder `from`. */
function resolved(path: string, from = ''): string {
  const parts: string[] = [];
  for (const part of (path.startsWith('/') ? path : `/repo/${from}/${path}`).split('/')) {
    if (part === '..') parts.pop();
    else if (part !== '' && part !== '.') parts.push(part);
  }
  return parts[0] === 'repo' ? parts.slice(1).join('/') : '';
}

/** Any word of a command may be a path, from the top or from where the command last went. */
function pathsInCommand(command: string): string[] {
  const words = Array.from(command.matchAll(WORD), ([, double, single, bare = '']) => {
    const quoted = double ?? single;
    return quoted === undefined ? [bare.replaceAll('\\ ', ' ')] : [quoted, ...quoted.split(/[\s"'();]+/)];
  }).flat();
  let [folder, changes] = ['', 0];
  return words.flatMap((word, at) => {
    const paths = [resolved(word), resolved(word, folder)];
    const isChange = ['cd', 'pushd', '-C'].includes(words[at - 1] ?? '') && word.length < 500;
    if (isChange && changes++ < MAX_FOLDER_CHANGES) folder = resolved(word, folder);
    return paths;
  });
}

export function pathsNamedBy(call: KnownCall): string[] {
  if (!runsIn('sandbox', call)) return [];
  const { path, command } = call.input as { path?: string; command?: string };
  return [...(path ? [resolved(path)] : []), ...(command ? pathsInCommand(command) : [])];
}

const allRules = ({ workspace }: Pick<RunState, 'workspace'>): FolderRules[] => workspace.repo?.folder_rules ?? [];

/** The rules of the folders that hold these paths, outer ones first. */
export const rulesOver = (state: Pick<RunState, 'workspace'>, paths: readonly string[]): FolderRules[] =>
  allRules(state).filter(({ folder }) =>
    paths.some((path) => path.startsWith(folder) && (path[folder.length] ?? '/') === '/'),
  );

/** `named` with the folders that have rules and that this call names. */
export function namedAfter(state: RunState, named: readonly string[], call: KnownCall | undefined): readonly string[] {
  if (!call || allRules(state).length === 0) return named;
  const paths = [...new Set(pathsNamedBy(call))];
  return [...new Set([...named, ...rulesOver(state, paths).map(({ folder }) => folder)])];
}

/** Those that the agent has named or changed files in, and its package's. The ones that it was told of come first. */
export function touchedFolders(state: RunState): string[] {
  const { named, told } = state.conversation.folders;
  const touched = rulesOver(state, [
    ...named,
    ...(state.workspace.snapshot?.files ?? []),
    state.workspace.repo?.plan.package ?? '',
  ]);
  return [...new Set([...told, ...touched.map(({ folder }) => folder)])];
}

export const untoldFolders = (state: RunState): string[] =>
  touchedFolders(state).slice(state.conversation.folders.told.length);

export const rulesText = (state: RunState, folders: readonly string[]): string =>
  folders.map((name) => allRules(state).find(({ folder }) => folder === name)?.text).join('');
