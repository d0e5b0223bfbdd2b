import { oneLine, type Plan, type RunRequest } from '@zombie/contracts';

/** Whose settings and gates a run has, if it was started for a folder. */
export function packageLines({ flags, profile }: RunRequest, { package: used }: Plan): string[] {
  const asked = (flags.package ?? profile.repo.package ?? '').replace(/^\.?\/+|^\.$|\/+$/g, '');
  if (asked === '') return [];
  const whose = `the settings and gates of ${used === undefined ? 'the whole repo' : `the package ${used}`}`;
  return [oneLine(asked === used ? whose : `${asked} is no package with gates of its own, so these are ${whose}`, 400)];
}
