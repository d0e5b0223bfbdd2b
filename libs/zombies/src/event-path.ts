/** The value at a dotted path, such as `alerts.0.labels.severity`. */
export const valueAt = (payload: unknown, path: string): unknown =>
  path
    .split('.')
    .reduce<unknown>(
      (value, key) =>
        typeof value === 'object' && value !== null && Object.hasOwn(value, key)
          ? (value as Record<string, unknown>)[key]
          : undefined,
      payload,
    );

const REFERENCE = /\$\{event\.([^}]+)\}/g;
// Where GitHub and GitLab keep the code of pull requests, forks' included.
const PROPOSED = /^(refs\/)?(pull|merge-requests)\//;

export const isTemplate = (base: string | undefined): base is string => base?.includes('${event.') ?? false;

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
