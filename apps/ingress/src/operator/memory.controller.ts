import { Readable } from 'node:stream';
import { Controller, Param, Query, StreamableFile } from '@nestjs/common';
import {
  Conflict,
  MemoryEntry,
  MemoryFilter,
  MemoryKeyQuery,
  MemoryPage,
  MemoryQuery,
  NotFound,
  operatorRpc,
  ZombieName,
  type MemoryCategory,
} from '@zombie/contracts';
import { Bus } from '@zombie/messaging';
import { valid } from '../http/problems';
import { Route } from '../http/route';
import { sectionOf } from './memory-markdown';

const name = valid(ZombieName);
const PAGE = 1000;

/** Memory goes by a profile's name, so none of these needs the zombie to be installed. */
@Controller()
export class MemoryController {
  constructor(private readonly bus: Bus) {}

  @Route({
    method: 'GET',
    path: '/v1/zombies/:zombie/memory',
    access: 'read',
    summary: "List a zombie's memory and the workspace's, oldest first",
    query: MemoryQuery,
    response: MemoryPage,
  })
  list(@Param('zombie', name) zombie: string, @Query(valid(MemoryQuery)) query: MemoryQuery): Promise<MemoryPage> {
    return this.bus.calls.once(operatorRpc.listMemory, { zombie, query });
  }

  @Route({
    method: 'GET',
    path: '/v1/zombies/:zombie/memory/entry',
    access: 'read',
    summary: 'The narrowest entry with a key',
    query: MemoryKeyQuery,
    response: MemoryEntry,
  })
  async show(
    @Param('zombie', name) zombie: string,
    @Query(valid(MemoryKeyQuery)) query: MemoryKeyQuery,
  ): Promise<MemoryEntry> {
    return (await this.find(zombie, query)).entry;
  }

  @Route({
    method: 'DELETE',
    path: '/v1/zombies/:zombie/memory/entry',
    access: 'admin',
    summary: 'Forget an entry',
    query: MemoryKeyQuery,
    response: MemoryEntry,
  })
  async forget(
    @Param('zombie', name) zombie: string,
    @Query(valid(MemoryKeyQuery)) query: MemoryKeyQuery,
  ): Promise<MemoryEntry> {
    const { entry, categories } = await this.find(zombie, query);
    const [category, ...others] = categories;
    const key = JSON.stringify(entry.key);
    if (!category || others.length > 0) {
      throw new Conflict(`${key} is in ${categories.join(' and ')}. Say which to forget, with --category.`);
    }
    if (!query.category && entry.zombie !== zombie) {
      throw new Conflict(
        `${key} is a workspace entry by ${entry.zombie}. To forget it for all zombies, add --category workspace.`,
      );
    }
    await this.bus.calls.once(operatorRpc.forgetMemory, { zombie, key: entry.key, category });
    return entry;
  }

  @Route({
    method: 'GET',
    path: '/v1/zombies/:zombie/memory/export',
    access: 'read',
    summary: "A zombie's memory as Markdown",
    query: MemoryFilter,
    response: 'text/markdown',
  })
  async export(
    @Param('zombie', name) zombie: string,
    @Query(valid(MemoryFilter)) filter: MemoryFilter,
  ): Promise<StreamableFile> {
    const read = (cursor?: string): Promise<MemoryPage> => this.list(zombie, { ...filter, limit: PAGE, cursor });
    // Read before the response begins, so that a service that is down is an error with a status.
    let page = await read();
    async function* markdown(): AsyncGenerator<string> {
      yield `# Memory of ${zombie}\n`;
      for (; ; page = await read(page.next_cursor)) {
        yield page.items.map(sectionOf).join('');
        if (page.next_cursor === null) return;
      }
    }
    return new StreamableFile(Readable.from(markdown(), { objectMode: false }), {
      type: 'text/markdown; charset=utf-8',
    });
  }

  private async find(
    zombie: string,
    query: MemoryKeyQuery,
  ): Promise<{ entry: MemoryEntry; categories: MemoryCategory[] }> {
    const { entry, categories } = await this.bus.calls.once(operatorRpc.findMemory, { zombie, ...query });
    if (entry) return { entry, categories };
    const what = query.category ? `${query.category} entry` : 'entry';
    throw new NotFound(
      `${zombie} has no ${what} ${JSON.stringify(query.key)}. "zombiectl memory list ${zombie}" shows the keys.`,
    );
  }
}
