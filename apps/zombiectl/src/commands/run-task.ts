import { existsSync } from 'node:fs';
import { nearest, parseSpec } from '@zombie/bundle';
import { BadInput, oneLine, type GitHubAccess } from '@zombie/contracts';
import { describeIssue, issueAt, issueTitle, readIssue, type IssueLink } from '@zombie/forges';
import { note } from '@zombie/terminal';

const LINKS = /https?:\/\/[^\s<>()"'`]*[^\s<>()"'`.,;:!?]/gi;
const ONLY_A_LINK = /^(?:https?:\/\/|(?:www\.)?github\.com\/)\S*$/i;
const MAX_ISSUES = 5;
/** These are written with no spaces between words. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const HOW = "Give a task as a sentence in quotes, as an issue's URL, or with --spec FILE.";

/** The task among the arguments of `run`, if any. What may be a slip is refused, since a run costs money. */
export function taskIn(args: readonly string[], commands: readonly string[]): string | undefined {
  if (args[0] === undefined) return undefined;
  const text = args[0].trim();
  const [word = '', ...rest] = text.split(/\s+/);
  const shown = JSON.stringify(oneLine(text, 100));
  if (text === '') throw new BadInput(`The task is empty. ${HOW}`);
  const isCommandLine = rest.every((each) => /^(run_|--)/.test(each));
  const meant = isCommandLine ? nearest(word, [...commands, 'list', 'check', 'setup']) : undefined;
  if (meant && !existsSync(text)) {
    const command = { list: 'runs list', check: 'run --check', setup: 'setup' }[meant] ?? `run ${meant}`;
    throw new BadInput(`"run" has no command ${shown}. Did you mean "zombiectl ${command}"?`);
  }
  if (args.length > 1) {
    throw new BadInput(
      `"run" takes one task, and got ${args.length} arguments. ${HOW} Repeat an option, such as --attach, for each value.`,
    );
  }
  if (existsSync(text)) throw new BadInput(`${shown} is a path. Give a task's file as --spec FILE, a repo as --repo.`);
  if (rest.length > 0 || UNSPACED.test(text) || ONLY_A_LINK.test(text)) return text;
  throw new BadInput(
    `"run" has no command ${shown}, and one word is too little for a task. ${HOW} Repeat an option, such as --attach, for each value.`,
  );
}

function linkedIssues(text: string, github: GitHubAccess): IssueLink[] {
  if (!ONLY_A_LINK.test(text)) {
    const links = (text.match(LINKS) ?? []).flatMap((url) => issueAt(url, github) ?? []);
    return [...new Map(links.map((link) => [link.url, link])).values()];
  }
  const link = issueAt(/^http/i.test(text) ? text : `https://${text}`, github);
  if (link) return [link];
  throw new BadInput(
    `${oneLine(text.replace(/\/\/[^/]*@/, '//'), 200)} is not a GitHub issue's URL, such as https://github.com/OWNER/REPO/issues/12. ` +
      "For GitHub Enterprise, set GITHUB_API_URL. Give a repo's URL to --repo, and another tracker's text to --spec.",
  );
}

/** The spec for a task that was typed. The agent cannot open a link, so the issues that it names are added. */
export async function specOf(text: string, github: GitHubAccess): Promise<string> {
  const links = linkedIssues(text, github);
  if (links.length > MAX_ISSUES) {
    throw new BadInput(`The task links to ${links.length} issues, and ${MAX_ISSUES} are read at most. Split it up.`);
  }
  const threads = await Promise.all(links.map((link) => readIssue(link, github, new AbortController().signal)));
  for (const thread of threads) {
    const state = thread.issue.state === 'closed' ? ', which is closed' : '';
    note(`Read issue ${thread.link.number}${state}: ${issueTitle(thread)} (comments: ${thread.comments.length})`);
  }
  const [first] = threads;
  // A URL makes a poor name for a branch.
  const isUntitled = first && (ONLY_A_LINK.test(text) || text.split('\n', 1).join().match(LINKS));
  const parts = [
    ...(isUntitled ? [`# ${issueTitle(first)}`] : []),
    ONLY_A_LINK.test(text) ? 'Resolve the issue below, whose title is the heading above.' : text,
    ...threads.map(describeIssue),
  ];
  return parseSpec(Buffer.from(parts.join('\n\n')), 'the task');
}
