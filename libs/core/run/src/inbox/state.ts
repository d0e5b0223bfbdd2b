import type { Payload } from '@zombie/contracts';
import type { Steer } from '@zombie/log';
import type { Lifecycle } from '../lifecycle/state';

/** What others have sent the run: operators' messages, and later webhook deliveries of its group. */
export interface Inbox {
  /** How far the inbox has been read. */
  position: number;
  /** `answers` is the question of the blocked agent that the message resumed. In a thread, it `follows` any answer. */
  steers: readonly (Steer & { answers?: string; follows?: string })[];
  joined: { count: number; payloads: readonly Payload[] };
  /** How many of each are in the agent's conversation. */
  told: { steers: number; joined: number };
  /** How many steers were there when the model last replied. */
  answeredSteers: number;
}

export const MAX_JOINED_PAYLOADS = 1000;

export const hasUntoldSteer = ({ inbox }: { inbox: Inbox }): boolean => inbox.told.steers < inbox.steers.length;

/** The log accounts for every steer up to this place in the inbox. The agent was told of none after it. */
export const untoldFrom = ({ inbox, lifecycle }: { inbox: Inbox; lifecycle: Lifecycle }): number =>
  Math.max(inbox.steers[inbox.told.steers - 1]?.position ?? 0, lifecycle.resumed?.inbox_position ?? 0);

/** The group's first delivery is the run's own event, so those that joined count from 2. */
export const joinedPayload = ({ inbox }: { inbox: Inbox }, id: string): Payload | undefined =>
  inbox.joined.payloads[Number(/^event-(\d+)$/.exec(id)?.[1]) - 2];
