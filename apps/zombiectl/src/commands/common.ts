import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { BadInput, NotFound, oneLine, RunId } from '@zombie/contracts';
import { inHome, type Settings } from '@zombie/hosting/settings';
import type { Api } from '../client/api';
import { ask } from '../client/ask';

export interface CommonOptions {
  json?: boolean;
}

export const actorOf = ({ env }: Settings): string =>
  oneLine(env.USER ?? env.LOGNAME ?? basename(env.HOME ?? ''), 64) || 'cli';

export function runIdOf(text: string): string {
  if (RunId.safeParse(text).success) return text;
  const fix = /\.jsonl$/i.test(text)
    ? 'Read an export with "zombiectl replay --from FILE".'
    : '"zombiectl runs list" shows the ids.';
  throw new BadInput(`${JSON.stringify(text)} is not a run id. ${fix}`);
}

/** The scripted demo keeps its runs and its pretend spend apart from real ones. */
export const demoSettings = (settings: Settings): Settings => ({
  ...settings,
  home: inHome(settings, 'demo'),
  remote: undefined,
  natsUrl: undefined,
  kurrentUrl: undefined,
});

/** Reads about one run, which may be a demo's. */
export async function readRun<Result>(settings: Settings, read: (api: Api) => Promise<Result>): Promise<Result> {
  try {
    return await ask(settings, read);
  } catch (error) {
    const demo = demoSettings(settings);
    if (!(error instanceof NotFound && existsSync(demo.home))) throw error;
    return ask(demo, read);
  }
}

/** An option as it is typed, from commander's name for it. */
export const flagOf = (name: string): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

export function dollarsOf(text: string, flag = '--budget', or = ''): number {
  const dollars = /^\$?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text.replace('$', '')) : 0;
  if (dollars > 0 && dollars <= 1_000_000) return dollars;
  throw new BadInput(`${flag} ${text}: give dollars above 0 and up to 1000000, such as 2.50${or}.`);
}
