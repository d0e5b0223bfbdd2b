import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { privateKeyIn } from './private-key';

const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const pem = privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();
const clean = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();

test.each([
  ['as GitHub gives it', pem],
  ['as PKCS #8', clean],
  ['from Windows', `\ufeff${pem.replaceAll('\n', '\r\n')}`],
  ['from a .env file', JSON.stringify(pem)],
  ['on one line', pem.replaceAll('\n', ' ')],
  ['without its first and last lines', pem.split('\n').slice(1, -2).join('')],
  ['in base64', btoa(pem)],
])('a key is read %s', (_, pasted) => expect(privateKeyIn(pasted)).toBe(clean));

test.each([
  ['a path', './app.private-key.pem'],
  ['half a key', pem.slice(0, 800)],
  ['a public key', publicKey.export({ type: 'spki', format: 'pem' }).toString()],
])('%s is no key', (_, pasted) => expect(privateKeyIn(pasted)).toBeUndefined());
