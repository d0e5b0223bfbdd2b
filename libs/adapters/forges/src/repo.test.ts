import { expect, test } from 'vitest';
import { repoAt, siteOf } from './repo';

const [COM, CORP, LOCAL] = ['https://api.github.com', 'https://git.corp.example/api/v3', 'http://127.0.0.1:4000'];

test.each([
  ['https://github.com/acme/shop.git', COM],
  ['https://GitHub.com/acme/shop/', COM],
  ['git@github.com:acme/shop.git', COM],
  ['github.com:/acme/shop', COM],
  ['git@github.com-work:acme/shop.git', COM],
  ['ssh://git@ssh.github.com:443/acme/shop.git', COM],
  ['https://git.corp.example/acme/shop.git', CORP],
  ['ssh://git@git.corp.example:2222/acme/shop.git', CORP],
  ['work:acme/shop.git', CORP],
  ['https://octo.ghe.com/acme/shop', 'https://api.octo.ghe.com'],
  ['http://localhost:5000/acme/shop.git', LOCAL],
  ['https://github.com/acme/shop.git', LOCAL],
  ['/srv/git/acme/shop.git', LOCAL],
  ['file:///srv/git/acme/shop/.git', LOCAL],
])('%s is acme/shop at %s', (url, apiUrl) => {
  expect(repoAt(url, { apiUrl, token: undefined })).toEqual({ owner: 'acme', repo: 'shop' });
});

test.each([
  ['https://gitlab.com/acme/shop.git', COM],
  ['git@gitlab.com:acme/shop.git', LOCAL],
  ['https://github.com.example.org/acme/shop.git', COM],
  ['https://example.org/github.com/shop.git', COM],
  ['https://code.example.org/acme/shop.git', CORP],
  ['/srv/git/acme/shop.git', COM],
  ['https://github.com/shop.git', COM],
  ['git@github.com:acme/..', COM],
  ['', LOCAL],
])('%s is not served by %s', (url, apiUrl) => {
  expect(repoAt(url, { apiUrl, token: undefined })).toBeUndefined();
});

test.each([
  ['https://codeberg.org/acme/shop', 'https://codeberg.org/api/v1'],
  ['https://me@corp.example:3000/tools/git/acme/shop.git/', 'https://corp.example:3000/tools/git/api/v1'],
  ['ssh://git@git.corp.example:2222/acme/shop.git', 'https://git.corp.example/api/v1'],
  ['/srv/git/acme/shop.git', undefined],
])("Gitea's API for %s is %s", (url, apiUrl) => {
  const site = apiUrl && { kind: 'gitea', apiUrl, repo: { owner: 'acme', repo: 'shop' } };
  expect(siteOf(url, 'gitea', { apiUrl: COM, token: undefined })).toEqual(site);
});
