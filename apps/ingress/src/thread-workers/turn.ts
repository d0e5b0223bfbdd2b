import type { Bus } from '@zombie/messaging';
import { Overtaken } from '@zombie/threads';

const BEAT_MS = 1000;
/** Well under the time for which a worker must be silent to lose its lease. */
const SURE_MS = 3500;

/**
 * One worker's turn at a thread's task. A forge has no conditional post, so nothing there would refuse a worker that
 * has been replaced. So no turn begins while another answers, and one that could not have answered for a while is over.
 */
export class Turn implements Disposable {
  private heardAt = Date.now();
  private readonly held: Disposable;
  private readonly beat: NodeJS.Timeout;

  private constructor(
    { liveness }: Bus,
    key: string,
    readonly signal: AbortSignal,
  ) {
    this.held = liveness.hold('thread', key);
    const hear = async (): Promise<void> => {
      if ((await liveness.isHeld('thread', key)) && !this.isOver) this.heardAt = Date.now();
    };
    this.beat = setInterval(() => void hear(), BEAT_MS);
  }

  /** Undefined if it is another worker's. */
  static async begin(bus: Bus, key: string, signal: AbortSignal): Promise<Turn | undefined> {
    const asked = Date.now();
    const isFree = !(await bus.liveness.isHeld('thread', key)) && Date.now() - asked <= SURE_MS;
    return isFree ? new Turn(bus, key, signal) : undefined;
  }

  get isOver(): boolean {
    return Date.now() - this.heardAt > SURE_MS;
  }

  /** The last thing before a step that must not come late. */
  confirm(): void {
    if (this.isOver) throw new Overtaken();
  }

  [Symbol.dispose](): void {
    clearInterval(this.beat);
    this.held[Symbol.dispose]();
  }
}
