import { findRepo } from '@zombie/checkout';
import { BadInput, messageOf, type RunRecord } from '@zombie/contracts';
import { deliverBranch, deliverOwed } from '@zombie/hosting/client/local-repo';
import type { Settings } from '@zombie/hosting/settings';
import { failureKindOf, type RunEvent } from '@zombie/log';
import { EXIT, note, progress } from '@zombie/terminal';
import type { Api } from '../client/api';
import { DelayNotices } from '../client/delay-notices';
import { printRecord } from '../display/record';
import { Timeline } from '../display/timeline';
import { withBaseAsItIs } from './base-moved';
import type { CommonOptions } from './common';

export function exitCodeOf(record: RunRecord): number {
  if (record.status === 'COMPLETED') return EXIT.success;
  if (record.status === 'NEEDS_REVIEW') return EXIT.needsReview;
  if (record.status === 'NEEDS_INPUT') return EXIT.needsInput;
  return failureKindOf(record.failure_label)?.isBadInput ? EXIT.badInput : EXIT.failure;
}

export interface FollowResult {
  record: RunRecord;
  /** Why the branch that the record names is not in the local repo. */
  undelivered?: string;
}

/** Creates an ended run's branch in its local repo, or in `repo` if the user named another clone. */
export async function collect(
  settings: Settings,
  api: Api,
  record: RunRecord,
  repo?: string,
  seen?: RunEvent[],
): Promise<FollowResult> {
  if (record.repo?.kind !== 'local') return { record };
  try {
    const path = repo ?? record.repo.location;
    await deliverBranch(settings, api, record, record.branch ? await findRepo(path) : path, seen);
    return { record: await withBaseAsItIs(record, path) };
  } catch (error) {
    return { record, undelivered: messageOf(error) };
  }
}

/** Shows a run live until it ends. */
export async function follow(
  settings: Settings,
  api: Api,
  run: string,
  repo?: string,
  timeline = new Timeline('live'),
): Promise<FollowResult> {
  const holdUps = new DelayNotices(api, run);
  const seen: RunEvent[] = [];
  const record = await api
    .follow(run, (event) => {
      progress(timeline.tell(event));
      holdUps.saw(event);
      seen.push(event);
    })
    .finally(() => holdUps.stop())
    .then(() => api.record(run))
    .catch((cause: unknown) => {
      if (cause instanceof BadInput) throw cause;
      throw new Error(`${messageOf(cause)}\nThe run is kept: "zombiectl run wait ${run}" follows it again.`, { cause });
    });
  const outcome = await collect(settings, api, record, repo, seen);
  // While it hosted, this command may have finished runs whose own commands are gone.
  if (api.link.isHost) await deliverOwed(settings, api, { except: run });
  note('');
  return outcome;
}

export function report({ record, undelivered }: FollowResult, options: CommonOptions): number {
  printRecord(record, options);
  if (options.json && record.failure_message) note(record.failure_message);
  if (undelivered === undefined) return exitCodeOf(record);
  const retry = `The work is kept: "zombiectl run wait ${record.id} --repo DIR" tries again.`;
  progress([{ text: `The branch does not have the run's commit. ${undelivered}\n${retry}`, tone: 'bad' }]);
  return EXIT.failure;
}
