import { join } from 'node:path';
import { KNOWN_PROGRAMS } from '@zombie/agents';
import { messageOf, oneLine } from '@zombie/contracts';
import { programVersion, type Sandbox } from '@zombie/sandbox';
import type { DoctorFinding } from './doctor-finding';

type Known = (typeof KNOWN_PROGRAMS)[number];

/** `said` is what the program prints for `--version`. */
export function agentFinding({ name, tested, install }: Known, said: string): DoctorFinding {
  const version = /\d+\.\d+\.\d+[\w.+-]*/.exec(said)?.[0];
  if (version && tested.includes(version)) return { name, status: 'ok', detail: `${version}, which has been tested` };
  const found = version ?? `Its version, ${JSON.stringify(oneLine(said, 80))},`;
  const detail = `${found} has not been tested. If the gateway refuses its requests, run: ${install}@${tested.at(-1)}`;
  return { name, status: 'warning', detail };
}

/** Nobody needs an outside agent, so none of these is a problem. Its folders are made in `folder`. */
export const agentFindings = (sandbox: Sandbox, folder: string, image?: string): Promise<DoctorFinding[]> =>
  Promise.all(
    KNOWN_PROGRAMS.map(async (known): Promise<DoctorFinding> => {
      const { name, program, install } = known;
      try {
        const said = await programVersion(sandbox, program, { prefix: join(folder, 'zombie-check-'), image });
        if (said !== undefined) return agentFinding(known, said);
        const absent = sandbox.locate
          ? `not installed. For --agent ${name}, run: ${install}`
          : `not in ${image ?? 'the default image. --image looks in another'}`;
        return { name, status: 'ok', detail: absent };
      } catch (error) {
        const detail = `"${program} --version" fails in the sandbox: ${oneLine(messageOf(error), 300)}`;
        return { name, status: 'warning', detail };
      }
    }),
  );
