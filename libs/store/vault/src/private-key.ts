import { createPrivateKey } from 'node:crypto';

/** An RSA key as PEM, from the text of its file: also with its line breaks escaped or lost, or all of it in base64. */
export function privateKeyIn(pasted: string): string | undefined {
  const decoded = Buffer.from(pasted, 'base64').toString();
  const text = decoded.includes('PRIVATE KEY') ? decoded : pasted;
  const key = Buffer.from(text.replace(/-+(BEGIN|END)[A-Z\s]+-+|\\+[rn]|[\s"']/g, ''), 'base64');
  for (const type of ['pkcs1', 'pkcs8'] as const) {
    try {
      const parsed = createPrivateKey({ key, format: 'der', type });
      if (parsed.asymmetricKeyType === 'rsa') return parsed.export({ format: 'pem', type: 'pkcs8' }).toString();
    } catch {
      // It is of the other type, or no key.
    }
  }
  return undefined;
}
