import { oneLine, plainText, type RunRequest } from '@zombie/contracts';
import { escapeCommitDirectives } from '../text/commit-directives';
import { cutMark, excerpt } from '../text/excerpt';

const TITLE_LENGTH = 72;

/** YAML between `---` lines, which may also end with `...`, or TOML between `+++` lines. */
const FRONT_MATTER = /^\s*(---|\+\+\+)[^\S\n]*\n[^]*?(?<=\n)(?:\1|\.\.\.)[^\S\n]*(?:\n|$)/;
const COMMENTS = /^[ \t]*<!--[^]*?(?:-->|(?![^]))/gm;

/** The first line of words, after any front matter. */
function firstLine(text: string): string {
  const body = plainText(text.replace(FRONT_MATTER, '').slice(0, 16_384)).replace(COMMENTS, '');
  const line = body.split('\n').find((each) => /[\p{L}\p{N}]/u.test(each));
  return line?.replace(/^[\s#>*-]+/, '') ?? '';
}

/** A line that is too long for a title gives its first sentence. */
function opening(line: string): string {
  const [sentence = ''] = line.length > TITLE_LENGTH ? line.split(/(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs)\.) /) : [line];
  return sentence === line ? line : sentence.replace(/\.$/, '');
}

export function titleOf({ agent, trigger }: RunRequest): string {
  if (!agent) return 'Check set-up and gates';
  return oneLine(trigger?.title ?? opening(firstLine(agent.task)), TITLE_LENGTH) || 'Change';
}

/** What a commit or a pull request is named and described by. */
export interface Account {
  request: RunRequest;
  answer: string | null;
  /** The agent's own. */
  title?: string;
  isFollowUp?: boolean;
}

/** The agent's title. Failing that the task's, or where no message said what to do, the start of the agent's answer. */
export function subjectOf({ request, answer, title = '', isFollowUp }: Account): string {
  const own = oneLine(firstLine(title), TITLE_LENGTH);
  if (own) return own;
  if (request.trigger?.title === undefined && !isFollowUp) return titleOf(request);
  const line = firstLine(answer ?? '')
    .replaceAll('**', '')
    .trim();
  return oneLine(opening(line).replace(/[.:]$/, ''), TITLE_LENGTH) || titleOf(request);
}

export function branchOf(account: Account): string {
  const letters = subjectOf(account).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const words = (letters.match(/[a-z0-9]+/g) ?? ['change']).join('-');
  const slug = words.length <= 40 ? words : words.slice(0, 41).replace(/-[^-]*$|.$/, '');
  return `zombie/${account.request.run}/${slug}`;
}

export function commitMessage(account: Account): string {
  const subject = subjectOf(account);
  const answer = plainText(account.answer ?? '').trim();
  const [first = ''] = answer.split('\n', 1);
  const rest = [subject, `${subject}.`].includes(first) ? answer.slice(first.length).trim() : answer;
  const said = [subject, excerpt(rest, 8192, cutMark)].filter(Boolean).join('\n\n');
  return `${escapeCommitDirectives(said)}\n\nZombie-Run: ${account.request.run}\n`;
}
