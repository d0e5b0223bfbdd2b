import { webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import { createSecureContext, type SecureContext } from 'node:tls';

/** Lets the proxy answer as a registry. Its key exists only in this process's memory, and only sandboxes trust it. */
export interface Authority {
  certificate: string;
  contextFor(name: string): Promise<SecureContext>;
}

const KEY = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 24 * 3600_000;

let own: Promise<Authority> | undefined;

export const authority = (): Promise<Authority> => (own ??= create());

async function create(): Promise<Authority> {
  // Most runs need no certificate, and the library is slow to load.
  await import('reflect-metadata');
  const x509 = await import('@peculiar/x509');
  const { subtle } = webcrypto;
  const [keys, serverKeys] = [
    await subtle.generateKey(KEY, false, ['sign', 'verify']),
    await subtle.generateKey(KEY, true, ['sign', 'verify']),
  ];
  const key = x509.PemConverter.encode(await subtle.exportKey('pkcs8', serverKeys.privateKey), 'PRIVATE KEY');
  const issuer = 'CN=Zombie Runtime sandbox';
  const common = {
    issuer,
    signingKey: keys.privateKey,
    signingAlgorithm: KEY,
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 3650 * DAY_MS),
  };
  // Python 3.13 insists on the key usage and both key identifiers.
  const root = await x509.X509CertificateGenerator.create({
    ...common,
    subject: issuer,
    publicKey: keys.publicKey,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  const issue = async (value: string): Promise<SecureContext> => {
    const certificate = await x509.X509CertificateGenerator.create({
      ...common,
      subject: 'CN=Package registry',
      publicKey: serverKeys.publicKey,
      extensions: [
        new x509.SubjectAlternativeNameExtension([{ type: isIP(value) ? 'ip' : 'dns', value }]),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey),
      ],
    });
    return createSecureContext({ key, cert: certificate.toString(), ca: [] });
  };
  const contexts = new Map<string, Promise<SecureContext>>();
  return {
    certificate: root.toString(),
    contextFor(name) {
      const context = contexts.get(name) ?? issue(name);
      contexts.set(name, context);
      return context;
    },
  };
}
