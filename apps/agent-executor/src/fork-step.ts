import { EventStore } from '@zombie/event-store';
import { inheritance, present, type EventBody } from '@zombie/run';
import type { StepContext } from './step-context';

export async function inherit({ bus, state }: StepContext): Promise<EventBody[]> {
  const original = await new EventStore(bus.streams).all(present(state.request.fork, 'fork').run);
  return [inheritance(state, original)];
}
