import { sign } from 'node:crypto';
import { expect, test } from 'vitest';
import { startGitHub, TOKEN } from './support/github';
import { userOf } from './support/github-repo';
import { createRepo, git } from './support/repo';

const SHOP = '/repos/acme/shop';

async function setUp() {
  const hub = await startGitHub(createRepo());
  const send = (route: string, body?: object, headers = {}) => {
    const [method, path] = route.split(' ');
    const all = { authorization: `Bearer ${TOKEN}`, ...headers };
    return fetch(hub.apiUrl + path, { method, headers: all, body: body && JSON.stringify(body) });
  };
  const json = async (...args: Parameters<typeof send>) => JSON.parse(await (await send(...args)).text());
  return { hub, send, json, issue: hub.repo.open(userOf('sam'), 'Hello', null) };
}

test("a request or an answer that does not fit GitHub's description fails the check", async () => {
  const { hub, send, issue } = await setUp();
  for (const [route, body, fault] of [
    [`GET ${SHOP}/tickets`, undefined, 'GitHub has no such operation'],
    [`GET ${SHOP}/issues?limit=5`, undefined, 'no parameter "limit"'],
    [`GET ${SHOP}/issues?sort=newest`, undefined, 'sort must be equal to one of'],
    [`GET ${SHOP}/issues?since=yesterday`, undefined, 'since must match format'],
    [`GET ${SHOP}/issues/first`, undefined, 'issue_number must be integer'],
    [`POST ${SHOP}/issues/1/comments`, { body: 7 }, 'body/body must be string'],
    [`POST ${SHOP}/issues/1/comments`, { body: 'Hi', owner: 'acme' }, 'no field "owner"'],
    [`POST ${SHOP}/issues/1/comments`, undefined, 'the body is missing'],
    [`GET ${SHOP}/forks`, undefined, 'the stand-in lacks it'],
    ['POST /../graphql', { query: '{ viewer { name } }' }, 'no field "name"'],
  ] as const) {
    expect((await send(route, body)).ok).toBe(false);
    expect(hub.check).toThrow(fault);
  }
  await send(`GET ${SHOP}/issues/1`);
  expect(hub.check).not.toThrow();

  issue.created_at = 'today';
  await send(`GET ${SHOP}/issues/1`);
  expect(hub.check).toThrow('answer/created_at must match format');

  hub.intercept = () => ({ status: 418, body: 'On purpose' });
  expect((await send(`GET ${SHOP}/issues/1`)).status).toBe(418);
  expect(hub.check).not.toThrow();
});

test('lists have pages, and a reading that has not changed is free', async () => {
  const { hub, send, issue } = await setUp();
  hub.repo.open(userOf('sam'), 'Second', null).updated_at = '2020-01-01T00:00:00Z';
  const route = `GET ${SHOP}/issues?sort=updated&per_page=1`;
  const first = await send(route);
  expect(await first.json()).toMatchObject([{ title: 'Hello' }]);
  expect(first.headers.get('link')).toContain('page=2>; rel="next"');
  expect(first.headers.has('date')).toBe(true);

  const again = () => send(route, undefined, { 'if-none-match': first.headers.get('etag') });
  expect([(await again()).status, hub.usage]).toMatchObject([304, { requests: 2, used: 1 }]);
  issue.title = 'Changed';
  hub.usage.limit = 2;
  expect([(await again()).status, (await again()).status]).toEqual([200, 403]);
});

test('mergeable is null at the first look after a change', async () => {
  const { hub, json } = await setUp();
  const commitOn = (branch: string) =>
    git(hub.dir, 'branch', '-f', branch, git(hub.dir, 'commit-tree', 'main^{tree}', '-p', 'main', '-m', branch));
  const look = async () => (await json(`GET ${SHOP}/pulls/2`)).mergeable;
  commitOn('fix');
  await json(`POST ${SHOP}/pulls`, { title: 'Fix', head: 'fix', base: 'main' });
  expect([await look(), await look()]).toEqual([null, true]);
  commitOn('main');
  expect([await look(), await look()]).toEqual([null, true]);
});

test("an App's signed JWT buys a token for the API and git, until it expires", async () => {
  const { hub, send, json } = await setUp();
  const [app, other] = [hub.apps.add(), hub.apps.add('other')];
  const bearing = (token: string) => ({ authorization: `Bearer ${token}` });
  const jwt = (key: string, lifeSeconds = 540) => {
    const now = Math.floor(Date.now() / 1000);
    const parts = [{ alg: 'RS256' }, { iss: app.id, iat: now - 60, exp: now + lifeSeconds }];
    const text = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
    return bearing(`${text}.${sign('sha256', Buffer.from(text), key).toString('base64url')}`);
  };
  for (const wrong of [jwt(other.privateKey), jwt(app.privateKey, -1), jwt(app.privateKey, 3600), {}]) {
    expect((await send('GET /app', undefined, wrong)).status).toBe(401);
  }
  expect(await json('GET /app', undefined, jwt(app.privateKey))).toMatchObject({ slug: 'zed-app' });
  const { id } = await json(`GET ${SHOP}/installation`, undefined, jwt(app.privateKey));
  const { token } = await json(`POST /app/installations/${id}/access_tokens`, {}, jwt(app.privateKey));

  const headers = { authorization: `Basic ${btoa(`x-access-token:${token}`)}` };
  const statuses = async () => [
    (await send(`POST ${SHOP}/issues/1/comments`, { body: 'Hi' }, bearing(token))).status,
    (await send('GET /user', undefined, bearing(token))).status,
    (await fetch(`${hub.url}/info/refs?service=git-receive-pack`, { headers })).status,
  ];
  expect(await statuses()).toEqual([201, 403, 200]);
  expect(hub.issues[1]!.comments).toMatchObject([{ user: { login: 'zed-app[bot]', type: 'Bot' } }]);
  hub.apps.expireTokens();
  expect(await statuses()).toEqual([401, 401, 401]);
});
