import { Controller, Res } from '@nestjs/common';
import type { EntryPage, ThreadPage, ThreadView } from '@zombie/api';
import type { FastifyReply } from 'fastify';
import { sendStream } from '../http/event-stream';
import { Input, Route, type Call } from '../http/route';
import { Answers } from './answers';
import { ThreadViews } from './views';

@Controller()
export class ThreadsController {
  constructor(
    private readonly answers: Answers,
    private readonly views: ThreadViews,
  ) {}

  @Route('listThreads')
  list(@Input() { query }: Call<'listThreads'>): Promise<ThreadPage> {
    return this.views.list(query);
  }

  @Route('getThread')
  async get(@Input() { params: { zombie, thread } }: Call<'getThread'>): Promise<ThreadView> {
    return this.views.of(await this.views.named(zombie, thread));
  }

  @Route('listThreadEntries')
  async entries(@Input() { params: { zombie, thread }, query }: Call<'listThreadEntries'>): Promise<EntryPage> {
    return this.views.entries(await this.views.named(zombie, thread), query);
  }

  @Route('getAnswer')
  async answer(@Input() { params, query, headers }: Call<'getAnswer'>, @Res() reply: FastifyReply): Promise<void> {
    const thread = await this.views.named(params.zombie, params.thread);
    const message = await this.views.message(thread, params.message);
    const { answers } = this;
    if (headers.accept?.includes('text/event-stream')) {
      return sendStream(reply.hijack().raw, async function* (signal) {
        for await (const data of answers.follow(thread, message, signal))
          yield { id: 'step' in data ? data.step.event.seq : 0, data };
      });
    }
    const waiting = new AbortController();
    const timer = setTimeout(() => waiting.abort(), query.wait * 1000);
    reply.raw.once('close', () => waiting.abort());
    const answer = await answers.wait(thread, message, waiting.signal).finally(() => clearTimeout(timer));
    void reply.send({ answer });
  }
}
