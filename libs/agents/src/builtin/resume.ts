import { toNanos, worstCase } from '@zombie/budget';
import type { EventData } from '@zombie/log';
import {
  continuedStage,
  currentStages,
  cutMark,
  excerpt,
  fenced,
  fitSections,
  mergeNote,
  modelOf,
  openingRoom,
  windowOf,
  type RunState,
  type Section,
} from '@zombie/run';

type StageStart = EventData<'stage_started'>;

const UNANSWERED = {
  unknown:
    'The outcome is unknown: the run ended while this call was under way, and it may have been carried out. ' +
    'Check before you repeat it.',
  not_sent: 'Not run: the run ended first.',
};

/** What a stage is told of the resume that led to it. `message` says where the message is, if there is one. */
export function resumeNote(state: RunState, message: string): string {
  const { lifecycle, delivery } = state;
  const { resumed } = lifecycle;
  if (!resumed) return '';
  const how = resumed.after.failure_label ?? resumed.after.status;
  return [
    `The run had ended (${how}), and ${resumed.actor} resumed it.${resumed.message ? ` ${message}` : ''}`,
    how === 'delivery_failed' &&
      `Your last work had passed its gates, and could not be delivered:\n${fenced(excerpt(resumed.after.message ?? '', 600, cutMark))}`,
    delivery.delivered &&
      `Your earlier work is on the branch ${delivery.delivered.branch}. /repo has that branch's current files, with any ` +
        `changes by others. What you change now becomes one more commit, with a title of its own.`,
    delivery.overridden.length > 0 &&
      `Others changed these files too, so your last edits to them are gone: ${delivery.overridden.join(', ')}`,
    mergeNote(state),
  ]
    .filter(Boolean)
    .join('\n');
}

/** The conversation has the rest of an opening already. Messages follow as notices, as they do in any turn. */
function newsIn(state: RunState, sections: readonly Section[]): Section[] {
  const { status, failure_label } = state.lifecycle.resumed?.after ?? {};
  const wanted = [
    'surroundings',
    state.update.latest && 'gates',
    state.update.latest?.hasNewRules && 'AGENTS.md',
    failure_label === 'gate_exhausted' && 'gate-failure',
    status === 'NEEDS_REVIEW' && 'review',
  ];
  return [
    { id: 'resume', heading: '[Runtime: this run was resumed.]', text: resumeNote(state, 'Their message follows.') },
    ...sections.filter(({ id }) => wanted.includes(id)),
  ];
}

/** Its cache has probably expired, and to read it again must leave money for the work. */
function isAffordable(state: RunState, tokens: number): boolean {
  const { run_dollars, daily_dollars } = state.request.profile.budget;
  const left = run_dollars === undefined ? Infinity : toNanos(run_dollars) - state.money.costNanos;
  return worstCase(modelOf(state), tokens, 0) <= Math.min(left, toNanos(daily_dollars)) / 2;
}

/** The start of a resumed run's first stage, if that can go on with the last conversation. The prompt is unchanged. */
export function continuingStart(
  state: RunState,
  start: Omit<StageStart, 'opening'>,
  sections: readonly Section[],
): StageStart | undefined {
  const { left, closedStages } = state.conversation;
  if (!left || currentStages(state).length > 0 || left.model !== state.request.agent?.model.id) return undefined;
  const results = (closedStages.at(-1)?.abandoned ?? []).map(({ call_id, outcome }) => ({
    call_id,
    text: UNANSWERED[outcome],
  }));
  const window = windowOf(state);
  const opening = fitSections(newsIn(state, sections), openingRoom(window, start.fixed_tokens));
  const continuing = { ...start, opening, continues: { results } };
  const { inputBound } = continuedStage(left.stage, continuing);
  const fits = inputBound < Math.min(window.threshold, window.cap - 2 * window.minOutput);
  return fits && isAffordable(state, inputBound) ? continuing : undefined;
}
