import { oneLine } from '@zombie/contracts';
import { capitalised } from '@zombie/narrate';
import type { TimelineEntry } from './log';

/** An entry's words, cut to fit a row. */
export function rowText({ narration }: TimelineEntry): { label: string; detail: string; verdict?: string } {
  const { headline, subject, detail = '', verdict, topic } = narration;
  return {
    label: oneLine(topic === 'tool' && !headline.startsWith('sub-agent ') ? headline : capitalised(headline), 100),
    detail: oneLine(subject ?? detail, 200),
    verdict: verdict && capitalised(verdict),
  };
}
