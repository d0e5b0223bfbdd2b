import { oneLine } from '@zombie/contracts';
import { cutMark, excerpt, fenced } from '@zombie/run';
import type { Mask } from '@zombie/vault';
import { z } from 'zod';
import { unless, type ForgeApi } from './client';
import { writesOnGitea, WRITING } from './gitea-writers';

const MESSAGE_BYTES = 128 * 1024;
const HUNK_LINES = 4;

const Remark = z.object({
  path: z.string(),
  line: z.int().nullish(),
  original_line: z.int().nullish(),
  diff_hunk: z.string().default(''),
  body: z.string(),
});
type Remark = z.infer<typeof Remark>;

/** GitHub reports the role "maintain" as write, and "triage" as read. Undefined if Gitea does not tell. */
export async function mayWrite(api: ForgeApi, login: string): Promise<boolean | undefined> {
  const isGitea = api.kind === 'gitea';
  const answer = await api
    .ask('GET', '/collaborators/{login}/permission', z.object({ permission: z.string() }), { login })
    .catch(isGitea ? unless(403, 404) : unless(404));
  return WRITING.includes(answer?.permission ?? '') || (isGitea && writesOnGitea(api, login));
}

/** A review's inline comments. */
export const remarksOf = (api: ForgeApi, number: number, review: number): Promise<Remark[]> =>
  api.list('/pulls/{number}/reviews/{review}/comments', Remark, { number, review });

function remarkText({ path, line, original_line, diff_hunk, body }: Remark, mask: Mask): string {
  const at = line ?? original_line;
  // A hunk ends at the line that the comment is about. The code in it is not the reviewer's word.
  const code = diff_hunk && fenced(excerpt(mask(diff_hunk).split('\n').slice(-HUNK_LINES).join('\n'), 1000, cutMark));
  return [`On ${oneLine(path, 300)}${at ? `, line ${at}` : ''}:`, code, body].filter(Boolean).join('\n');
}

export function messageOfReview(
  review: { login: string; state: string; body: string },
  remarks: Remark[],
  mask: Mask,
): string {
  const opening =
    `${review.login} reviewed your pull request (${review.state.replace('_', ' ')}). Make the changes that the review ` +
    'asks for, and answer its questions. Your last reply is posted there.';
  const parts = [opening, review.body, ...remarks.map((remark) => remarkText(remark, mask))];
  return excerpt(mask(parts.filter(Boolean).join('\n\n')), MESSAGE_BYTES, cutMark);
}
