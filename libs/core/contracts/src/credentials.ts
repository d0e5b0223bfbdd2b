import { z } from 'zod';
import { BadInput } from './errors';
import { byteLength } from './text';

export const credentialLimits = {
  fields: 32,
  valueBytes: 16 * 1024,
  /** What `credential add` reads. */
  dataBytes: 128 * 1024,
  /** All credentials as JSON. Sealed they are a third larger, and a NATS message stops at 1 MiB. */
  vaultBytes: 512 * 1024,
} as const;

const NAME = /^[\w-]{1,64}$/;
export const CredentialName = z.string().regex(NAME, 'a credential\'s name is 1 to 64 letters, digits, "-" or "_"');

export const NewCredential = z.strictObject({
  fields: z
    .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
    .optional()
    .describe('The secret values by name. Without them, `host` is given to a credential that has none yet.'),
  host: z.string().nullish().describe('The one host that it may be sent to.'),
  force: z.boolean().optional().describe('Replace a credential of this name.'),
});
export type NewCredential = z.infer<typeof NewCredential>;

/** All that can be learnt of a credential from outside. */
export const CredentialSummary = z.object({
  name: z.string().describe('Its name.'),
  host: z.string().nullable().describe('The one host that it may be sent to.'),
  fields: z.array(z.string()).describe('The names of its fields.'),
  unmasked: z.array(z.string()).describe('The fields that are too short or too ordinary to be masked.'),
  added_at: z.iso.datetime().describe('When it was stored.'),
});
export type CredentialSummary = z.infer<typeof CredentialSummary>;

// No message below quotes its input, not even a field's name: a secret may have been pasted anywhere.

const HOST = /^(https?:\/\/)?([\w-]+(\.[\w-]+)*|\[[\da-f:.]+\])(:\d+)?\/?$/i;

/** One spelling for each host, as in `network.allow`: bare for HTTPS, and with `http://` for plain HTTP. */
export function readCredentialHost(typed: string): string {
  const text = typed.trim();
  const url = text.includes('//') ? text : `https://${text}`;
  if (text.length <= 300 && HOST.test(text) && URL.canParse(url)) return new URL(url).origin.replace('https://', '');
  throw new BadInput('Give one host with no path or wildcard, such as api.github.com or http://127.0.0.1:9090.');
}

function readValue(value: unknown, field: string): string {
  if (typeof value === 'boolean' || Number.isSafeInteger(value)) return String(value);
  if (typeof value === 'number') throw new BadInput(`${field} is a number that JSON may round. Put it in quotes.`);
  if (typeof value !== 'string') throw new BadInput(`${field} is not text. Give each value as a JSON string.`);
  if (byteLength(value) > credentialLimits.valueBytes)
    throw new BadInput(`${field} is over the limit of ${credentialLimits.valueBytes / 1024} KiB.`);
  if (value.includes('\0') || !value.isWellFormed()) throw new BadInput(`${field} is not UTF-8 text.`);
  if (value.trim() === '') throw new BadInput(`${field} is empty. If it comes from a variable, check that it is set.`);
  // A value that was read from a file brings these along.
  return value.replace(/\r\n?/g, '\n').replace(/^[\uFEFF\n]+|(?<!\n)\n+$/g, '');
}

export function readCredentialFields(data: unknown): Record<string, string> {
  if (typeof data !== 'object' || data === null || Array.isArray(data))
    throw new BadInput('The data must be a JSON object of fields, such as {"api_token": "..."}.');
  const entries = Object.entries(data);
  if (entries.length > credentialLimits.fields)
    throw new BadInput(`A credential has at most ${credentialLimits.fields} fields. Split it in two.`);
  return Object.fromEntries(
    entries.map(([name, value], index) => {
      if (!NAME.test(name) || name === '__proto__')
        throw new BadInput(`The name of field ${index + 1} must be 1 to 64 letters, digits, "-" or "_".`);
      return [name, readValue(value, `The value of field ${index + 1}`)];
    }),
  );
}

/** What stands in a text in place of a secret. */
export const SECRET_MARKS = /\[masked [\w.-]{1,129}\]/g;
