import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { finish, say, type Script, type Turn } from '@zombie/scripted-model';
import { expect } from 'vitest';
import { Installation } from './installation';
import { eventually } from './processes';
import { createRepo, makefile } from './repo';
import { write } from './scripts';
import type { Site } from './site';
import { SECRET } from './webhooks';
import { createBundle, install } from './zombies';

/** All that the agent has been told since it last finished. */
export function newsIn({ body }: Turn) {
  const texts = body.messages.map((message) => JSON.stringify(message));
  return texts.slice(texts.findLastIndex((text) => text.includes('"name":"finish"')) + 1).join('\n');
}

/** For the first of these words in its news, it writes that file and finishes. */
const WORK: [string, string, string][] = [
  ['conflicts with main', 'price.txt', 'half up, in euros\n'],
  ['expected 3, got 2', 'ci.txt', 'mended\n'],
  ['Say why', 'why.txt', 'because\n'],
  ['a changelog', 'CHANGES', 'Rounding\n'],
  ['Half up', 'price.txt', 'half up\n'],
  ['CI failed', 'again.txt', ''],
];

export const teammate: Script = (turn) => {
  const news = newsIn(turn).replace(/## (How this conversation began|Earlier in).*/, '');
  const [words, path, content] = WORK.find(([words]) => news.includes(words)) ?? [];
  if (path)
    return news.includes('"write_file"')
      ? say(`I dealt with **${words}**, @ana. Fixes #9.`)
      : write(path, content || `${turn.index}\n`);
  const echoes = news.match(/echo-\w+/g);
  return echoes
    ? finish('no_change', `Heard ${[...new Set(echoes)].join(' ')}.`)
    : finish('blocked', 'Round *up* or down?');
};

/** An installation with the zombie "mate" on a new repo of the site. With `hooks`, only webhooks make it look. */
export async function startTeammate(
  site: Site,
  { hooks = false, trigger = {}, settings = {}, script = teammate } = {},
) {
  const zr = new Installation();
  Object.assign(zr.env, site.env);
  const repo = await site.addRepo(createRepo({ Makefile: makefile(), 'price.txt': 'down\n' }));
  const { exchanges } = await zr.model(script);
  const server = await zr.serve();
  const body = JSON.stringify({ fields: { token: site.token, webhook_secret: SECRET }, host: site.origin });
  expect((await zr.http('/v1/credentials/forge', { method: 'PUT', body })).status).toBeLessThan(300);
  const how = hooks ? { poll: '1h', signature: { secret_ref: 'forge' } } : { poll: '1s' };
  const bundle = (name: string, more = {}) =>
    createBundle(name, {
      triggers: [{ type: site.kind, repos: [repo.url], ...how, ...trigger, ...more }],
      tools: ['write_file'],
      repo: { credential: 'forge' },
      ...settings,
    });
  expect((await install(zr, bundle('mate'))).warnings).toEqual([]);
  const { api_url } = JSON.parse(readFileSync(join(zr.home, 'connection.json'), 'utf8'));
  if (hooks) await repo.addWebhook(`${api_url}/v1/webhooks/mate`, SECRET);

  const posts = async (n: number) => (await repo.comments(n)).filter(({ by }) => by === 'zed').map(({ body }) => body);
  /** Waits for the zombie to say this on the item. */
  const says = (n: number, words: string | RegExp) =>
    eventually(async () => expect((await posts(n)).join('\n'), server.seen.stderr).toMatch(words));
  return { zr, server, repo, exchanges, bundle, posts, says };
}
