import { oneLine } from '@zombie/contracts';
import { FREE_FORM, ONLY, type Dialect } from './dialects';

/** The gateway does not send the request. The message names the cause. */
export class Unpriced extends Error {}

/** What a part of a request costs beyond its bytes. */
export interface Traits {
  /** Its pictures and PDFs are not read as text. */
  mediaBytes: number;
  pictures: number;
  /** Nothing in a PDF's size bounds its tokens. */
  hasPdf: boolean;
  asksForAnHour: boolean;
  /** It brings tools into the prompt that were sent before, and not counted. */
  loadsTools: boolean;
  offersTools: boolean;
}

const MAX_DEPTH = 100;
const LOADS_TOOLS = ['tool_reference', 'tool_addition', 'tool_search_output'];
const NO_CHARGE = 'If it costs nothing, list it under agent.no_charge in the profile.';

export const named = (value: unknown): string => oneLine(JSON.stringify(value) ?? '', 80);

export const unpriced = (what: string): Unpriced =>
  new Unpriced(`The request has ${what}, which the gateway cannot price. ${NO_CHARGE}`);

type Node = Record<string, unknown>;

function note(node: Node, traits: Traits): void {
  const { type, data, media_type, image_url } = node;
  const url = type === 'input_image' ? String(image_url) : undefined;
  if (url && !url.startsWith('data:')) throw new Unpriced('The request has a picture by its URL. Send its bytes.');
  if (type === 'tool_search' && node.execution !== 'client') throw unpriced('a "tool_search" at the provider');
  if (url ?? type === 'base64') {
    traits.mediaBytes += (url ?? String(data)).length;
    if (url ?? String(media_type).startsWith('image/')) traits.pictures++;
    else traits.hasPdf = true;
  }
  traits.asksForAnHour ||= node.ttl === '1h';
  traits.loadsTools ||= LOADS_TOOLS.includes(type as string);
  traits.offersTools ||= Array.isArray(node.tools) && node.tools.length > 0;
}

/** Throws `Unpriced` for anything in `value` that the lists lack. `noCharge` are the profile's additions to them. */
export function vet(value: unknown, { types }: Dialect, noCharge: readonly string[]): Traits {
  const traits = {
    mediaBytes: 0,
    pictures: 0,
    hasPdf: false,
    asksForAnHour: false,
    loadsTools: false,
    offersTools: false,
  };
  const visit = (node: unknown, depth: number, isFree: boolean): void => {
    if (typeof node !== 'object' || node === null) return;
    if (depth > MAX_DEPTH) throw new Unpriced(`The request is nested more than ${MAX_DEPTH} levels deep.`);
    for (const [key, inner] of Object.entries(node)) {
      const allowed = isFree || inner === null ? undefined : key === 'type' ? types : ONLY.get(key);
      if (allowed && !allowed.includes(inner) && !noCharge.includes(inner as string)) {
        throw unpriced(`the ${key} ${named(inner)}`);
      }
      visit(inner, depth + 1, isFree || FREE_FORM.has(key));
    }
    if (!isFree) note(node as Node, traits);
  };
  visit(value, 0, false);
  return traits;
}
