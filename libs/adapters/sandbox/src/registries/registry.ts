export type RegistryKind = 'npm' | 'python' | 'cargo' | 'go' | 'maven' | 'ruby';

export interface Login {
  /** In lower case. */
  header: string;
  value: string;
  /** The forms of it that no answer may repeat. */
  secrets: string[];
}

export interface Registry {
  kind: RegistryKind;
  /** Its origin and path, ending in a slash. */
  base: string;
  login?: Login;
  /** Why a login in the settings cannot be used. */
  loginProblem?: string;
}

/** An index's files lie beside it, not beneath it. */
const INDEX_FOLDER: Partial<Record<RegistryKind, RegExp>> = { python: /(?<=\/)\+?simple\/$/, cargo: /(?<=\/)index\/$/ };

/** The registry at a URL from a tool's settings. There is none for a folder, a git URL or a word such as `direct`. */
export function registryAt(kind: RegistryKind, text: unknown): Registry[] {
  const address = typeof text === 'string' ? text.trim().replace(/^sparse\+/, '') : '';
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) return [];
  const { origin, pathname } = new URL(address);
  return [{ kind, base: origin + pathname.replace(/\/*$/, '/').replace(INDEX_FOLDER[kind] ?? /^$/, '') }];
}
