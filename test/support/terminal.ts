import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const TYPIST = `
import json, os, pty, sys
pid, terminal = pty.fork()
if pid == 0: os.execvp(sys.argv[2], sys.argv[2:])
steps, screen, read = json.loads(sys.argv[1]), b'', 0
while True:
    try: more = os.read(terminal, 4096)
    except OSError: break
    if not more: break
    screen += more
    if steps and steps[0][0].encode() in screen[read:]:
        os.write(terminal, steps.pop(0)[1].encode())
        read = len(screen)
print(json.dumps({'code': os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), 'screen': screen.decode()}))
`;

/** Runs a command on a real terminal. Each step waits for a text, and then types its keys. */
export async function onTerminal(
  command: string[],
  steps: [shown: string, keys: string][],
  options: { env: NodeJS.ProcessEnv; cwd: string },
): Promise<{ code: number; screen: string }> {
  const { stdout } = await promisify(execFile)('python3', ['-c', TYPIST, JSON.stringify(steps), ...command], options);
  return JSON.parse(stdout);
}
