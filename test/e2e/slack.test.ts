import { call, say } from '@zombie/scripted-model';
import { expect, test } from 'vitest';
import { Installation } from '../support/installation';
import { service } from '../support/loopback';
import { eventually } from '../support/processes';
import { Slack, type SlackMessage } from '../support/slack';
import { createBundle, install, post, receipts } from '../support/zombies';

test('a conversation in Slack goes on through an approval, new tokens and a crash', async () => {
  const zr = new Installation();
  const slack = await Slack.start();
  const deploys = await service((_, response) => response.end('deployed'));
  const model = await zr.model(({ latest, body }) => {
    if (latest.includes('deployed')) return say('It is out.');
    if (latest.includes('Deploy it')) return call('http_request', { method: 'POST', url: deploys.url });
    if (latest.includes('Which')) return say(`I chose ${/teal|$/.exec(JSON.stringify(body.messages))![0]}.`);
    return say(latest.includes('Pick') ? 'I pick **teal**, <!channel>.' : 'Noted.');
  });
  const server = await zr.serve();
  const store = async () => {
    const body = JSON.stringify({ fields: slack.tokens, host: slack.url, force: true });
    expect((await zr.http('/v1/credentials/slack', { method: 'PUT', body })).status).toBeLessThan(300);
  };
  const shows = (thread: SlackMessage, text: string) =>
    eventually(() => {
      const found = slack.postsIn(thread).filter(({ shown }) => shown.includes(text));
      expect(found, JSON.stringify(slack.postsIn(thread).map(({ shown }) => shown))).toHaveLength(1);
      return found[0]!;
    });
  await store();
  const settings = {
    triggers: [{ type: 'slack', approvers: ['U0ANA'] }],
    tools: ['http_request'],
    network: { allow: [deploys.url] },
    approvals: [{ tool: 'http_request', method: 'POST' }],
  };
  await install(zr, createBundle('mate', settings));
  await eventually(() => expect(slack.sockets).toHaveLength(1));

  const thread = slack.say('U0BEN', '<@U0ZOMBIE> Pick a colour &amp; tell <@U0ANA>');
  const reply = (user: string, text: string) => slack.say(user, text, { thread_ts: thread.ts });
  await shows(thread, 'I pick teal, <!channel>.');
  expect(model.exchanges[0]!.turn.latest).toContain('Pick a colour & tell @ana');
  expect(thread.reactions).toEqual(['eyes']);

  reply('U0OUTSIDER', '<@U0ZOMBIE> Deploy it, intruder');
  reply('U0ROBOT', 'Deploy it, intruder');
  reply('U0BEN', 'Which did you choose?');
  await shows(thread, 'I chose teal.');

  reply('U0BEN', 'Deploy it');
  const asked = await shows(thread, '[Approve][Deny]');
  slack.press('U0BEN', asked, 'Approve');
  await eventually(() =>
    expect(slack.ephemerals).toMatchObject([{ user: 'U0BEN', text: expect.stringContaining('Only an approver') }]),
  );
  expect(deploys.seen).toEqual([]);
  slack.press('U0ANA', asked, 'Approve');
  await shows(thread, 'It is out.');
  const decided = await eventually(() => {
    const { shown } = slack.postsIn(thread).find(({ ts }) => ts === asked.ts)!;
    expect(shown).not.toContain('[Approve]');
    return shown;
  });
  expect(decided).toContain('slack:ana (U0ANA) approved');
  expect(deploys.seen).toHaveLength(1);

  const [old] = slack.sockets;
  slack.tokens = { app_token: 'xapp-1-A0ZOMBIE-standin-second', bot_token: 'xoxb-1-standin-second' };
  await store();
  await eventually(() => expect(slack.sockets.map((each) => each === old)).toEqual([false]));

  // It dies between a post and Slack's answer to that, and Slack's events are lost while it is down.
  const killed = new Promise((resolve) =>
    slack.failOnce('chat.postMessage', (_, answer) => resolve([answer(), server.kill('SIGKILL')][1])),
  );
  reply('U0BEN', 'Remember the milk');
  await killed;
  slack.losesEvents = true;
  const direct = slack.say('U0ANA', 'Pick one for me', { channel: 'D0ANA' });
  reply('U0ANA', 'Which was it again?');
  const again = await zr.serve();
  await shows(direct, 'I pick teal');
  await eventually(() =>
    expect(slack.postsIn(thread).filter(({ shown }) => shown.includes('I chose'))).toHaveLength(2),
  );
  await shows(thread, 'Noted.');

  const heard = JSON.stringify(
    model.exchanges.findLast(({ turn }) => turn.latest.includes('again'))!.turn.body.messages,
  );
  expect(heard.match(/Pick a colour|Which did|Deploy it|the milk|Which was|intruder/g)).toEqual([
    'Pick a colour',
    'Which did',
    'Deploy it',
    'the milk',
    'Which was',
  ]);
  const refused = (await receipts(zr, 'mate')).filter(({ outcome }) => outcome === 'filtered');
  expect(refused.map(({ actor }) => actor)).toEqual(['slack:olga', 'slack:U0ROBOT', 'slack:ben']);

  await post(zr, '/v1/zombies/mate/kill');
  expect((await zr.http('/v1/zombies/mate', { method: 'DELETE' })).ok).toBe(true);
  await eventually(() => expect(slack.sockets).toEqual([]));
  expect(JSON.stringify([server.seen, again.seen])).not.toMatch(/standin|ticket/);
});
