import { describeWanted, valueAt, type Wanted, type WebhookTrigger } from '@zombie/contracts';
import { mentions } from './mentions';

/** Each piece takes its first place after the one before, so nothing is tried twice. */
export function fitsGlob(text: string, glob: string): boolean {
  const [first = '', ...middle] = glob.split('*');
  const last = middle.pop();
  if (last === undefined) return text === first;
  let from = first.length;
  for (const piece of middle) {
    const at = text.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && from + last.length <= text.length;
}

function fits(text: string, wanted: Wanted): boolean {
  if (typeof wanted === 'string') return text === wanted;
  const { contains, glob, mentions: name } = wanted;
  return (
    (contains === undefined || text.toLowerCase().includes(contains.toLowerCase())) &&
    (glob === undefined || fitsGlob(text, glob)) &&
    (name === undefined || mentions(text, name))
  );
}

const asTyped = (value: unknown): string | undefined =>
  typeof value === 'string' ? value : typeof value === 'object' && value !== null ? undefined : JSON.stringify(value);

/** Every path must hold one of its values. A list does if any of its items does. */
export function matchProblem(match: WebhookTrigger['match'], payload: unknown): string | undefined {
  for (const [path, wanted] of Object.entries(match)) {
    const value = valueAt(payload, path);
    const found = (Array.isArray(value) ? (value as unknown[]) : [value]).map(asTyped);
    if (found.some((text) => text !== undefined && wanted.some((each) => fits(text, each)))) continue;
    const actual = value === undefined ? 'the payload lacks it' : `it is ${asTyped(value) ?? 'a list or an object'}`;
    return `${path} must ${describeWanted(wanted)}, and ${actual}.`;
  }
  return undefined;
}
