import { isDeepStrictEqual } from 'node:util';
import { entryOfSteer, type Arrival, type Place, type ThreadEntry, type ThreadHead } from '@zombie/contracts';
import { digestOf } from '@zombie/intake';
import { entryIdOf, reportPost, statusParts, type Thread } from '@zombie/threads';
import type { Move } from '../agents';
import type { Simulated } from '../installation';
import { jsonOf, type Kept } from '../jetstream';
import type { Owner } from '../world';
import type { Forge } from './forge';

interface Talk {
  head: ThreadHead;
  places: Place[];
  /** What its agent does, in whichever of its runs. */
  moves: Move[];
  runs: string[];
  entries: { id: string; position: number; at: number; entry: ThreadEntry }[];
  stored?: Thread;
  /** The messages whose senders were told that they are on disk. */
  acknowledged: string[];
  /** When a run of it was last cancelled, or its zombie was last dead. */
  stoppedAt: number;
}

const wordIn = (text: string) => /task-\d+/.exec(text)?.[0];

/** What a thread promises, checked at each write and when all has come to rest. */
export class ThreadChecks {
  private readonly talks = new Map<string, Talk>();

  constructor(
    private readonly sim: Simulated,
    private readonly forge: Forge,
  ) {
    const { jetStream } = sim.network;
    const { onStored } = jetStream;
    jetStream.onStored = (message, sender) => (onStored(message, sender), this.stored(message, sender));
  }

  follow(head: ThreadHead, places: Place[], moves: Move[]) {
    const talk: Talk = { head, places, moves, runs: [], entries: [], acknowledged: [], stoppedAt: 0 };
    this.talks.set(head.id, talk);
    return talk;
  }

  /** For a zombie that was killed, and is installed again. */
  revived(zombie: string) {
    for (const talk of this.talks.values()) if (talk.head.zombie === zombie) talk.stoppedAt = this.sim.world.now;
  }

  /** Checks each thread, and then follows it no more. */
  atRest() {
    // One that a cancel holds back stays in the inbox, where the checks of runs would not look.
    const steers = this.sim.invariants.steers.splice(0);
    for (const talk of this.talks.values()) {
      this.checkMessages(talk);
      this.checkPosts(talk);
      this.checkStatus(talk);
      for (const { text } of steers.filter(({ run }) => talk.runs.includes(run))) {
        const isHeld = talk.stoppedAt > 0 || talk.entries.some(({ entry }) => entry.kind === 'close');
        this.check(this.wasSeen(talk, text) || isHeld, `no message is lost: "${text}"`);
      }
    }
    this.talks.clear();
  }

  private stored(message: Kept, sender: Owner) {
    const [, stream, first = '', second = '', id = ''] = message.subject.split('.');
    const body = () => jsonOf(message).json;
    const talk = this.talks.get(second);
    if (stream === 'threads') talk?.entries.push({ id, position: message.seq, at: message.at, entry: body() });
    if (stream === 'zombie_threads' && talk) this.saved(talk, jsonOf(message));
    if (stream === 'arrivals') this.arrived(body(), sender);
    const owner = this.talkOf(first);
    if (stream !== 'inbox' || second !== 'cancel' || !owner) return;
    // A close stops what came before it in the thread, whenever it is taken.
    if (sender.name.startsWith('ingress')) this.sim.invariants.cancelled.add(first);
    else owner.stoppedAt = message.at;
  }

  private saved(talk: Talk, thread: Thread) {
    const [before, closed] = [talk.stored, this.closedAt(talk)];
    talk.stored = thread;
    const goesBack = before && (thread.taken < before.taken || thread.spoken < before.spoken);
    this.check(!goesBack, `a thread never goes back: ${thread.id}`);
    if (this.closedAt(talk) === closed) return;
    const inbox = this.sim.network.jetStream.messages('ZOMBIE_INBOX');
    for (const run of talk.runs) {
      const isCancelled = inbox.some(({ subject }) => subject.endsWith(`${run}.cancel`));
      // A person may have resumed it since.
      const { ending, resumed } = this.stateOf(run)?.lifecycle ?? {};
      this.check(ending ?? (isCancelled || resumed?.actor.startsWith('resume:')), `a close stops the work: ${run}`);
    }
  }

  private arrived({ run, origin }: Arrival, sender: Owner) {
    const talk = 'trigger' in origin ? this.talks.get(origin.trigger.thread?.id ?? '') : this.talkOf(run);
    if (!talk || !sender.name.startsWith('ingress')) return;
    const busy = talk.runs.filter((other) => other !== run && !this.stateOf(other)?.lifecycle.ending);
    this.check(busy.length === 0, `one run at a time: ${run} beside ${busy.join()}`);
    const word = 'trigger' in origin ? wordIn(origin.trigger.message!)! : '';
    if (word) {
      talk.runs.push(run);
      this.sim.agents.plans.set(word, { run, moves: talk.moves });
    }
    const cause = 'resumption' in origin ? entryOfSteer(origin.resumption.id) : entryIdOf(word);
    const position = talk.entries.find(({ id }) => id === cause)?.position ?? Infinity;
    this.check(position > this.closedAt(talk), `nothing goes on after a close: ${run}`);
  }

  private checkMessages(talk: Talk) {
    const messages = talk.entries.flatMap(({ entry, ...rest }) =>
      entry.kind === 'message' ? { ...entry, ...rest } : [],
    );
    const order = messages.map(({ text }) => text);
    const given = talk.runs
      .flatMap((run) => {
        const { request, inbox } = this.stateOf(run)!;
        // One that a run has taken in, and not told its agent of, may go on to the next run.
        const told = inbox.steers.slice(0, inbox.told.steers);
        return [request.agent!.task, ...told.map(({ text }) => text)].map(wordIn);
      })
      .filter((word) => order.includes(word!));
    const expected = order.filter((word) => given.includes(word));
    this.check(given.join() === expected.join(), `each message once, in order: ${given.join()} of ${order.join()}`);
    for (const word of talk.acknowledged) {
      const { id, at, position } = messages.find(({ text }) => text === word)!;
      const notes = [`killed ${id}`, `dropped thread:${id}`].map(entryIdOf);
      const isExplained = talk.entries.some(
        (later) => later.position > position && (later.entry.kind === 'close' || notes.includes(later.id)),
      );
      this.check(this.wasSeen(talk, word) || isExplained || at <= talk.stoppedAt, `no message is lost: ${word}`);
      this.check(this.forge.acknowledged.has(word), `each message is acknowledged: ${word}`);
    }
  }

  private checkPosts({ head, places, entries, runs }: Talk) {
    const markOf = (id: string) => digestOf(head.zombie, id).slice(0, 24);
    const marksAt = (place: Place) =>
      this.forge.postsAt(place).flatMap(({ mark }) => (mark.endsWith('-status') ? [] : mark));
    for (const marks of places.map(marksAt)) {
      const expected = entries.map(({ id }) => markOf(id)).filter((mark) => marks.includes(mark));
      this.check(marks.join() === expected.join(), `each post once, in order: ${marks.join()} in ${head.id}`);
    }
    const posted = places.flatMap(marksAt);
    for (const { id, entry } of entries) {
      const isDue = entry.kind === 'note' || (entry.kind === 'report' && reportPost(entry, head.place, true));
      this.check(!isDue || posted.includes(markOf(id)), `no post is lost: ${JSON.stringify(entry)}`);
    }
    for (const run of runs) {
      let [leg, isOurs] = [0, [...this.sim.invariants.accepted.values()].every((each) => !each.has(run))];
      for (const event of this.sim.invariants.runs.get(run)!.events) {
        if (event.type === 'run_resumed' || event.type === 'approval_decided') leg++;
        if (event.type === 'run_resumed' && event.data.thread) isOurs = true;
        if (event.type !== 'run_ended' || !isOurs) continue;
        const isReported = entries.some(
          ({ entry }) => entry.kind === 'report' && entry.run === run && entry.leg === leg,
        );
        this.check(isReported, `each end is reported: leg ${leg} of ${run}`);
      }
    }
  }

  private checkStatus({ head, stored, runs }: Talk) {
    if (!stored?.run || !stored.has_posts) return;
    const run = runs.at(-1)!;
    const shown = this.forge
      .postsAt(head.place)
      .flatMap(({ mark, parts }) => (mark.endsWith('-status') ? [parts] : []));
    const truth = statusParts({ name: head.zombie, isStopped: false }, run, this.stateOf(run), undefined);
    this.check(isDeepStrictEqual(shown, [truth]), `one true status: ${JSON.stringify(shown)} for ${run}`);
  }

  /** The place of the last close that has been taken. */
  private closedAt = ({ entries, stored }: Talk) =>
    entries.findLast(({ entry, position }) => entry.kind === 'close' && position <= (stored?.taken ?? 0))?.position ??
    0;

  private wasSeen = ({ runs }: Talk, text: string) => runs.some((run) => this.sim.agents.seen.get(run)?.includes(text));
  private talkOf = (run: string) => [...this.talks.values()].find(({ runs }) => runs.includes(run));
  private stateOf = (run: string) => this.sim.invariants.runs.get(run)?.state;
  private check = (holds: unknown, otherwise: string) => this.sim.invariants.check(holds, otherwise);
}
