import { picturesIn, textOf, type Picture } from '@zombie/contracts';
import type { EventData } from '@zombie/log';
import { isStuck } from '../calls/repeats';
import { openCall } from '../calls/state';
import { deliveredBy } from '../delivery/landed';
import { openRequest } from '../money/state';
import { afterTurn } from '../outside/ending';
import { isOutside } from '../outside/state';
import { present } from '../present';
import { stageAfterSwitch } from '../models/fallback';
import type { Slice } from '../slice';
import type { RunState } from '../state';
import { needsNoTurn, onlyUpdates } from '../update/order';
import { outcomeOf } from './finish';
import { namedAfter, touchedFolders } from './folders';
import { problemWithFailure, problemWithReply } from './model-problems';
import {
  afterFailure,
  afterRelayedReply,
  afterReply,
  continuedStage,
  inheritedStage,
  newStage,
  tokensFor,
  tokensForPictures,
} from './stage';
import { openStage, type Conversation, type Stage } from './state';

const stageOf = (conversation: Conversation): Stage => openStage({ conversation });

/** The text is now in the conversation. */
function told(
  own: Conversation,
  text: string,
  change: Partial<Stage>,
  pictures: readonly Picture[] = [],
): Partial<Conversation> {
  const stage = stageOf(own);
  return {
    stage: { ...stage, inputBound: stage.inputBound + tokensFor(text) + tokensForPictures(pictures), ...change },
  };
}

const toldOfFolders = (state: RunState): Partial<Conversation> => ({
  folders: { ...state.conversation.folders, told: touchedFolders(state) },
});

/** A conversation that is full, went in circles or was more than the model could take would only do so again. */
function leftBy({ conversation, calls, request }: RunState, { ended }: EventData<'stage_ended'>): Conversation['left'] {
  const stage = stageOf(conversation);
  const isFull = ended === 'context_full' || stage.overflowed || stage.demand !== 'none' || stage.summary !== null;
  if (isFull || stage.replies === 0 || conversation.problem || isStuck(calls.repeats)) return null;
  return { stage, model: present(request.agent, 'agent').model.id };
}

/** What the agent said of the work, and not its answer to a later question. */
function lastAccount(state: RunState): Partial<Conversation> {
  const about = outcomeOf(state) === 'done' ? state : (deliveredBy(state)?.evidence ?? state);
  return { finish: about.conversation.finish, answer: about.conversation.answer };
}

const reopened = { answered: false, plainReplies: 0 };

/** The agent had said that it was done, and verification gives it another turn. */
const handedBack = (own: Conversation, { text }: { text: string }): Partial<Conversation> => told(own, text, reopened);

const retried = (own: Conversation): Partial<Conversation> => ({ stage: { ...stageOf(own), retryAfter: null } });

function afterNotice({ reminded, counted }: Stage, reason: EventData<'notice_added'>['reason']): Partial<Stage> {
  switch (reason) {
    case 'store_snapshot':
      return { reminded: { ...reminded, snapshot: counted } };
    case 'consider_checkpoint':
      return { reminded: { ...reminded, checkpoint: counted } };
    case 'checkpoint_required':
      return { demand: 'asked' };
    case 'reply_unusable':
      return { unusable: null };
    case 'steer':
      return reopened;
    case 'finish_expected':
      return { answered: false };
    default:
      return {};
  }
}

export const conversation: Slice<Conversation> = {
  initial: () => ({
    stage: null,
    left: null,
    closedStages: [],
    stagesBefore: 0,
    checkpoint: null,
    findings: null,
    folders: { named: [], told: [] },
    answer: null,
    finish: null,
    problem: null,
  }),
  on: {
    stage_started({ left }, data, { before }) {
      const stage = data.continues ? continuedStage(present(left, 'conversation').stage, data) : newStage(data);
      return { stage: { ...stage, answered: needsNoTurn(before) }, ...(!data.continues && toldOfFolders(before)) };
    },
    pictures_attached: (own, { text, pictures }) => told(own, text, {}, pictures),
    notice_added: (own, { reason, text }, { before }) => ({
      ...told(own, text, afterNotice(stageOf(own), reason)),
      ...(reason === 'folder_rules' && toldOfFolders(before)),
    }),
    model_replied(own, reply, { before }) {
      const { by } = openRequest(before, reply.request);
      if (by) {
        const stage = afterRelayedReply(stageOf(own), reply, by);
        return { stage, problem: by === 'agent' ? problemWithReply(reply, stage) : null };
      }
      const stage = afterReply(stageOf(own), reply);
      const problem = problemWithReply(reply, stage);
      if (!stage.answered) return { stage, problem };
      // After a reminder, a model may have nothing to add.
      const answer = textOf(reply.blocks) || (stage.plainReplies > 1 ? (own.answer ?? '') : '');
      return { stage, problem, answer, finish: own.finish && { ...own.finish, outcome: 'done', summary: answer } };
    },
    model_failed(own, failure, { before, at }) {
      const stage = afterFailure(stageOf(own), failure, at, before.money.requests);
      return { stage, problem: problemWithFailure(failure, stage, before.lifecycle.attended) };
    },
    model_switched: (_own, { model }, { before }) => ({ stage: stageAfterSwitch(before, model), problem: null }),
    model_retried: retried,
    provider_awaited: retried,
    tool_finished(own, { call_id, name, content, is_error }, { before }) {
      const { counted, summary } = stageOf(own);
      const { known } = openCall(before, call_id);
      const done = is_error ? undefined : known;
      if (done?.name === 'finish') {
        const finish = { ...own.finish, ...done.input };
        return { ...told(own, textOf(content), { answered: true }), answer: finish.summary, finish };
      }
      return {
        findings: done?.name === 'memory_store' ? done.input.content : own.findings,
        folders: { ...own.folders, named: namedAfter(before, own.folders.named, known) },
        ...told(
          own,
          textOf(content),
          {
            // Otherwise obeying the reminder to store a snapshot would bring on the next one.
            counted: counted + (name === 'memory_store' ? 0 : 1),
            summary: done?.name === 'stage_checkpoint' ? done.input.summary : summary,
            // An outside agent has yet to hear of a result that came after its turn.
            ...(isOutside(before) && !before.outside.turn && reopened),
          },
          picturesIn(content),
        ),
      };
    },
    agent_ended: (_own, ended, { before }) => afterTurn(before, ended),
    repair_requested: handedBack,
    guard_raised: handedBack,
    check_raised: handedBack,
    checkpoint_saved: (_own, checkpoint) => ({ checkpoint }),
    stage_ended: ({ closedStages }, data, { before }) => ({
      stage: null,
      left: leftBy(before, data),
      closedStages: [...closedStages, data],
    }),
  },
  resume: ({ closedStages, stagesBefore, finish }, order, { before, onlyDelivers }) => ({
    problem: null,
    finish: onlyDelivers ? finish : null,
    stagesBefore: onlyDelivers ? stagesBefore : closedStages.length,
    ...(onlyUpdates(before, order) && lastAccount(before)),
  }),
  fork: ({ conversation: { stage, checkpoint, findings, folders, answer, finish }, transcript, delivery }, data) => ({
    stage: stage && inheritedStage(stage, transcript.messages, data),
    checkpoint,
    findings,
    folders,
    answer,
    // What was no change to the original's branch is one for a fork, which has none yet.
    finish: finish?.outcome === 'no_change' && delivery.delivered ? { ...finish, outcome: 'done' } : finish,
  }),
};
