import type { EventBody, Relayed } from '@zombie/log';

/**
 * Tells an outside agent's sub-agents apart, which the log does not. A request is that of the sub-agent whose call it
 * answers, or whose conversation it starts with. Any other begins a new one.
 */
export class Subagents {
  private count = 0;
  private readonly ofRequest = new Map<number, number>();
  private readonly ofCall = new Map<string, number>();
  /** The last call of each, until its next request. */
  private readonly awaited = new Map<number, string>();

  /** The number of the sub-agent that the event is about, if any. */
  of({ type, data }: EventBody): number | undefined {
    switch (type) {
      case 'model_requested':
        if (data.relayed?.by === 'subagent') this.ofRequest.set(data.request, this.askerOf(data.relayed));
        return this.ofRequest.get(data.request);
      case 'model_replied': {
        const subagent = this.ofRequest.get(data.request);
        for (const block of data.blocks) {
          if (!subagent || block.type !== 'tool_call') continue;
          this.ofCall.set(block.id, subagent);
          this.awaited.set(subagent, block.id);
        }
        return subagent;
      }
      case 'model_failed':
        return this.ofRequest.get(data.request);
      case 'tool_started':
      case 'tool_finished':
        return this.ofCall.get(data.call_id);
      case 'agent_ended':
        this.ofCall.clear();
        this.awaited.clear();
        return undefined;
      default:
        return undefined;
    }
  }

  private askerOf({ like = 0, items }: Relayed): number {
    const added = items.filter((item) => typeof item === 'string');
    const [answered] = [...this.awaited].find(([, id]) => added.some((item) => item.includes(`"${id}"`))) ?? [];
    const continued = Array.isArray(items[0]) ? this.ofRequest.get(like) : undefined;
    const subagent = answered ?? continued ?? ++this.count;
    this.awaited.delete(subagent);
    return subagent;
  }
}
