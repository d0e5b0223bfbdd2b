import { describeCounts, oneLine, plainText, type Execution, type Plan } from '@zombie/contracts';

export interface Advice {
  cause:
    | 'timeout'
    | 'memory'
    | 'limit'
    | 'service'
    | 'version'
    | 'missing_program'
    | 'blocked_host'
    | 'missing_package'
    | 'failing_tests'
    | 'failed';
  problem: string;
  fix: string;
}

export interface Failure {
  /** Undefined for set-up. */
  gate?: Plan['gates'][number];
  execution: Pick<Execution, 'problem' | 'exit_code' | 'tests'>;
  output: string;
  plan: Plan;
  /** The path of the `.zombie.yaml` to edit. */
  file: string;
}

const WRONG_VERSION =
  /^.*(?:(?:error|ERR!).*EBADENGINE|UNSUPPORTED_ENGINE|The engine "node" is incompatible|requires go >= |requires rustc \d|toolchain '.+' is not installed|requires a different Python|No interpreter found for Python|release version \d+ not supported|invalid (?:target|source) release|Unsupported class file major version|Your Ruby version is|CMake [\d.]+ or higher is required).*$/m;
const NO_PROGRAM = /The program (\S+) was not found|no such (?:sub)?command: `(\S+)`|'(cargo-\w+)' is not installed/;
const NO_PACKAGE =
  /No module named '?([\w.]+)|Cannot find (?:module|package) '([^./][^']*)'|fatal error: (\S+\.h): No such file|(?:artifact|Plugin) (\S+) .*offline/;
const OUT_OF_HEAP = /JavaScript heap out of memory|java\.lang\.OutOfMemoryError/;

const captured = (pattern: RegExp, text: string): string | undefined => {
  const found = pattern.exec(text)?.slice(1).join('');
  return found && oneLine(found, 100);
};

/** Why a step failed on the base, and what to do about it. The runtime's own word counts before the output's. */
export function adviceOn({ gate, execution, output: raw, plan, file }: Failure): Advice {
  const { problem = '', exit_code, tests } = execution;
  const output = plainText(raw).replace(/^(.{500}).+$/gm, '$1');
  const orDrop = gate ? `, or take the gate out of ${file}` : '';
  const inSetup = `Add its install to "setup" in ${file}`;

  if (/timed out after/.test(problem)) {
    const longer = `add "timeout: ${Math.ceil((gate?.timeout_ms ?? 0) / 20_000)}m" to the gate in ${file}`;
    const fix = `If it waits for input or watches files, give it the flag that makes it run once. If it is slow, ${gate ? longer : 'install less'}.`;
    return { cause: 'timeout', problem, fix };
  }
  if (/passed the memory limit/.test(problem)) {
    const size = `${Math.ceil(plan.memory_bytes / 2 ** 29)}g`;
    return {
      cause: 'memory',
      problem,
      fix: `Put "sandbox: { memory: ${size} }" in ${file}, or run fewer jobs at once.`,
    };
  }
  if (/^The command .*(processes and threads|disk)/.test(problem)) {
    const fix = /disk/.test(problem)
      ? 'Free some room on the disk of the data folder.'
      : `Raise "sandbox.pids" in ${file}.`;
    return { cause: 'limit', problem, fix };
  }
  if (/^The service/.test(problem)) {
    return { cause: 'service', problem, fix: `Mend its "command" or "ready" under "services" in ${file}.` };
  }
  if (OUT_OF_HEAP.test(output)) {
    const fix = `Raise that under "env" in ${file}, as with NODE_OPTIONS: --max-old-space-size=3072, or -Xmx for Java.`;
    return { cause: 'memory', problem: 'It ran out of its own heap.', fix };
  }
  const mismatch = WRONG_VERSION.exec(output)?.[0];
  if (mismatch) {
    const fix = `Put the version that the repo asks for first on PATH, or name a "sandbox.image" that has it in ${file}.`;
    return { cause: 'version', problem: `A tool has the wrong version: ${oneLine(mismatch.trim(), 300)}`, fix };
  }
  const program = captured(NO_PROGRAM, `${problem}\n${output}`);
  if (program ?? /^A program was not found/.test(problem)) {
    const fix = `Install it on this machine's PATH. Or ${inSetup.replace('A', 'a')}, into $HOME/.local/bin${orDrop}.`;
    return {
      cause: 'missing_program',
      problem: `${program ? `The program ${program}` : 'A program'} is not in the sandbox.`,
      fix,
    };
  }
  const hosts = /The sandbox blocked (.+?): see/.exec(problem)?.[1];
  if (hosts) {
    const flags = hosts.split(', ').map((host) => `--allow-host ${host.replace(/:(80|443)$| and .*/, '')}`);
    const allow = `pass ${flags.join(' ')} to "setup" and to each run, or list it under "network.allow" in a profile.`;
    const fix = gate
      ? `Gates have no network. Download what it needs in "setup" in ${file}, or ${allow}`
      : `A repo cannot grant a host, so ${allow}`;
    return { cause: 'blocked_host', problem: `The sandbox blocked ${hosts}.`, fix };
  }
  const lacking = captured(NO_PACKAGE, output);
  if (lacking && !tests?.passed) {
    return {
      cause: 'missing_package',
      problem: `It needs ${lacking}, which is not installed.`,
      fix: `${inSetup}${orDrop}.`,
    };
  }
  const unmet = [...new Set(plan.pins?.flatMap(({ tool, mismatch }) => (mismatch ? tool : [])))].join(' and ');
  const first = unmet && `First try the version of ${unmet} that the repo pins. `;
  if (tests?.failed) {
    return {
      cause: 'failing_tests',
      problem: `Tests fail before any change (${describeCounts(tests)}).`,
      fix: `${first}Mend them, or leave them out of the command in ${file}. Until then, a run must fix them, or it ends NEEDS_REVIEW.`,
    };
  }
  return {
    cause: 'failed',
    problem: problem || `It exited with code ${exit_code}.`,
    fix: `${first}Try it in a fresh clone. If it fails there too, mend the code or the command${orDrop}. If not, it may need a variable under "env" or a server under "services".`,
  };
}
