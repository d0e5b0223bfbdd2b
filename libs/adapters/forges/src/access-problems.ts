import { z } from 'zod';
import { ForgeError, type ForgeApi } from './client';
import type { AccessProblem } from './forge';

const Repository = z.object({ archived: z.boolean(), permissions: z.object({ push: z.boolean() }).optional() });

export async function accessProblemsOf(api: ForgeApi): Promise<AccessProblem[]> {
  const name = `${api.repo.owner}/${api.repo.repo}`;
  const fatal = (problem: string): AccessProblem[] => [{ problem, isFatal: true }];
  try {
    const { archived, permissions } = await api.ask('GET', '', Repository);
    if (archived) return fatal(`${name} is archived. Unarchive it in its settings.`);
    return permissions?.push === false
      ? fatal(`The token's account may not push to ${name}. Give it write access.`)
      : [];
  } catch (error) {
    if (!(error instanceof ForgeError) || error.retryMs !== undefined) throw error;
    return fatal(`The token cannot read ${name}. ${error.message}`);
  }
}
