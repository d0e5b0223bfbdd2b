import { PlaceError, type Place, type Post, type Voice } from '@zombie/contracts';
import { ThreadRuns } from '../../../apps/ingress/src/thread-workers/thread-runs';
import { Voices } from '../../../apps/ingress/src/thread-workers/voices';
import type { Simulated } from '../installation';

const TIMEOUT_MS = 5000;
const numberOf = (place: Place) => (place as { number: number }).number;

/** Issues and pull requests in memory. The weather takes a call that changes one for a write. */
export class Forge {
  readonly acknowledged = new Set<string>();
  /** The runs whose pull request is closed. */
  readonly closed = new Set<string>();
  downUntil = 0;
  /** How long a call takes, each way. */
  delayMs = () => 20;
  /** Whether it says that a pull request is closed, when it is asked. */
  answers = () => true;
  private readonly comments = new Map<number, Post[]>();

  constructor(private readonly sim: Simulated) {
    const { world } = sim;
    world.replace(Voices.prototype, 'at', (_zombie: unknown, place: Place) =>
      Promise.resolve({ voice: this.voiceAt(place), hasApprovers: true }),
    );
    world.replace(
      ThreadRuns.prototype,
      'closedPull' as never,
      async (_zombie: unknown, { request }: { request: { run: string } }) => {
        await world.sleep(this.delayMs());
        return this.closed.has(request.run) && this.answers() ? 'Its pull request is closed.' : undefined;
      },
    );
  }

  postsAt(place: Place) {
    if (!this.comments.has(numberOf(place))) this.comments.set(numberOf(place), []);
    return this.comments.get(numberOf(place))!;
  }

  private voiceAt(place: Place): Voice {
    const posts = this.postsAt(place);
    return {
      acknowledge: (ref) => this.call(`place.acknowledge.${ref}`, () => void this.acknowledged.add(ref)),
      find: (mark) =>
        this.call(`find.${mark}`, () => {
          const at = posts.findIndex((post) => post.mark === mark);
          return at < 0 ? undefined : String(at);
        }),
      post: (post) => this.call(`place.post.${post.mark}`, () => String(posts.push(post) - 1)),
      edit: (id, post) => this.call(`place.edit.${post.mark}`, () => Boolean((posts[Number(id)] = post))),
    };
  }

  private call<Result>(subject: string, serve: () => Result) {
    const { world, network } = this.sim;
    const [caller, request] = [world.current, { subject, reply: 'answer', data: '' }];
    return new Promise<Result>((resolve, reject) => {
      const fail = (ms: number) => world.after(ms, caller, () => reject(new PlaceError('No answer.', 1000)));
      const mishap = network.weather?.sent(request, caller);
      if (mishap === 'lose' || world.now < this.downUntil) return void fail(mishap === 'lose' ? TIMEOUT_MS : 20);
      world.after(this.delayMs() + (Number(mishap) || 0), world.outside, () => {
        this.sim.note(`${caller.name} called ${subject}`);
        const result = serve();
        if (network.weather?.delivered({ subject: 'answer', data: '' }, caller, request) === 'lose') fail(TIMEOUT_MS);
        else world.after(this.delayMs(), caller, () => resolve(result));
      });
    });
  }
}
