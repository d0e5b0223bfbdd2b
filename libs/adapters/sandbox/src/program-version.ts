import { runAside } from './aside';
import { quote } from './quote';
import type { Sandbox } from './sandbox';

const NOT_FOUND = 'no such program';

/**
 * What a program prints for `--version`, run in the sandbox with no network. Undefined if it is not on the host's PATH,
 * or for Docker in the image. Rejects if it fails.
 */
export async function programVersion(
  sandbox: Sandbox,
  name: string,
  { prefix, image }: { prefix: string; image?: string },
): Promise<string | undefined> {
  const located = sandbox.locate?.(name);
  if (sandbox.locate && !located) return undefined;
  const words = [located?.interpreter ?? [], located?.path ?? name].flat().map(quote);
  const script = `command -v ${words[0]} > /dev/null || { echo ${NOT_FOUND}; exit; }; ${words.join(' ')} --version`;
  const { exitCode, stopped, stdout, stderr } = await runAside(sandbox, prefix, script, {
    image,
    readOnly: located?.readOnly,
  });
  if (exitCode !== 0) throw new Error(`${stopped ?? `exit code ${exitCode}`}. ${stderr.toString()}`.trim());
  const said = stdout.toString().trim();
  return said === NOT_FOUND && !located ? undefined : said;
}
