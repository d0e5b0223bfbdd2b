import { expect, test } from 'vitest';
import { inferForge, readRepos, readToken } from './teammate-answers';

test('repos are parted by commas or spaces, and each counts once', () => {
  expect(readRepos('acme/shop, git@github.com:acme/web.git  acme/shop\n')).toEqual([
    'https://github.com/acme/shop',
    'https://github.com/acme/web',
  ]);
});

test.each([
  ['', 'There is no repo'],
  ['ghp_secret', /^That is no repo\.(?!.*secret)/],
  ['acme/shop https://codeberg.org/a/b', 'Give each site a zombie of its own'],
  ['git@gitlab.com:acme/shop.git', 'is none of them'],
])('the repos %j are refused', (typed, message) => expect(() => readRepos(typed)).toThrow(message));

test.each([
  ['github.com', 'github'],
  ['code.example.com', 'github'],
  ['codeberg.org', 'forgejo'],
  ['gitea.example.com:3000', 'gitea'],
  ['git.example.com', undefined],
])('the forge at %s is %s', (host, forge) => {
  const github = { apiUrl: 'https://code.example.com/api/v3', token: undefined };
  expect(inferForge(`https://${host}/acme/gitea`, github)).toBe(forge);
});

test('a token is one word, whatever space is around it', () => {
  expect(readToken(' ghp_a1\r\n')).toBe('ghp_a1');
  expect(() => readToken('{"token": "ghp_a1"}')).toThrow('Give the token alone');
});
