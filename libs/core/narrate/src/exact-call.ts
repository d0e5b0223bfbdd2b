import { escapeInvisibles, type Approval } from '@zombie/contracts';

/** Never cut. It is JSON, so that no two calls look alike, and a text goes on in a new line after each `\n`. */
export function exactCall({ tool, input }: Pick<Approval, 'tool' | 'input'>): string {
  const broken = (line: string): string => {
    const margin = ' '.repeat(line.search(/\S/) + 2);
    return escapeInvisibles(line).replace(/\\./g, (escape) => (escape === '\\n' ? `\\n\n${margin}| ` : escape));
  };
  return `${tool} ${JSON.stringify(input, null, 2).split('\n').map(broken).join('\n')}`;
}
