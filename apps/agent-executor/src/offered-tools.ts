import type { Relayed } from '@zombie/log';

const MOST_NAMES = 200;

// Quotes within a JSON string are escaped, so no prose matches these.
const DEFINES_TOOLS = /"type":"(additional_tools|tool_definition|tool_search_output)"/;
const NAME = /"name":"([\w.-]{1,64})"/g;

/** The names of the tools that an outside agent has offered its model. Only these may name a span. */
export class OfferedTools {
  private readonly names = new Set<string>();

  add({ fields, items }: Relayed): void {
    const definitions = [
      ...fields.flatMap((field) => (Array.isArray(field) && field[0] === 'tools' ? field[1] : [])),
      ...items.flatMap((item) => (typeof item === 'string' && DEFINES_TOOLS.test(item) ? item : [])),
    ];
    for (const [, name = ''] of definitions.join().matchAll(NAME)) {
      if (this.names.size < MOST_NAMES) this.names.add(name);
    }
  }

  has(name: string): boolean {
    return this.names.has(name);
  }
}
