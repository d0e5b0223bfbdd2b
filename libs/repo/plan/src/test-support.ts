import { Plan, RepoFlags, type Refusal, type RepoSettings } from '@zombie/contracts';
import { planRepo } from './plan-repo';

export type Files = Record<string, string>;
type Input = [files: Files, flags?: Partial<RepoFlags>, profile?: Partial<RepoSettings>];

export const attempt = (...[files, flags = {}, profile = {}]: Input): ReturnType<typeof planRepo> =>
  planRepo({
    flags: RepoFlags.parse(flags),
    profile: { env: {}, ...profile },
    repo: {
      files: Object.keys(files).map((path) => path.split('/', 1).join()),
      paths: Object.keys(files),
      read: (path) => Promise.resolve(files[path] === undefined ? undefined : Buffer.from(files[path])),
    },
  });

export async function planOf(...input: Input): Promise<Plan> {
  const result = await attempt(...input);
  if ('refusal' in result) throw new Error(result.refusal.message);
  return Plan.parse(result.plan);
}

export async function refusalOf(...input: Input): Promise<Refusal> {
  const result = await attempt(...input);
  if ('plan' in result) throw new Error('expected a refusal');
  return result.refusal;
}

export const commands = (plan: Plan): Record<string, string> =>
  Object.fromEntries(plan.gates.map(({ name, command }) => [name, command]));
