import { isMapping } from '@zombie/bundle';
import { parse } from 'yaml';
import { dig, entriesOf, hasAny, skimData, strings, type RepoFiles } from '../repo-files';
import { isPortable, type Job } from './job';

const FILE = '.gitlab-ci.yml';
const STAGES = ['.pre', 'build', 'test', 'deploy', '.post'];

/** The jobs of the top file, in the order of their stages. Of `rules`, it heeds only what plainly rules a job out. */
export async function gitlabJobs(repo: RepoFiles): Promise<Job[]> {
  if (!hasAny(repo, FILE)) return [];
  const top = await skimData(repo, FILE, (text) => parse(text, { merge: true, logLevel: 'error' }));
  const whole = (job: unknown, depth = 0): object => ({
    ...strings([dig(job, 'extends')].flat())
      .slice(0, 5)
      .reduce((all, name) => (depth < 4 ? { ...all, ...whole(dig(top, name), depth + 1) } : all), {}),
    ...(isMapping(job) && job),
  });
  const stages = strings(dig(top, 'stages') ?? STAGES);
  const stageOf = (job: unknown): number => stages.indexOf(strings([dig(job, 'stage')])[0] ?? 'test');
  const jobs = entriesOf(top)
    .map(([name, job]) => ({ name, job: whole(job) }))
    .filter(({ name, job }) => !name.startsWith('.') && dig(job, 'script') !== undefined)
    .sort((a, b) => stageOf(a.job) - stageOf(b.job));
  return jobs.map(({ name, job }) => {
    const setting = (key: string): unknown => dig(job, key) ?? dig(top, 'default', key) ?? dig(top, key);
    const variables = [top, job].flatMap((level) => entriesOf(dig(level, 'variables')));
    const env = variables.flatMap(([key, value]): [string, string][] =>
      typeof value === 'string' ? [[key, value]] : [],
    );
    const lines = strings([setting('before_script'), dig(job, 'script')].flat(3));
    const isOptional = dig(job, 'allow_failure') === true || dig(job, 'when') === 'manual';
    return {
      file: FILE,
      name,
      after: jobs.filter((other) => stageOf(other.job) < stageOf(job)).map((other) => other.name),
      steps: [{ script: lines.join('\n'), folder: '', env: Object.fromEntries(env.filter(isPortable)) }],
      problem: dig(job, 'environment') ? 'it deploys' : isOptional ? 'it may fail in CI' : undefined,
      isFurnished: setting('services') !== undefined,
    };
  });
}
