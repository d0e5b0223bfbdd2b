import { createHash } from 'node:crypto';
import { rootCertificates } from 'node:tls';
import type { HostMachine } from '../local/host';
import { chooseRegistries } from '../local/registries';

/** A link to the command's own folder of certificates. So none is left in $HOME, and Java's options need no quotes. */
export const TRUST = '/tmp/.sandbox-trust';

const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem'];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
const BUNDLE_VARIABLES = [
  ...['SSL_CERT_FILE', 'NIX_SSL_CERT_FILE', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO', 'NODE_EXTRA_CA_CERTS'],
  ...['npm_config_cafile', 'REQUESTS_CA_BUNDLE', 'PIP_CERT', 'CARGO_HTTP_CAINFO'],
];

export const TRUST_VARIABLES = Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, `${TRUST}/bundle.pem`]));
export const TRUST_JAVA_OPTION = `-Djavax.net.ssl.trustStore=${TRUST}/bundle.jks`;

/** What the machine trusts: the system's authorities, and those that the tools' settings name. */
export function machineCertificates(host: HostMachine): string[] {
  const texts = [...SYSTEM_BUNDLES, ...chooseRegistries(host).paths].map((path) => host.disk.text(path) ?? '');
  const found = [...rootCertificates, ...texts].flatMap((text) => text.match(CERTIFICATE) ?? []);
  return [...new Map(found.map((pem) => [pem.replace(/\s/g, ''), pem])).values()];
}

export const trustFiles = (certificates: readonly string[]): Record<string, string | Buffer> => ({
  'bundle.pem': `${certificates.join('\n')}\n`,
  'bundle.jks': javaKeyStore(certificates),
});

/** Java reads no PEM. This is the one format that every version opens with no password. */
function javaKeyStore(certificates: readonly string[]): Buffer {
  const number = (value: number, bytes: number): Buffer =>
    Buffer.from(value.toString(16).padStart(bytes * 2, '0'), 'hex');
  const text = (value: string): Buffer[] => [number(value.length, 2), Buffer.from(value)];
  const entries = certificates.flatMap((pem, index) => {
    const der = Buffer.from(pem.replace(/-----[^-]+-----/g, ''), 'base64');
    return [number(2, 4), ...text(`${index}`), number(0, 8), ...text('X.509'), number(der.length, 4), der];
  });
  const body = Buffer.concat([number(0xfeedfeed, 4), number(2, 4), number(certificates.length, 4), ...entries]);
  // The format's checksum, under Java's usual password, for a build that passes that.
  const password = Buffer.from('changeit', 'utf16le').swap16();
  return Buffer.concat([body, createHash('sha1').update(password).update('Mighty Aphrodite').update(body).digest()]);
}
