import { Controller, Param, Query } from '@nestjs/common';
import { NameQuery, NotFound, SetAsideDetail, SetAsidePage, SetAsideView, type Signal } from '@zombie/contracts';
import { EventStore } from '@zombie/event-store';
import { Bus, SetAside, type Whole } from '@zombie/messaging';
import { Vault } from '@zombie/vault';
import { postCancel, ringInbox } from '@zombie/zombies';
import { z } from 'zod';
import { valid } from '../http/problems';
import { Route } from '../http/route';
import { pageOf } from './paging';
import { SetAsideViews } from './set-aside-views';

const id = valid(z.string().regex(/^[0-9a-f]{12}$/, 'expected an id from "zombiectl set-aside list"'));
const placeOf = ({ at, id }: SetAsideView): string => `${at}_${id}`;

@Controller()
export class SetAsideController {
  constructor(
    private readonly bus: Bus,
    private readonly events: EventStore,
    private readonly setAside: SetAside,
    private readonly views: SetAsideViews,
    private readonly vault: Vault,
  ) {}

  @Route({
    method: 'GET',
    path: '/v1/set-aside',
    access: 'read',
    summary: 'List the messages that no worker could handle, oldest first',
    query: NameQuery,
    response: SetAsidePage,
  })
  async list(@Query(valid(NameQuery)) query: NameQuery): Promise<SetAsidePage> {
    const all = (await this.views.list()).sort((a, b) => (placeOf(a) < placeOf(b) ? -1 : 1));
    return pageOf(all, placeOf, query);
  }

  @Route({
    method: 'GET',
    path: '/v1/set-aside/:id',
    access: 'admin',
    summary: 'Show a message that was set aside, with its body',
    response: SetAsideDetail,
  })
  async show(@Param('id', id) id: string): Promise<SetAsideDetail> {
    const [kept, { mask }] = await Promise.all([this.get(id), this.vault.read()]);
    return { ...(await this.views.of(kept)), body: mask(kept.body.toString()) };
  }

  @Route({
    method: 'POST',
    path: '/v1/set-aside/:id/retry',
    access: 'admin',
    summary: 'Send a message that was set aside again',
    response: SetAsideView,
  })
  async retry(@Param('id', id) id: string): Promise<SetAsideView> {
    const kept = await this.get(id);
    await this.setAside.sendAgain(kept);
    return this.views.of(kept);
  }

  @Route({
    method: 'DELETE',
    path: '/v1/set-aside/:id',
    access: 'admin',
    summary: 'Drop a message that was set aside, and cancel the run that waits for it',
    response: SetAsideView,
  })
  async drop(@Param('id', id) id: string): Promise<SetAsideView> {
    const view = await this.views.of(await this.get(id));
    // Nothing that a run was waiting for is malformed, and a job's run has been told.
    if (view.run && view.zombie && view.cause !== 'malformed' && view.queue !== 'jobs') {
      await this.giveUp(view.run, view.zombie);
    }
    await this.setAside.drop(id);
    return view;
  }

  /** The slot is given back from here, since no executor may be able to end the run. */
  private async giveUp(run: string, zombie: string): Promise<void> {
    const { streams } = this.bus;
    if (!(await this.events.head(run))?.ended) await postCancel(streams, run, 'set-aside');
    // A log that cannot be read cannot be resumed either.
    const resumes = await this.events.load(run).then(
      (journal) => journal?.state.leg.number,
      () => Number.MAX_SAFE_INTEGER,
    );
    await streams.add('signals', run, { kind: 'ended', run, zombie, resumes } satisfies Signal);
    await ringInbox(streams, run);
  }

  private async get(id: string): Promise<Whole> {
    const kept = await this.setAside.find(id);
    if (!kept) throw new NotFound(`No message ${id} is set aside. "zombiectl set-aside list" shows those that are.`);
    return kept;
  }
}
