import type { DoctorFinding } from './doctor-finding';

/** `version` is the first line of `git --version`. */
export function gitFinding(version: string): DoctorFinding {
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
  if (major > 2 || (major === 2 && minor >= 38)) return { name: 'git', status: 'ok', detail: version };
  const detail = `${version}. Install 2.38 or later: "run resume --update" needs it, and so does telling whether a branch still merges.`;
  return { name: 'git', status: 'warning', detail };
}
