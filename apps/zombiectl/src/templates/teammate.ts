import { execFile } from 'node:child_process';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { decodeText, parseBundle, siteOf, type BundleFiles, type ForgeName } from '@zombie/bundle';
import { BadInput } from '@zombie/contracts';
import type { Settings } from '@zombie/hosting/settings';
import { note } from '@zombie/terminal';
import skill from '../../../../examples/teammate/SKILL.md';
import trigger from '../../../../examples/teammate/TRIGGER.md';
import { ask } from '../client/ask';
import { Questions, type Question } from './questions';
import { checkLabel, inferForge, readForge, readRepos, readToken } from './teammate-answers';
import type { Template } from './templates';

export interface TeammateOptions {
  repo?: string[];
  forge?: string;
  label?: string;
}

interface Answers {
  repos: string[];
  forge: ForgeName;
  label: string;
  /** Empty if none was given. */
  token: string;
}

/** Without the login that a clone's URL may hold. */
const ownRemote = (): Promise<string> =>
  promisify(execFile)('git', ['remote', 'get-url', 'origin'])
    .then(({ stdout }) => readRepos(stdout.replace(/^(https?:\/\/)[^/]*@/i, '$1')).join())
    .catch(() => '');

const tokenAdvice = (forge: ForgeName, site: string): string =>
  forge === 'github'
    ? `Make a token at ${site}/settings/personal-access-tokens/new. It must write Contents, Issues and Pull requests, and read Actions and Commit statuses.`
    : `Make a token at ${site}/user/settings/applications. It must write repository and issue, and read user and organization.`;

/** A flag wins. With no terminal, each default stands and the token is standard input. */
async function answersFor(name: string, given: TeammateOptions, settings: Settings): Promise<Answers> {
  using questions = process.stdin.isTTY ? new Questions() : undefined;
  const answer = async <Value>(flag: string | undefined, question: Question<Value>): Promise<Value> =>
    flag === undefined && questions ? questions.ask(question) : question.read(flag ?? question.fallback ?? '');

  const repos = await answer(given.repo?.join(), {
    text: 'Repos, as URLs or owner/name',
    fallback: await ownRemote(),
    read: readRepos,
  });
  const forge = await answer(given.forge ?? inferForge(repos[0]!, settings.github), {
    text: 'Forge (github, gitea or forgejo)',
    read: readForge,
  });
  const label = await answer(given.label, { text: 'Label that hands it an issue', fallback: name, read: checkLabel });
  note(questions ? tokenAdvice(forge, siteOf(repos[0]!)) : 'Reading the token from standard input.');
  const piped = questions ? undefined : decodeText(await buffer(process.stdin), 'The token');
  const token = await answer(piped, { text: 'Token (hidden; Enter skips it)', isSecret: true, read: readToken });
  return { repos, forge, label, token };
}

const filesFor = ({ repos, forge, label }: Answers, credential: string): BundleFiles => ({
  skill,
  trigger: trigger
    .replace(
      /\{ type: github.*/,
      () =>
        `{ type: ${forge}, repos: [${repos.map((url) => `"${url}"`).join(', ')}], label: ${JSON.stringify(label)} }`,
    )
    .replace('teammate-token', credential),
});

/** Asks for what the template leaves open. Nothing is stored before `prepare`. */
export async function teammate(name: string, given: TeammateOptions, settings: Settings): Promise<Template> {
  const answers = await answersFor(name, given, settings);
  const { repos, label, token } = answers;
  const [credential, host] = [`${name.slice(0, 58)}-token`, new URL(repos[0]!).origin.replace('https://', '')];
  const { items } = await ask(settings, (api) => api.call('listCredentials'));
  const isStored = items.some((each) => each.name === credential);
  if (isStored && token) {
    throw new BadInput(
      `The vault has ${credential} already, and init overwrites nothing. Give no token to keep it, or first run: zombiectl credential delete ${credential}`,
    );
  }
  const files = filesFor(answers, credential);
  // Answers that do not fit together are refused before anything is stored.
  parseBundle(files);
  return {
    ...files,
    credentials: token || isStored ? [] : [{ name: credential, host, fields: '{"token": "..."}' }],
    set: {},
    async prepare() {
      if (!token) return;
      const body = { fields: { token }, host };
      await ask(settings, (api) => api.call('putCredential', { params: { name: credential }, body }));
      note(`Stored the token in the vault as ${credential}. It is sent only to ${host}.`);
    },
    finish: () => [`# Give an issue the label ${JSON.stringify(label)}, or write @${name} in a comment.`],
  };
}
