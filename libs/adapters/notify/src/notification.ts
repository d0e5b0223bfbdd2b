import { createHash, randomUUID } from 'node:crypto';
import {
  CapWarning,
  escapeInvisibles,
  NotifyTarget,
  NotifyTopic,
  oneLine,
  Outage,
  plainText,
  RunId,
  RunStatus,
  ZombieName,
  type Approval,
  type Profile,
  type RunRecord,
  type SetAsideNotice,
} from '@zombie/contracts';
import { failureKindOf } from '@zombie/log';
import { toRecord } from '@zombie/record';
import { cutMark, excerpt, type RunState } from '@zombie/run';
import { z } from 'zod';

const TEXT_BYTES = 1500;

const Run = z.object({
  id: RunId,
  title: z.string(),
  status: RunStatus,
  failure_label: z.string().nullable(),
  /** Why it failed or needs review, or else the agent's last words. */
  message: z.string().nullable(),
  cost_dollars: z.number(),
  branch: z.string().nullable(),
  pull_request: z.string().nullable(),
});

const Asked = z.object({ id: z.string(), tool: z.string(), input_excerpt: z.string(), expires_at: z.iso.datetime() });

const Stuck = z.object({ id: z.string(), run_id: z.string(), cause: z.string(), error: z.string() });

/** One message to one webhook. It holds no URL. With no `run`, `set_aside`, `outage` or `cap`, it is a test. */
export const Notification = z.object({
  id: z.string(),
  at: z.iso.datetime(),
  zombie: ZombieName,
  target: NotifyTarget,
  topic: NotifyTopic,
  run: Run.optional(),
  approval: Asked.optional(),
  set_aside: Stuck.optional(),
  outage: Outage.extend({ model: z.string(), run_id: RunId }).optional(),
  cap: CapWarning.optional(),
});
export type Notification = z.infer<typeof Notification>;

const idOf = (...parts: unknown[]): string =>
  `msg_${createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32)}`;

/** The closest first. Whoever asks for failures hears of every run that fails. */
function topicsOf({ status, failure_label }: RunRecord): NotifyTopic[] {
  if (status === 'COMPLETED') return ['completion'];
  if (status === 'NEEDS_REVIEW') return ['escalation', 'completion'];
  if (status === 'NEEDS_INPUT') return ['escalation', 'completion', 'failure'];
  if (status !== 'FAILED') return [];
  const topic = failureKindOf(failure_label)?.topic;
  return topic ? [topic, 'failure'] : ['failure'];
}

const short = (text: string): string => excerpt(text, TEXT_BYTES, cutMark);

const askedIn = ({ id, tool, input, expires_at }: Approval): Notification['approval'] => ({
  ...{ id, tool, expires_at },
  input_excerpt: short(escapeInvisibles(JSON.stringify(input))),
});

/** For a run that has just ended or been parked. The same state gives the same ids. */
export function notificationsOf(state: RunState, record = toRecord(state)): Notification[] {
  const { profile, agent } = state.request;
  const approval = state.lifecycle.ending ? null : state.calls.approval;
  const at = state.lifecycle.ending?.at ?? approval?.requested_at;
  // Whoever runs a check is looking at it.
  if (!profile.notify || !agent || !at) return [];
  const topics: NotifyTopic[] = approval ? ['approval'] : topicsOf(record);
  const [topic] = topics;
  if (!topic) return [];
  const why = record.status === 'NEEDS_INPUT' ? null : record.failure_message;
  const message = approval ? approval.explanation : (why ?? record.result);
  const run = Run.parse({
    ...record,
    title: oneLine(record.title, 200),
    message: message ? short(plainText(message)) : null,
  });
  return profile.notify
    .filter(({ on }) => topics.some((each) => on.includes(each)))
    .map((target) => ({
      id: idOf(run.id, approval?.id ?? record.resumes, target.credential),
      ...{ at, zombie: profile.name, target, topic, run },
      ...(approval && { approval: askedIn(approval) }),
    }));
}

/** For a run's message that no worker could handle. It has nothing from the run's log, which may be the cause. */
export function notificationsOfSetAside({ name, notify = [] }: Profile, notice: SetAsideNotice): Notification[] {
  const { id, at, run, cause, error } = notice.set_aside;
  return notify
    .filter(({ on }) => on.includes('failure'))
    .map((target) => ({
      id: idOf(run, id, target.credential),
      ...{ at, zombie: name, target, topic: 'failure' },
      set_aside: { id, run_id: run, cause, error: plainText(error) },
    }));
}

/** For a run that waits for its provider. All runs give the same ids in one `spell`, unless it comes to need a person. */
export function notificationsOfOutage(state: RunState, spell: string): Notification[] {
  const [{ run, profile }, { outage }, { model }] = [state.request, state.lifecycle, state.transcript];
  if (!outage || !model) return [];
  const { trouble, message, since } = outage;
  return (profile.notify ?? [])
    .filter(({ on }) => on.includes('escalation') || on.includes('failure'))
    .map((target) => ({
      id: idOf(spell, trouble === 'account', target.credential),
      ...{ at: since, zombie: profile.name, target, topic: 'escalation' },
      outage: { trouble, message: plainText(message), since, model: model.id, run_id: run },
    }));
}

/** For one of the installation's caps. Each webhook has one id for it in a UTC day or month, whoever lists the webhook. */
export function notificationsOfCap(profiles: readonly Profile[], cap: CapWarning, now: Date): Notification[] {
  const at = now.toISOString();
  const period = at.slice(0, cap.cap === 'daily' ? 10 : 7);
  return profiles.flatMap(({ name, notify = [] }) =>
    notify
      .filter(({ on }) => on.includes('breach'))
      .map((target) => ({
        id: idOf(period, cap.cap_dollars, target.credential),
        ...{ at, zombie: name, target, topic: 'breach' as const, cap },
      })),
  );
}

export const runIdIn = ({ run, set_aside, outage }: Notification): string | undefined =>
  run?.id ?? (set_aside ?? outage)?.run_id;

export const testNotification = (zombie: string, target: NotifyTarget, now: Date): Notification => ({
  id: idOf(randomUUID()),
  ...{ at: now.toISOString(), zombie, target, topic: 'completion' },
});
