import { valueAt } from '@zombie/contracts';

const REFERENCE = /\$\{event\.([^}]+)\}/g;
// Where GitHub and GitLab keep the code of pull requests, forks' included.
const PROPOSED = /^(refs\/)?(pull|merge-requests)\//;

export const isTemplate = (base: string | undefined): base is string => base?.includes('${event.') ?? false;

/** The payload paths that a `base` names. */
export const pathsIn = (base = ''): string[] => [...base.matchAll(REFERENCE)].flatMap((found) => found.slice(1));

/** The ref that a `base` with `${event.…}` in it names for this payload. */
export function baseFrom(template: string, payload: string): { ref: string } | { problem: string } {
  let event: unknown;
  try {
    event = JSON.parse(payload);
  } catch {
    return { problem: `repo.base is ${template}, and the payload is not JSON.` };
  }
  let missing: string | undefined;
  const ref = template.replace(REFERENCE, (_reference, path: string) => {
    const value = valueAt(event, path);
    if (typeof value === 'number' || (typeof value === 'string' && value !== '')) return String(value);
    missing ??= path;
    return '';
  });
  if (missing) return { problem: `repo.base needs ${missing}, which the payload lacks.` };
  return PROPOSED.test(ref) ? { problem: 'repo.base names a pull request, whose code may be from a fork.' } : { ref };
}
