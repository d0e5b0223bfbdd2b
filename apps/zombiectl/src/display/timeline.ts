import { textOf } from '@zombie/contracts';
import type { RunEvent } from '@zombie/log';
import { exactCall, isLive, isWithin, Narrator, stepOf, type Narration, type Step } from '@zombie/narrate';
import { resumesOf } from '@zombie/run';
import { indented, type Line } from '@zombie/terminal';
import { howToDecide } from './approval';

/** `live` leaves out what only an audit needs, and `every` leaves out nothing. */
type Detail = 'live' | 'full' | 'every';

const isShown = (narration: Narration, detail: Detail): boolean =>
  detail === 'live' ? isLive(narration) : detail === 'every' || isWithin(narration.level, 'bookkeeping');

/** Lays out what the narrator says of a run's events as lines for a terminal. */
export class Timeline {
  private readonly narrator = new Narrator();

  constructor(
    private readonly detail: Detail,
    private readonly words: 'gist' | 'whole' = 'gist',
    /** Nothing is told of what came before the resume with this number. */
    private readonly fromResume = 0,
  ) {}

  tell(event: RunEvent): Line[] {
    const told = this.narrator.tell(event);
    if (!isShown(told.narration, this.detail) || resumesOf(told.after) < this.fromResume) return [];
    const step = stepOf(told, true);
    // Only someone who asked for its type is shown such an event, and so it goes by that name.
    if (told.narration.level === 'everything') return [{ text: this.margin(step) + event.type, tone: 'quiet' }];
    return this.show(step);
  }

  /** For an event that is in words already. */
  show(step: Step): Line[] {
    if (step.line === null) return [];
    const margin = this.margin(step);
    const { text, tone } = this.beneath(step);
    const more = text ? [{ text: indented(text, margin.length + 2), tone }] : [];
    return [{ text: margin + step.line, tone: step.tone }, ...more];
  }

  private margin({ event, elapsed_ms, in_stage }: Step): string {
    const elapsed = Math.floor(elapsed_ms / 1000);
    const clock = `${String(Math.floor(elapsed / 60)).padStart(3)}:${String(elapsed % 60).padStart(2, '0')}`;
    return `${this.detail === 'live' ? '' : String(event.seq).padStart(4)}${clock}  ${in_stage ? '  ' : ''}`;
  }

  private beneath({ event, detail, approval }: Step): Line {
    if (event.type === 'approval_requested' && approval)
      return { text: `${exactCall(event.data)}\n${howToDecide(approval)}` };
    const whole = this.words === 'whole' && event.type === 'model_replied' && textOf(event.data.blocks).trim();
    return { text: whole || detail, tone: 'quiet' };
  }
}
