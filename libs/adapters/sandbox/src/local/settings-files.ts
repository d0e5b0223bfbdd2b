import { DomUtils, parseDocument } from 'htmlparser2';
import { parse, stringify } from 'smol-toml';
import * as yaml from 'yaml';

// Every filter here keeps what it is told to, so a kind of secret that it has never heard of is dropped too.

/** Takes user:password and the query, where tokens also travel, out of each URL in a value. */
export function withoutCredentials(value: string): string {
  return value.replace(/\S+?(?=\s|$|[,|][\w+]+:\/\/)/g, (word) => {
    const [, scheme = '', rest = ''] = /^([,|]?[\w+.-]+:\/\/)?(.*)$/.exec(word) ?? [];
    // After a host and a slash, "@" starts an npm scope or a version. Elsewhere it ends a password.
    const address = /^(?:[^/]*@)?((?:[\w.-]+(?::\d+)?)\/.*|^\/.*)$/.exec(rest)?.[1] ?? rest.replace(/.*@/, '');
    return scheme + (scheme ? address.replace(/\?.*/, '') : address);
  });
}

/** The `key = value` lines of an .npmrc or a pip.conf, whose values may go on over indented lines. */
export function readLines(texts: readonly (string | undefined)[]): Map<string, string> {
  const lines = texts.flatMap((text = '') => text.replace(/\r?\n[ \t]+(?=[\w+]+:\/\/|\/[^/])/g, ' ').split(/\r?\n/));
  return new Map(
    lines.map((line) => {
      const [, name = '', value = ''] = /^\s*([^\s=]+?)\s*(?:=|:\s)\s*(.*?)\s*$/.exec(line) ?? [];
      return [name, value.replace(/^(["'])(.*)\1$/, '$2')];
    }),
  );
}

export const keepLines = (texts: readonly (string | undefined)[], key: RegExp): Map<string, string> =>
  new Map(
    [...readLines(texts)].flatMap(([name, value]) => (key.test(name) ? [[name, withoutCredentials(value)]] : [])),
  );

/** The values of a parsed file whose dotted keys match, or undefined if there are none. */
export function keepKeys(value: unknown, key: RegExp, path = ''): unknown {
  if (Array.isArray(value)) {
    const items = value.map((item) => keepKeys(item, key, path)).filter((item) => item !== undefined);
    return items.length > 0 ? items : undefined;
  }
  if (typeof value === 'object' && value !== null) {
    const entries = Object.entries(value)
      .map(([name, item]) => [name, keepKeys(item, key, path ? `${path}.${name}` : name)] as const)
      .filter(([, item]) => item !== undefined);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }
  if (!key.test(path)) return undefined;
  return typeof value === 'string' ? withoutCredentials(value) : value;
}

/** A file that its own tool could not read has no settings, and must not stop the commands of other tools. */
export function parsed(text: string | undefined, parser: (text: string) => unknown): unknown {
  try {
    return parser(text ?? '');
  } catch {
    return undefined;
  }
}

/** A warning would quote its line, which may hold a token. */
export const parseYaml = (text: string): unknown => yaml.parse(text, { logLevel: 'error' });

export function keepToml(text: string | undefined, key: RegExp): string {
  const kept = keepKeys(parsed(text, parse), key);
  return kept === undefined ? '' : `${stringify(kept)}\n`;
}

/** What each `<name>` of Maven's settings holds. */
export const elements = (text: string | undefined, name: string): string[] =>
  [...(text ?? '').replace(/<!--.*?-->/gs, '').matchAll(new RegExp(`<${name}>(.*?)</${name}>`, 'gs'))].map(
    ([, inner = '']) => inner.trim(),
  );

/** The elements that are kept of Maven's settings, each with those that are kept inside it. */
const REPOSITORY = 'id url releases snapshots';
const MAVEN_PARTS: Record<string, string> = {
  settings: 'mirrors profiles activeProfiles',
  mirrors: 'mirror',
  mirror: 'id url mirrorOf blocked',
  profiles: 'profile',
  profile: 'id activation repositories pluginRepositories',
  activation: 'activeByDefault',
  repositories: 'repository',
  pluginRepositories: 'pluginRepository',
  repository: REPOSITORY,
  pluginRepository: REPOSITORY,
  releases: 'enabled',
  snapshots: 'enabled',
  activeProfiles: 'activeProfile',
};

/** The mirrors and repositories of Maven's settings files, without their servers and properties. */
export function keepMavenRepositories(texts: readonly (string | undefined)[]): string {
  const keep = (name: string, nodes: XmlNode[]): string => {
    const parts = MAVEN_PARTS[name]?.split(' ');
    const kept = parts?.flatMap((part) => {
      const found = childrenOf(nodes, part);
      // The lists of two files become one.
      return (name === 'settings' ? [found.flat()] : found).map((children) => keep(part, children));
    });
    const text = kept?.join('') ?? withoutCredentials(DomUtils.textContent(nodes).trim()).replaceAll('&', '&amp;');
    return text && `<${name}>${text}</${name}>`;
  };
  const documents = texts.flatMap((text = '') => parseDocument(text, { xmlMode: true }).children);
  return keep('settings', childrenOf(documents, 'settings').flat());
}

type XmlNode = ReturnType<typeof parseDocument>['children'][number];

const childrenOf = (nodes: XmlNode[], name: string): XmlNode[][] =>
  DomUtils.getElementsByTagName(name, nodes, false).map(({ children }) => children);
