import { upstreamOf } from '@zombie/contracts';
import type { EventData } from '@zombie/log';
import type { RunState } from '../state';

/** Undefined for a remote's default branch, and for a local base that was no branch. */
export function baseRefOf({ request: { source }, update }: Pick<RunState, 'request' | 'update'>): string | undefined {
  return update.ref ?? (upstreamOf(source) ?? (source.kind === 'local' ? source : undefined))?.ref;
}

/** An update that asks for nothing more leaves the agent's last word standing. */
export const onlyUpdates = (before: RunState, { update, message }: EventData<'run_resumed'>): boolean =>
  update !== undefined && !message && before.update.hasFinished;

/** The stage that is about to open has nothing for the agent, unless verification finds something. */
export function needsNoTurn(state: RunState): boolean {
  const { lifecycle, conversation, inbox, update } = state;
  const isFirst = conversation.closedStages.length === conversation.stagesBefore;
  const hasNews = inbox.answeredSteers < inbox.steers.length || Boolean(update.latest?.conflicts.length);
  return isFirst && !hasNews && lifecycle.resumed !== null && onlyUpdates(state, lifecycle.resumed);
}
