import type { PinnedTool } from '@zombie/contracts';
import { runAside } from './aside';
import { versionIn } from './local/versions';
import type { Sandbox } from './sandbox';

const QUESTIONS: Record<PinnedTool, string> = {
  node: 'node --version',
  python: 'python3 --version',
  rust: 'rustc --version',
  go: 'go env GOVERSION',
  java: "java -version 2>&1 | grep ' version \"'",
  ruby: 'ruby --version',
};

type Versions = Partial<Record<PinnedTool, { usual?: string; installed?: string[] }>>;

/** The version of each tool that commands get with no pin, and those that the sandbox can switch to. */
export async function toolVersions(
  sandbox: Sandbox,
  tools: readonly PinnedTool[],
  { prefix, image }: { prefix: string; image?: string },
): Promise<Versions> {
  const script = `${tools.map((tool) => `echo "${tool} $(${QUESTIONS[tool]})" &`).join('\n')}\nwait`;
  const lines = (await runAside(sandbox, prefix, script, { image })).stdout.toString().split('\n');
  return Object.fromEntries(
    tools.map((tool) => {
      const usual = versionIn(tool, lines.find((line) => line.startsWith(`${tool} `)) ?? '');
      return [tool, { usual, installed: sandbox.installed?.(tool) }];
    }),
  );
}
