import { Injectable } from '@nestjs/common';
import { oneLine, RunId, type EntryOf, type ThreadHead } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { ForgeError, isRateLimit, type FailedCheck, type Pull } from '@zombie/forges';
import { ThreadMessages } from '@zombie/orders';
import { cutMark, deliveredBy, excerpt, fenced, isVerdict, titleOf, type RunState } from '@zombie/run';
import { Threads } from '@zombie/threads';
import { runOfBranch } from '@zombie/webhooks';
import type { WatchedRepo } from './watched-repo';

const LOGS = { count: 5, bytes: 24 * 1024 };
/** A check may wait for a person for ever, and must not keep the failures of the others from the agent. */
const PENDING_MS = 5 * 60_000;

const MAX_MERGES = 5;

type Raised = Pick<EntryOf<'message'>, 'cause' | 'text' | 'task'>;

export interface OwnPull {
  run: string;
  head: ThreadHead;
}

/** `unsure`: the forge has yet to work out whether it merges. */
export type Standing = 'open' | 'unsure' | 'gone';

/** Its push failed, and the branch has a commit that the run has not seen. */
const wasOvertaken = ({ lifecycle, delivery }: RunState, { commit }: Pull): boolean =>
  lifecycle.ending?.failure_label === 'delivery_failed' &&
  Boolean(delivery.push?.problem) &&
  ![delivery.head?.commit, delivery.commit?.commit].includes(commit);

/** Looks after the pull requests that a zombie has opened. */
@Injectable()
export class OwnPulls {
  constructor(
    private readonly events: EventStore,
    private readonly threads: Threads,
    private readonly messages: ThreadMessages,
  ) {}

  /** The run that delivered this branch, and its thread. A run that began outside one gets the pull request's. */
  async ownerOf(repo: WatchedRepo, pull: Pull): Promise<OwnPull | undefined> {
    const run = RunId.safeParse(runOfBranch(pull.branch)).data;
    const state = run && !pull.isFromFork ? (await this.events.load(run))?.state : undefined;
    const branch = state && (deliveredBy(state) ?? state.delivery.commit)?.branch;
    if (!run || !state || !repo.owns(state) || branch !== pull.branch) return undefined;
    const item = { ...pull, isPull: true, title: titleOf(state.request) };
    return { run, head: { ...repo.headOf(item), ...state.request.trigger?.thread } };
  }

  /** Brings a conflict, red CI or a lost race to push to the agent, once for each, while nothing else is under way. */
  async tend(repo: WatchedRepo, number: number): Promise<Standing> {
    const pull = await repo.forge.pull(number);
    const own = pull.state === 'open' ? await this.ownerOf(repo, pull) : undefined;
    if (!own) return 'gone';
    const thread = await this.threads.begin(own.head, own.run);
    const state = (await this.events.load(own.run))?.state;
    const ending = state?.lifecycle.ending ?? null;
    const isOvertaken = state !== undefined && wasOvertaken(state, pull);
    const isIdle =
      ((await this.threads.last(thread))?.position ?? 0) <= thread.taken && (isVerdict(ending) || isOvertaken);
    if (!isIdle || thread.is_closed || thread.run !== own.run) return 'open';

    const place = repo.placeOf({ number, isPull: true });
    /** Each wakes the agent once, and only so often before a person has to write again. */
    const raise = async (identity: string, spent: string | false, said: () => Promise<Raised>): Promise<void> => {
      if (await this.threads.has(thread, identity)) return;
      if (!spent) {
        await this.messages.add(repo.zombie, own.head, identity, {
          place,
          actor: 'runtime',
          base: pull.base,
          ...(await said()),
        });
      } else if (!(await this.threads.has(thread, `${spent} ${pull.commit}`))) {
        await this.threads.add(thread, `${spent} ${pull.commit}`, {
          kind: 'note',
          place,
          text: `${spent} Reply here to go on.`,
        });
      }
    };
    const merged = thread.merges >= MAX_MERGES;
    if (isOvertaken) {
      const text =
        'Someone pushed to your branch while you worked. Your work is now on top of theirs. Check it, and finish again.';
      await raise(`push ${pull.commit}`, merged && 'Others keep pushing to this branch first.', () =>
        Promise.resolve({ cause: 'push', text }),
      );
      return 'open';
    }
    if (pull.conflicts) {
      const text = `Your pull request conflicts with ${oneLine(pull.base, 200)}, which is now merged in. Resolve the conflicts, and keep what both sides meant.`;
      const spent = merged && `This conflicts with its base again, after ${MAX_MERGES} merges.`;
      await raise(`conflict ${pull.commit} ${pull.baseCommit}`, spent, () =>
        Promise.resolve({ cause: 'conflict', text }),
      );
      return 'open';
    }
    const { ci_repairs } = repo.trigger;
    const { failed, isPending } =
      ci_repairs > 0 ? await repo.forge.checks(pull.commit) : { failed: [], isPending: false };
    if (failed.length > 0 && (!isPending || Date.now() - Date.parse(ending?.at ?? '') > PENDING_MS)) {
      const repairs = ci_repairs === 1 ? 'one repair is' : `${ci_repairs} repairs are`;
      const spent = thread.repairs >= ci_repairs && `CI is still red, and its ${repairs} used up.`;
      await raise(`ci ${pull.commit}`, spent, () => this.failureOf(repo, pull, failed));
    }
    return pull.conflicts === undefined ? 'unsure' : 'open';
  }

  /** Whoever can run code in CI writes its log, so that is outside data. */
  private async failureOf({ mask }: WatchedRepo, pull: Pull, failed: FailedCheck[]): Promise<Raised> {
    const shown = failed.slice(0, LOGS.count);
    const logs: string[] = [];
    for (const check of shown) {
      // A firewall may keep the logs' storage out of reach for good.
      const log = await check
        .log()
        .catch(() => check.log())
        .catch((error: unknown) => {
          if (!(error instanceof ForgeError) || isRateLimit(error)) throw error;
          return `Its log could not be read. ${error.message}`;
        });
      logs.push(
        fenced(
          `${oneLine(`${check.name} ${check.url ?? ''}`, 500)}\n\n${excerpt(mask(log), LOGS.bytes / shown.length, cutMark)}`,
        ),
      );
    }
    const failure = `CI failed on ${pull.commit.slice(0, 10)}`;
    const task =
      `${failure}, the head of your pull request. Mend the cause. If your change is not the cause, change nothing and ` +
      `say what is. ${failed.length > shown.length ? `These are ${shown.length} of ${failed.length} failures` : 'This failed'}:`;
    const text = `${failure}: ${oneLine(failed.map(({ name }) => name).join(', '), 500)}`;
    return { cause: 'ci', text, task: [task, ...logs].join('\n') };
  }
}
