import { Injectable } from '@nestjs/common';
import type { ApprovalPage, ApprovalQuery } from '@zombie/api';
import { runOfApproval, Arrival, NotFound, type Approval } from '@zombie/contracts';
import { EventStore, type Journal } from '@zombie/event-store';
import { Listing } from '@zombie/listing';
import { Bus } from '@zombie/messaging';
import { approvalsOf } from '@zombie/run';
import { decisionFor, runOf, withParkingDecision } from '@zombie/slots';

/** `cursor` is where a page that begins with it begins. */
interface Listed {
  cursor: string;
  approval: Approval;
}

/** Reads approvals from the logs of their runs. */
@Injectable()
export class Approvals {
  private readonly listing: Listing;

  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
  ) {
    this.listing = new Listing(bus);
  }

  async find(id: string): Promise<{ approval: Approval; journal: Journal }> {
    const journal = await this.events.load(runOfApproval(id));
    const approval = (await this.allIn(journal)).find((each) => each.id === id);
    if (journal && approval) return { approval, journal };
    throw new NotFound(`There is no approval ${id}. "zombiectl approvals list" shows those that wait.`);
  }

  async list(query: ApprovalQuery): Promise<ApprovalPage> {
    const { status, zombie, limit } = query;
    const items: Approval[] = [];
    for await (const { cursor, approval } of this.candidates(query)) {
      if ((status && approval.status !== status) || (zombie && approval.zombie !== zombie)) continue;
      if (items.length === limit) return { items, next_cursor: cursor };
      // One may be decided while the page is being read.
      if (!items.some(({ id }) => id === approval.id)) items.push(approval);
    }
    return { items, next_cursor: null };
  }

  /** A cursor is `p` among the pending and `d` among the decided, and then a place. */
  private async *candidates({ run, zombie, status, cursor = 'pInfinity' }: ApprovalQuery): AsyncGenerator<Listed> {
    const [isPastPending, from] = [cursor.startsWith('d'), Number(cursor.slice(1))];
    if (run) {
      const all = await this.allIn(await this.events.load(run));
      const listed = all.map((approval, index) => ({ cursor: `d${index + 1}`, approval }));
      return yield* listed.slice(0, from).reverse();
    }
    if (!isPastPending && ['pending', 'expired'].includes(status ?? 'pending')) yield* this.unruled(zombie, from);
    if (status !== 'pending') yield* this.decided(zombie, status, isPastPending ? from : Infinity);
  }

  /** The pending, and those whose time ran out with no scheduler to store that. */
  private async *unruled(zombie: string | undefined, from: number): AsyncGenerator<Listed> {
    const { streams } = this.bus;
    for await (const position of this.listing.find({ zombie, status: 'WAITING', from })) {
      const arrival = await streams.at('arrivals', position);
      const journal = arrival && (await this.events.load(runOf(arrival)));
      if (
        !journal?.state.calls.approval ||
        (await decisionFor(streams, journal.state, journal.state.lifecycle.leg.number + 1))
      )
        continue;
      const approval = (await this.allIn(journal)).at(-1);
      if (approval) yield { cursor: `p${position}`, approval };
    }
  }

  private async *decided(zombie: string | undefined, status: string | undefined, from: number): AsyncGenerator<Listed> {
    // A run with many approvals is folded once.
    const known = new Map<string, readonly Approval[]>();
    for await (const position of this.listing.returns({ zombie, from })) {
      const arrival = await (await this.bus.streams.at('arrivals', position))?.read(Arrival);
      if (!arrival || !('decision' in arrival.origin)) continue;
      const [{ run }, { decision }] = [arrival, arrival.origin];
      if (status && decision.status !== status) continue;
      if (!known.has(run)) known.set(run, await this.allIn(await this.events.load(run)));
      const approval = known.get(run)?.find(({ id }) => id === decision.id);
      if (approval) yield { cursor: `d${position}`, approval };
    }
  }

  private async allIn(journal: Journal | undefined): Promise<readonly Approval[]> {
    return journal ? approvalsOf(await withParkingDecision(this.bus.streams, journal.state)) : [];
  }
}
