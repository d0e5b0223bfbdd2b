import { CONSOLE_PATH, type NotifyTopic } from '@zombie/contracts';
import type { Notification } from './notification';

export interface NotificationText {
  /** The event's name, for programs. */
  type: string;
  /** In the runtime's own words only. */
  summary: string;
  commands: string[];
  /** Of the console's page. */
  path: string;
}

const TYPES: Record<NotifyTopic, string> = {
  approval: 'approval.requested',
  escalation: 'run.escalated',
  breach: 'budget.breached',
  failure: 'run.failed',
  completion: 'run.completed',
};

function endingOf({ topic }: Notification, run: NonNullable<Notification['run']>): [string, ...string[]] {
  const [status, resume] = [`run status ${run.id}`, `run resume ${run.id}`];
  if (run.status === 'NEEDS_REVIEW')
    return ['has work that needs review', status, `run diff ${run.id}`, `run accept ${run.id}`];
  if (run.status === 'NEEDS_INPUT') return ['is blocked, and needs an answer', status, `${resume} --message TEXT`];
  if (topic === 'completion') return ['completed a run', status];
  if (topic === 'breach') return ['ran out of budget', status, resume];
  if (topic === 'escalation') return ['needs a person: its context filled too often', status, resume];
  return [`failed a run (${run.failure_label})`, status, `replay ${run.id}`];
}

export function wordingOf(notification: Notification): NotificationText {
  const { zombie, topic, run, approval, set_aside, outage, cap, target } = notification;
  if (cap) {
    return {
      type: 'budget.warning',
      summary: cap.message,
      commands: ['zombiectl spend'],
      path: `${CONSOLE_PATH}/spend`,
    };
  }
  if (outage) {
    const need = outage.trouble === 'account' ? "needs a person: the provider's account" : 'waits: the provider';
    return {
      type: 'provider.unavailable',
      summary: `${zombie} ${need} is in trouble. Its runs are kept, and go on once the model answers.`,
      commands: ['zombiectl doctor', `zombiectl run status ${outage.run_id}`],
      path: `${CONSOLE_PATH}/runs/${outage.run_id}`,
    };
  }
  if (set_aside) {
    return {
      type: 'run.set_aside',
      summary: `${zombie} needs a person: a message of ${set_aside.run_id} was set aside, so it may stand still.`,
      commands: ['show', 'retry', 'drop'].map((verb) => `zombiectl set-aside ${verb} ${set_aside.id}`),
      path: `${CONSOLE_PATH}/runs/${set_aside.run_id}`,
    };
  }
  if (!run) {
    const summary = `${zombie} can reach this webhook. This is a test. It will tell of: ${target.on.join(', ')}.`;
    return { type: 'test', summary, commands: [], path: '/' };
  }
  const [what, ...commands] = approval
    ? [
        `waits for approval to call ${approval.tool}`,
        ...['show', 'approve', 'deny'].map((verb) => `approvals ${verb} ${approval.id}`),
      ]
    : endingOf(notification, run);
  return {
    type: TYPES[topic],
    summary: `${zombie} ${what}.`,
    commands: commands.map((command) => `zombiectl ${command}`),
    path: CONSOLE_PATH + (approval ? `/approvals/${approval.id}` : `/runs/${run.id}`),
  };
}
