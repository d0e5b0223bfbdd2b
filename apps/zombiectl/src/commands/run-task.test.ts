import { expect, test } from 'vitest';
import { specOf, taskIn } from './run-task';

const COMMANDS = ['status', 'wait', 'resume', 'accept', 'diff', 'cancel'];
const github = { apiUrl: 'https://api.github.com', token: undefined };

test.each(['Fix the rounding', 'status page is blank', '修复舍入错误', 'Fix\nit', 'https://github.com/a/b/issues/1'])(
  '%j is a task',
  (text) => expect(taskIn([text], COMMANDS)).toBe(text),
);

test.each([
  [['staus'], /Did you mean "zombiectl run status"/],
  [['resme', 'run_abc'], /Did you mean "zombiectl run resume"/],
  [['cancel run_abc --json'], /Did you mean "zombiectl run cancel"/],
  [['list'], /Did you mean "zombiectl runs list"/],
  [['check'], /Did you mean "zombiectl run --check"/],
  [['logs'], /one word is too little/],
  [['run_abc'], /one word is too little/],
  [['Fix', 'the', 'rounding'], /got 3 arguments. Give a task as a sentence in quotes/],
  [[import.meta.filename], /is a path/],
  [[' '], /The task is empty/],
])('%j starts no run', (args, message) => expect(() => taskIn(args, COMMANDS)).toThrow(message));

test.each([
  'https://github.com/acme/shop',
  'https://github.com/acme/shop/pull/3',
  'https://github.com/acme/shop/issues/new',
  'https://tracker.example/acme/shop/issues/3',
])('%s is no issue', (url) => expect(specOf(url, github)).rejects.toThrow("is not a GitHub issue's URL"));

test('text that links to no issue is the spec', async () => {
  expect(await specOf('Follow https://docs.example/a.\r\nNow', github)).toBe('Follow https://docs.example/a.\nNow');
});
