import type { Credential } from './vault';

/** Replaces each secret in a text with its placeholder. */
export type Mask = (text: string) => string;

export function maskFor(credentials: readonly Credential[]): Mask {
  const secrets = credentials.flatMap(({ name, fields }) =>
    Object.entries(fields).map(([field, value]) => ({ value, placeholder: `\${secrets.${name}.${field}}` })),
  );
  return (text) => secrets.reduce((masked, { value, placeholder }) => masked.split(value).join(placeholder), text);
}
