import { buffer } from 'node:stream/consumers';
import type { RunLog } from '@zombie/audit';
import { BadInput, type Payload } from '@zombie/contracts';
import { RunEvent } from '@zombie/run';

export const eventsOf = ({ events }: RunLog): RunEvent[] =>
  events.map((stored, index) => {
    const event = RunEvent.safeParse(stored).data;
    if (event) return event;
    throw new BadInput(`Step ${index + 1} cannot be read. It is damaged, or from a newer Zombie Runtime.`);
  });

export const textIn = async ({ blobs }: RunLog, payload: Payload): Promise<string> =>
  'text' in payload ? payload.text : (await buffer(await blobs.open(payload))).toString();
