import { oneLine, type MemoryCall, type MemoryEntry, type MemoryOwner } from '@zombie/contracts';
import type { Memories } from './memories';

interface Result {
  text: string;
  is_error: boolean;
}

const ok = (text: string): Result => ({ text, is_error: false });
const notFound = (key: string): Result => ({
  text: `No note has the key ${JSON.stringify(key)}. memory_list shows the keys.`,
  is_error: true,
});

const lineOf = ({ key, category, stored_at, tags, content }: MemoryEntry): string =>
  `${JSON.stringify(key)} (${[category, stored_at, ...tags].join(', ')}): ${oneLine(content, 100)}`;

export async function runMemoryTool(
  memories: Memories,
  owner: MemoryOwner,
  { name, input }: MemoryCall,
): Promise<Result> {
  switch (name) {
    case 'memory_store': {
      const { key, content, category = 'core', tags = [] } = input;
      await memories.store(owner, { key, content, category, tags });
      return ok(`Stored in ${category}.`);
    }
    case 'memory_recall': {
      const entry = await memories.recall(owner, input.key);
      return entry ? ok(entry.content) : notFound(input.key);
    }
    case 'memory_list': {
      const { category, tags = [], since } = input;
      const entries = (await memories.list(owner, category))
        .filter((entry) => tags.every((tag) => entry.tags.includes(tag)))
        .filter((entry) => since === undefined || Date.parse(entry.stored_at) >= Date.parse(since));
      return ok(entries.map(lineOf).join('\n') || 'No notes.');
    }
    case 'memory_forget': {
      const entry = await memories.forget(owner, input.key);
      return entry ? ok(`Forgotten from ${entry.category}.`) : notFound(input.key);
    }
  }
}
