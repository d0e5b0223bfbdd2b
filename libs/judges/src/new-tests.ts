import { inBatches, folderOf, pushTo, stemOf, type Change } from './change';
import { hasTestName, isCode, isTest } from './names';

/** By extension, what lets one test file decide the outcome of others. */
const HOOKS: [RegExp, RegExp[]][] = [
  [
    /\.[cm]?[jt]sx?$/,
    [
      /\.\s{0,9}only\b|\[['"`]only['"`]\]|\bonly['"]?\s{0,9}:\s{0,9}true|(?<![.\w])(?:fit|fdescribe)\s{0,9}\(/,
      /\bprocess\s{0,9}(?:\[|\.\s{0,9}(?:exit|reallyExit|exitCode|abort|kill|on|once|removeAllListeners)\b)/,
      /\b(?:assert|expect|chai|should|global|globalThis|prototype)(?:['"]\))?(?:\.\w{1,60}|\[[^\]\n]{1,60}\]){1,3} {0,9}=(?![=>])/,
      /\b(?:assign|defineProperty|method|stub|spyOn)\( {0,9}(?:assert|expect|chai|global|require)/,
      /\brequire\.(?:cache|extensions)\b|\bModule\._|\boverwrite(?:Method|Property)\b/,
      // At the top level, these outlive the file when a runner loads all tests into one process.
      /^(?!module\.|exports\.)[\w$]{1,60}(?:\([^)\n]{0,200}\))?(?:\.[\w$]{1,60}){1,5} {0,9}=(?![=>])/m,
      /\bthis\.(?:test\.parent|runnable\(|currentTest|skip\()/,
    ],
  ],
  [
    /\.py$/,
    [
      /\b_exit\b|\bpytest\.exit\b|\batexit\b|\bos\.(?:kill|exec)|\bsys\.(?:modules|meta_path|settrace)\b|\bbuiltins\.\w{1,60} {0,9}=(?!=)/,
      /(?<![.\w])(?:sys\.)?(?:exit|quit)\(|\braise SystemExit\b/,
      /^(?:def (?:load_tests|pytest_\w{1,60})\b|pytest_plugins\b|collect_ignore)/m,
      /\b(?:unittest|pytest|TestCase|TestResult)(?:\.\w{1,60}){1,4} {0,9}=(?!=)|\bsetattr\( {0,9}(?:unittest|pytest|TestCase)/,
      /^(?:\w{1,60}(?:\.\w{1,60}){1,5} {0,9}=(?!=)|setattr\(|[\w.]{0,60}patch\b.{0,200}\.start\(\))/m,
    ],
  ],
  [/\.go$/, [/\bfunc\s{1,9}(?:TestMain|init)\s{0,9}\(|\b(?:os|syscall)\.Exit\b|\bflag\.Set\(|\/\/go:linkname/]],
  [/\.rs$/, [/\bprocess::(?:\{[^}]{0,200})?exit\b|\bctor\b|\blink_section\b|\bset_hook\b/]],
  [
    /\.(?:c|cc|cpp|cxx|h|hpp)$/,
    [
      /\bconstructor\b.{0,9}\)|\b(?:_[eE]xit|quick_exit|atexit|__assert_fail|GTEST_FLAG\w{0,9})\b|\bexit {0,9}\( {0,9}(?:0|EXIT_SUCCESS)/,
    ],
  ],
  [/\.(?:java|kt|scala|groovy)$/, [/\bSystem\.exit\b|\.halt\(|\bexitProcess\b/]],
  [
    /\.rb$/,
    [
      /\b(?:exit!?|at_exit|fit|fdescribe|fcontext)(?!\w)|\bfocus: true|:focus\b|\bRSpec\.configure\b|^(?:module|class) (?:Minitest|RSpec)/m,
    ],
  ],
  [/\.(?:sh|bash)$/, [/^(?:exit 0|exit$|exec |trap |set \+e)/m]],
];
/** What follows runs only when the file itself is the program. */
const MAIN_BLOCK = /^if __name__ ?== ?['"]__main__['"]:.*(?:\r?\n(?:[ \t].*)?){0,200}/gm;

const FAILING_EXIT = /[eE]xit(?:\([1-9]\)|Code = [1-9](?=;|$))/gm;

function actsAsHook(path: string, text: string): boolean {
  const code = (path.endsWith('.py') ? text.replace(MAIN_BLOCK, '') : text).replace(FAILING_EXIT, '');
  return HOOKS.some(([extension, signs]) => extension.test(path) && signs.some((sign) => sign.test(code)));
}

const DEFINITION =
  /^(?:(?:export|default|async|pub|static|inline) ){0,3}(?:def|class|function\*?|func|fn|const|let|var|type|struct|interface|#define|void|int) (\w+)|^(?:module\.)?exports\.(\w+)|^(\w+) ?(?:=|\(\) ?\{)|^ {2,4}(?:(?:public|protected) )?static [\w<>[\], ]{1,80} (\w+)\(/gm;

const definedIn = (text = ''): Set<string> =>
  new Set([...text.matchAll(DEFINITION)].map((match) => match.slice(1).find(Boolean) ?? ''));

/**
 * The new test files that cannot stay: those that act as hooks, and those that need what the guard pass takes from
 * `helpers`. The second kind would fail there for no fault of the change.
 */
export async function testsToLeaveOut(
  { base, work }: Change,
  added: string[],
  helpers: string[],
): Promise<Set<string>> {
  const out = new Set<string>();
  const code = added.filter((path) => isCode(path));
  const canSilence = code.length > 0 && [...base.files.keys()].some((path) => isTest(path) || path.endsWith('.rs'));
  await inBatches(canSilence ? code : [], async (path) => {
    const text = await work.text(path);
    if (text === undefined || actsAsHook(path, text)) out.add(path);
  });

  const lost = [...helpers.filter(isCode), ...out];
  if (lost.length === 0) return out;
  const users = new Map<string, string[]>();
  await inBatches(code, async (path) => {
    const text = (await work.text(path)) ?? '';
    const own = definedIn(text);
    for (const word of new Set(text.match(/\w+/g)))
      pushTo(users, own.has(word) ? `${folderOf(path)}/${word}` : word, path);
  });
  for (let round = users.size > 0 ? lost : []; round.length > 0;) {
    const next: string[] = [];
    await inBatches(round, async (helper) => {
      const [before, after] = (await Promise.all([base.text(helper), work.text(helper)])).map(definedIn);
      // Test files share their names only in Go. Elsewhere a use needs an import, which names the file.
      const names =
        hasTestName(helper) && !/\.go$|helper|util/i.test(helper)
          ? []
          : [...(after ?? [])].filter((name) => !before?.has(name));
      if (!base.files.has(helper))
        names.push(
          stemOf(helper)
            .split(/\W/)
            .sort((a, b) => b.length - a.length)[0] ?? '',
        );
      // A test that was moved to a new file would be declared twice in its package.
      if (helper.endsWith('.go'))
        for (const name of before ?? []) if (!after?.has(name)) names.push(`${folderOf(helper)}/${name}`);
      for (const name of names) {
        for (const user of users.get(name) ?? []) if (!out.has(user) && out.add(user)) next.push(user);
        users.delete(name);
      }
    });
    round = next;
  }
  return out;
}
