import { oneLine, type Execution, type Inferred } from '@zombie/contracts';

const NOTICE = /^\[left out\] (\S{1,200}): (.{1,1000}) \(([^()\n]{1,200})\)$/m;

/** Which hooks can be installed shows only in set-up. Their gate then starts its stderr with a notice of the others. */
export function leftOutBy({ stderr }: Pick<Execution, 'stderr'>): Inferred[] {
  const [, from, what = '', why = ''] = NOTICE.exec('text' in stderr ? stderr.text.slice(0, 1500) : '') ?? [];
  return from ? [{ what: oneLine(what, 1000), from: oneLine(from, 200), left_out: oneLine(why, 200) }] : [];
}
