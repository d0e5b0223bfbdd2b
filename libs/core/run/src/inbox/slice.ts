import { isVerdict } from '../lifecycle/endings';
import { present } from '../present';
import type { Slice } from '../slice';
import { cutMark, excerpt } from '../text/excerpt';
import { untoldFrom, type Inbox } from './state';

const ANSWER_BYTES = 4096;

export const inbox: Slice<Inbox> = {
  initial: () => ({
    position: 0,
    steers: [],
    joined: { count: 0, payloads: [] },
    told: { steers: 0, joined: 0 },
    answeredSteers: 0,
  }),
  on: {
    steer_received: ({ steers }, steer) => ({ position: steer.position, steers: [...steers, steer] }),
    deliveries_joined: ({ joined }, { position, count, payloads }) => ({
      position,
      joined: { count: joined.count + count, payloads: [...joined.payloads, ...payloads] },
    }),
    // A fresh conversation's opening has every steer so far.
    stage_started: ({ steers }, { continues }) => (continues ? {} : { told: { steers: steers.length, joined: 0 } }),
    notice_added: ({ told, joined }, { reason }) => ({
      told: {
        steers: told.steers + (reason === 'steer' ? 1 : 0),
        joined: reason === 'joined' ? joined.count : told.joined,
      },
    }),
    model_replied: ({ told }) => ({ answeredSteers: told.steers }),
  },
  resume({ steers }, { id, actor, message, inbox_position: position, unread = [] }, { before }) {
    // A later steer has either started a run of its own or comes again in `unread`.
    const owed = steers.filter((steer) => steer.position <= untoldFrom(before));
    const question = before.lifecycle.ending?.status === 'NEEDS_INPUT' && before.conversation.answer;
    const { answer } = before.conversation;
    const hasSpoken = before.request.trigger?.thread && (question || isVerdict(before.lifecycle.ending));
    const follows = hasSpoken && answer ? { follows: excerpt(answer, ANSWER_BYTES, cutMark) } : {};
    const all = [...owed, ...unread.map((steer, index) => (index === 0 ? { ...steer, ...follows } : steer))];
    if (!message) return { position, steers: all };
    // A thread's message is in the inbox already, and keeps its place among the others.
    const at = all.findLastIndex((steer) => steer.id === id && steer.text === message);
    const own = { position, id, actor, text: message, ...all[at], ...(question && { answers: question }) };
    return { position, steers: at < 0 ? [...all, own] : all.with(at, own) };
  },
  fork({ inbox: { steers, joined, told, answeredSteers } }, _data, { before }) {
    const { run, actor, fork } = before.request;
    const { message } = present(fork, 'fork');
    // The original's places mean nothing in this run's inbox.
    const inherited = steers.map((steer) => ({ ...steer, position: 0 }));
    const own = message ? [{ position: 0, id: run, actor, text: message }] : [];
    return { steers: [...inherited, ...own], joined, told, answeredSteers };
  },
};
