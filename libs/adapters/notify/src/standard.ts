import { createHmac } from 'node:crypto';
import type { Notification } from './notification';
import { wordingOf } from './wording';

export function standardBody(notification: Notification, publicUrl: string | undefined): string {
  const { at, zombie, run = null, approval = null, set_aside = null, outage = null, cap } = notification;
  const { type, summary, commands, path } = wordingOf(notification);
  const url = publicUrl ? publicUrl + path : null;
  return JSON.stringify({
    type,
    timestamp: at,
    data: { zombie, summary, run, approval, set_aside, outage, cap, commands, url },
  });
}

/** Each try is signed anew, since receivers refuse an old timestamp. */
export function standardHeaders(id: string, body: string, key: Buffer, now: Date): Record<string, string> {
  const stamp = String(Math.floor(now.getTime() / 1000));
  const signature = createHmac('sha256', key).update(`${id}.${stamp}.${body}`).digest('base64');
  return { 'webhook-id': id, 'webhook-timestamp': stamp, 'webhook-signature': `v1,${signature}` };
}
