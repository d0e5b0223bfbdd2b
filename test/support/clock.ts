import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch } from './repo';

/** A running clock for the processes that are given `env`. `set` moves it for all of them. */
export function clockAt(time: string | number) {
  const dir = scratch({
    'clock.cjs': `const Real = Date;
      const read = () => Number(require('node:fs').readFileSync(__dirname + '/offset', 'utf8'));
      let by = read();
      setInterval(() => { try { by = read(); } catch {} }, 20).unref();
      globalThis.Date = class extends Real {
        constructor(...args) { super(...(args.length ? args : [Real.now() + by])); }
        static now() { return Real.now() + by; }
        static [Symbol.hasInstance](value) { return value instanceof Real; }
      };`,
  });
  const set = (to: string | number) => {
    writeFileSync(join(dir, 'next'), String(Math.round(new Date(to).getTime() - Date.now())));
    renameSync(join(dir, 'next'), join(dir, 'offset'));
  };
  set(time);
  return { set, env: { NODE_OPTIONS: `--require ${join(dir, 'clock.cjs')}` } };
}
