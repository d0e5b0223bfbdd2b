import type { EventData, eventGroups, EventType } from '@zombie/log';
import type { RunState } from '@zombie/run';

/** What a text means to its reader. Each app has its own colours for these. */
export type Tone = 'plain' | 'quiet' | 'strong' | 'busy' | 'good' | 'review' | 'warning' | 'bad';

/** How much of a log is shown. Each level has all of the one before it. */
export const LEVELS = ['outline', 'steps', 'bookkeeping', 'everything'] as const;
export type Level = (typeof LEVELS)[number];

export const isWithin = (level: Level, shown: Level): boolean => LEVELS.indexOf(level) <= LEVELS.indexOf(shown);

/** What an event is about. The console picks an icon by it. */
export type Topic =
  | ('trigger' | 'fork' | 'resume' | 'stop' | 'fault' | 'ending' | 'message' | 'money' | 'other')
  | ('stage' | 'model' | 'notice' | 'checkpoint' | 'tool' | 'approval')
  | ('command' | 'repair' | 'guard' | 'branch' | 'commit' | 'pullRequest');

/** An event in words. They may quote a model or a tool, so whoever shows them keeps them text. */
export interface Narration {
  /** What happened, in a few words and in lower case: `gate test`. */
  headline: string;
  /** What it concerns, on one line: `make test`. */
  subject?: string;
  /** The event as a line that stands alone, where `headline: subject` would not do. */
  line?: string;
  /** More, to be shown beneath. It may have several lines. */
  detail?: string;
  /** A word for how it went. */
  verdict?: string;
  /** What it took or cost. */
  figure?: string;
  /** The subject is a command, a path or the like. */
  isCode?: boolean;
  topic: Topic;
  tone?: Tone;
  level: Level;
  /** Someone who watches the run go by can do without it, whatever its level. */
  isForLater?: boolean;
  /** The id of the work that it starts or ends, by which the two are paired. */
  starts?: string;
  ends?: string;
  /** The ids of work that will never have an end. */
  abandons?: string[];
}

export const lineOf = ({ line, headline, subject }: Narration): string =>
  line ?? (subject ? `${headline}: ${subject}` : headline);

/** The run's state on either side of an event. The first event has only the one, for both. */
export interface SurroundingState {
  before: RunState;
  after: RunState;
}

export interface Surroundings extends SurroundingState {
  /** The outside agent's sub-agent whose request or call it is: `sub-agent 2`. */
  subagent?: string;
  /** The id of the work that the last line began, if it began any. */
  follows?: string;
}

export type Wording<Type extends EventType> = (data: EventData<Type>, around: Surroundings) => Narration;

/** One wording for each event of a group, so a new event does not compile until it has words. */
export type Wordings<Group extends keyof typeof eventGroups> = {
  [Type in (typeof eventGroups)[Group][number]['shape']['type']['value']]: Wording<Type>;
};
