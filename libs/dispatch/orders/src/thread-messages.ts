import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import {
  BadInput,
  oneLine,
  runOfApproval,
  type EntryOf,
  type Place,
  type ThreadHead,
  type Zombie,
} from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { Intake } from '@zombie/intake';
import { Delayed } from '@zombie/messaging';
import { Threads, type ThreadRef } from '@zombie/threads';
import { Vault, type Mask } from '@zombie/vault';
import { DiskCheck } from '@zombie/views';
import { Decisions } from './decisions';

const TITLE_LENGTH = 200;
const TAKING_MS = 10_000;
const POLL_MS = 10;

/** What a person has said to an approval in its thread. */
export interface ThreadDecision {
  approval: string;
  status: 'approved' | 'denied';
  /** Such as "github:ana". The caller has checked that they are an approver. */
  person: string;
  reason?: string;
  place: Place;
}

/** The way into a thread, for a sender whose words are known to be orders. The same `identity` counts once. */
@Injectable()
export class ThreadMessages {
  constructor(
    private readonly threads: Threads,
    private readonly intake: Intake,
    private readonly events: EventStore,
    private readonly decisions: Decisions,
    private readonly vault: Vault,
    private readonly disk: DiskCheck,
  ) {}

  /** Resolves once the message is on disk, to whether it is new. `head` counts only if this begins the thread. */
  async add(
    zombie: Zombie,
    head: ThreadHead,
    identity: string,
    said: Omit<EntryOf<'message'>, 'kind'>,
  ): Promise<boolean> {
    await this.intake.refuseIfKilled(zombie, { source: said.place.kind, actor: said.actor });
    await this.disk.requireRoom();
    const mask = await this.begin(head);
    const message = {
      ...said,
      actor: oneLine(said.actor, 100),
      text: mask(said.text),
      task: said.task && mask(said.task),
    };
    return (await this.threads.add(head, identity, { kind: 'message', ...message })) !== undefined;
  }

  /** For a word of the runtime's, which may be the first in its thread. */
  async note(head: ThreadHead, identity: string, note: Omit<EntryOf<'note'>, 'kind'>): Promise<void> {
    await this.begin(head);
    await this.threads.add(head, identity, { kind: 'note', ...note });
  }

  private async begin(head: ThreadHead): Promise<Mask> {
    const { mask } = await this.vault.read();
    await this.threads.begin({ ...head, title: oneLine(mask(head.title), TITLE_LENGTH) });
    return mask;
  }

  /** Resolves to the run that has the message, once that is in line for it. */
  async runOf(ref: ThreadRef, identity: string): Promise<string> {
    const position = (await this.threads.entry(ref, identity))?.position ?? Infinity;
    for (const deadline = Date.now() + TAKING_MS; Date.now() < deadline; await sleep(POLL_MS)) {
      const thread = await this.threads.find(ref);
      if (thread?.run && thread.taken >= position) return thread.run;
    }
    throw new Delayed('The message is accepted, and reaches its run when a scheduler and an executor are running.');
  }

  /** Decides, and says in the thread what came of that. Only an approval of this thread's own runs can be decided. */
  async decide(
    thread: ThreadRef,
    identity: string,
    { approval, status, person, reason, place }: ThreadDecision,
  ): Promise<void> {
    // Whoever added the note may have died before it could ask for that to be posted.
    if (await this.threads.entry(thread, identity)) return this.threads.ask(thread, 'take');
    const decide = async (): Promise<string> => {
      const state = (await this.events.load(runOfApproval(approval)))?.state;
      if (state?.request.trigger?.thread?.id !== thread.id) return `${approval} was not asked in this thread.`;
      await this.decisions.make(
        approval,
        status,
        { reason, event_id: identity },
        { name: person, role: 'admin', zombie: null },
      );
      return `${person} ${status} the call.`;
    };
    const text = await decide().catch((error: unknown) => {
      if (error instanceof BadInput) return error.message;
      throw error;
    });
    await this.threads.add(thread, identity, { kind: 'note', place, text });
  }
}
