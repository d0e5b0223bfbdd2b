import { oneLine, plainText, type RunRequest } from '@zombie/contracts';
import { excerpt } from './excerpt';
import type { RunState } from './state';

/** The spec's first line of words, after any front matter. */
export function titleOf({ agent }: RunRequest): string {
  if (!agent) return 'Check set-up and gates';
  const body = agent.task.slice(0, 16_384).replace(/^---\n[^]*?\n---\n/, '');
  const line = body.split('\n').find((each) => /[\p{L}\p{N}]/u.test(each) && !each.startsWith('<!--'));
  return oneLine(line?.replace(/^[\s#>*-]+/, '') ?? '', 72) || 'Change';
}

export function branchOf(request: RunRequest): string {
  const letters = titleOf(request).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const words = (letters.match(/[a-z0-9]+/g) ?? ['change']).join('-');
  const slug = words.length <= 40 ? words : words.slice(0, 41).replace(/-[^-]*$|.$/, '');
  return `zombie/${request.run}/${slug}`;
}

export function commitMessage({ request, answer }: RunState): string {
  const body = excerpt(plainText(answer ?? '').trim(), 8192, (missing) => `[${missing} bytes cut]`);
  return `${[titleOf(request), body, `Zombie-Run: ${request.run}`].filter(Boolean).join('\n\n')}\n`;
}
