import type { AccessCheck } from '@zombie/api';
import { BadInput, PlaceError, type DeclaredTrigger, type ForgeTrigger } from '@zombie/contracts';
import { forgeAt, type AccessProblem, type Forge, type ForgeKeys } from '@zombie/forges';
import { slackProblems } from '@zombie/slack';

const PATIENCE_MS = 30_000;
const AT_ONCE = 8;

const warning = (problem: string): AccessProblem => ({ problem, isFatal: false });

function forgeOf(url: string, keys: ForgeKeys, signal: AbortSignal): Forge {
  const forge = forgeAt(url, keys, signal);
  if (forge) return forge;
  throw new BadInput(
    `${url} is not served by ${keys.github.apiUrl}. For GitHub Enterprise, set GITHUB_API_URL where the runtime runs. ` +
      'For Gitea or Forgejo, change the type of the trigger.',
  );
}

async function forgeProblems({ repos }: ForgeTrigger, keys: ForgeKeys): Promise<AccessProblem[]> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const found: AccessProblem[] = [];
  let checked = 0;
  try {
    // The first repo stands for all in what the token itself may do, which takes seconds to try.
    while (checked < repos.length && !found.some(({ isFatal }) => isFatal)) {
      const some = repos.slice(checked, checked === 0 ? 1 : checked + AT_ONCE);
      const checks = some.map(async (url) => forgeOf(url, keys, signal).accessProblems(checked > 0));
      found.push(...(await Promise.all(checks)).flat());
      checked += some.length;
    }
  } catch (error) {
    if (error instanceof BadInput) return [{ problem: error.message, isFatal: true }];
    if (!signal.aborted && !(error instanceof PlaceError)) throw error;
    const why = signal.aborted ? `That took over ${PATIENCE_MS / 1000} seconds.` : (error as PlaceError).message;
    const rest = checked > 0 ? ` for ${repos.length - checked} of the repos` : '';
    return [...found, warning(`The token was not checked at ${new URL(repos[0]!).host}${rest}. ${why}`)];
  }
  return found;
}

/** Where a new token goes, once the forge has turned the present one down. */
function replacement({ profile, credentials }: ForgeKeys, problems: AccessProblem[]): AccessProblem[] {
  const used = credentials.find(({ name }) => name === profile.delivery?.credential);
  const isSaid = problems.some(({ problem }) => problem.includes('zombiectl credential'));
  if (!used || isSaid || !problems.some(({ isFatal }) => isFatal)) return [];
  const host = used.host ? ` --host ${used.host}` : '';
  return [
    warning(
      `To use another token, as {"token": "..."}: zombiectl credential add ${used.name}${host} --data=@- --force`,
    ),
  ];
}

/** Asks a zombie's forge and Slack what its tokens may do. It changes nothing there, and calls no model. */
export async function checkAccess(
  triggers: readonly DeclaredTrigger[],
  keys: ForgeKeys,
  mask: (text: string) => string,
): Promise<AccessCheck[]> {
  const checks = triggers.map(async (trigger): Promise<AccessCheck[]> => {
    if (trigger.type !== 'forge' && trigger.type !== 'slack') return [];
    const found = await (trigger.type === 'forge'
      ? forgeProblems(trigger, keys).then((problems) => [...problems, ...replacement(keys, problems)])
      : slackProblems(trigger, keys.credentials));
    const problems = [...new Set(found.map(({ problem }) => mask(problem)))];
    return [{ trigger: trigger.type, is_fatal: found.some(({ isFatal }) => isFatal), problems }];
  });
  return (await Promise.all(checks)).flat();
}
