import { Body, Controller, Param } from '@nestjs/common';
import {
  BadInput,
  Conflict,
  CredentialList,
  CredentialName,
  CredentialSummary,
  NewCredential,
  readCredentialFields,
} from '@zombie/contracts';
import { summaryOf, Vault, withCredential, withoutCredential } from '@zombie/vault';
import { z } from 'zod';
import { valid } from '../http/problems';
import { Route } from '../http/route';

const credentialName = valid(CredentialName);
const Envelope = NewCredential.extend({ fields: z.unknown().optional() });

/** Zod's own messages name keys, and a key may be a secret in the wrong place. */
function readBody(body: unknown): NewCredential {
  const input = Envelope.safeParse(body).data;
  if (!input) throw new BadInput('Send JSON of the form {"fields": {...}, "host": "...", "force": false}.');
  return { ...input, fields: input.fields === undefined ? undefined : readCredentialFields(input.fields) };
}

/** Write-only: no route returns a value. */
@Controller()
export class CredentialsController {
  constructor(private readonly vault: Vault) {}

  @Route({
    method: 'GET',
    path: '/v1/credentials',
    access: 'read',
    summary: 'List credentials, with their hosts and the names of their fields',
    response: CredentialList,
  })
  async list(): Promise<z.infer<typeof CredentialList>> {
    return { items: (await this.vault.read()).credentials.map(summaryOf) };
  }

  @Route({
    method: 'PUT',
    path: '/v1/credentials/:name',
    access: 'admin',
    summary: 'Add or replace a credential, or give a host to one that has none',
    body: NewCredential,
    response: CredentialSummary,
  })
  async add(@Param('name', credentialName) name: string, @Body() body: unknown): Promise<CredentialSummary> {
    const input = readBody(body);
    const all = await this.vault.change((credentials) => withCredential(credentials, name, input, new Date()));
    return CredentialSummary.parse(all.filter((each) => each.name === name).map(summaryOf)[0]);
  }

  @Route({
    method: 'DELETE',
    path: '/v1/credentials/:name',
    access: 'admin',
    summary: 'Delete a credential',
    status: 204,
  })
  async delete(@Param('name', credentialName) name: string): Promise<void> {
    await this.vault.change((credentials) => withoutCredential(credentials, name));
  }

  @Route({
    method: 'DELETE',
    path: '/v1/vault',
    access: 'admin',
    summary: 'Empty a vault whose key is lost',
    status: 204,
  })
  async reset(): Promise<void> {
    if (await this.vault.discardIfLocked()) return;
    throw new Conflict('The key opens the vault, so it was left as it is. Use "zombiectl credential delete".');
  }
}
