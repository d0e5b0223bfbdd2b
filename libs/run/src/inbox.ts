import { byteLength, type Payload } from '@zombie/contracts';
import { resultRoom } from './context';
import { excerpt, readOnMark } from './excerpt';
import { notice, type Notice } from './notices';
import type { RunState } from './state';

export const MAX_JOINED_PAYLOADS = 1000;

export const steerLines = (steers: RunState['steers']): string =>
  steers.map(({ actor, text }) => `From ${actor}: ${text}\n`).join('');

export const hasUntoldSteer = (state: RunState): boolean => state.told.steers < state.steers.length;

/** The agent has seen every steer up to this place in the inbox, and none after it. */
export const untoldFrom = (state: RunState): number =>
  Math.max(state.steers[state.told.steers - 1]?.position ?? 0, state.resumed?.inbox_position ?? 0);

/** The group's first delivery is the run's own event, so those that joined count from 2. */
export function joinedDelivery(state: RunState, id: string): Payload | undefined {
  return state.joined.payloads[Number(/^event-(\d+)$/.exec(id)?.[1]) - 2];
}

/** What has come in that the agent has not been told. A storm of deliveries is one short line. */
export function newsFor(state: RunState): Notice | undefined {
  const { steers, told, joined } = state;
  if (hasUntoldSteer(state)) {
    const before = byteLength(steerLines(steers.slice(0, told.steers)));
    const line = steerLines(steers.slice(told.steers, told.steers + 1));
    const shown = excerpt(line, resultRoom(state), (missing, offset) =>
      readOnMark('messages')(missing, before + offset),
    );
    return { reason: 'steer', text: `[Runtime: an operator has sent you a message.]\n${shown}` };
  }
  if (told.joined === joined.count) return undefined;
  return notice(
    'joined',
    `this event's group now has ${joined.count + 1} deliveries. read_output has the others, ` +
      `as id "event-2" to "event-${joined.payloads.length + 1}".`,
  );
}
