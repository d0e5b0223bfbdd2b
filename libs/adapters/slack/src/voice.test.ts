import type { Post, SlackTrigger } from '@zombie/contracts';
import { expect, test } from 'vitest';
import { Slack } from '../../../../test/support/slack';
import { slackVoice } from './voice';

const post: Post = { mark: 'one', parts: [{ kind: 'prose', text: 'Done.' }], approval: `apr_${'a'.repeat(20)}_1` };

const since = new Date(Date.now() - 60_000);

async function setUp(approvers: string[] = []) {
  const slack = await Slack.start();
  const thread = slack.say('U0ANA', 'Hello');
  const trigger: SlackTrigger = { type: 'slack', credential: 'slack', channels: [], from: [], approvers };
  const voice = slackVoice(trigger, { kind: 'slack', channel: thread.channel, ts: thread.ts }, [slack.credential()]);
  return { slack, thread, voice };
}

test('a post that got no answer is made once, and is found by its mark', async () => {
  const { slack, thread, voice } = await setUp();
  slack.pageSize = 2;
  slack.say('U0ROBOT', 'A copy', { thread_ts: thread.ts, blocks: [{ type: 'rich_text', block_id: 'one' }] });
  expect(await voice.find('one', since)).toBeUndefined();

  slack.failOnce('chat.postMessage', (response, answer) => void (answer(), response.destroy()));
  await expect(voice.post(post)).rejects.toMatchObject({ retryMs: 5000 });

  expect(slack.postsIn(thread)).toMatchObject([{ ts: await voice.find('one', since), shown: 'Done.\n' }]);
  expect(slack.calls.find(({ method }) => method === 'chat.postMessage')!.args).toMatchObject({
    unfurl_links: 'false',
    unfurl_media: 'false',
  });
});

test("a long thread's past is not read to find a post", async () => {
  const { slack, thread, voice } = await setUp();
  for (let at = 0; at < 500; at++) slack.say('U0ANA', 'More', { thread_ts: thread.ts, ts: `${1000 + at}.000000` });
  await voice.find('one', since);
  expect(slack.calls.map(({ method }) => method)).toEqual(['auth.test', 'conversations.replies']);
});

test('it edits, tells of a deleted post, and may acknowledge twice', async () => {
  const { slack, thread, voice } = await setUp(['U0ANA']);
  const id = await voice.post({ mark: 'one', parts: [{ kind: 'plain', text: 'Working.' }] });
  expect(await voice.edit(id, post)).toBe(true);
  expect(slack.postsIn(thread)).toMatchObject([{ shown: 'Done.\n[Approve][Deny]\n' }]);
  slack.messages.pop();
  expect(await voice.edit(id, post)).toBe(false);
  await Promise.all([voice.acknowledge(thread.ts), voice.acknowledge(thread.ts), voice.acknowledge(id)]);
  expect(thread.reactions).toEqual(['eyes']);
});

test.each([
  [429, '', 'limits the rate', 7000],
  [503, 'Down', 'with 503', 5000],
  [200, '<html>Sign in</html>', 'could not be read', 5000],
  [200, '{"ok":false,"error":"internal_error"}', 'internal_error', 5000],
  [200, '{"ok":false,"error":"not_in_channel"}', 'Invite the bot', undefined],
  [200, '{"ok":false,"error":"missing_scope","needed":"chat:write"}', '(chat:write)', undefined],
])('the answer %d %s says "%s", and is tried again in %s ms', async (status, body, words, retryMs) => {
  const { slack, voice } = await setUp();
  slack.failOnce('chat.postMessage', (response) => response.writeHead(status, { 'retry-after': '7' }).end(body));
  await expect(voice.post(post)).rejects.toMatchObject({ message: expect.stringContaining(words), retryMs });
  expect(slack.calls).toHaveLength(1);
});
