import { awaitsApproval, callsStep } from '@zombie/agents';
import type { Blobs, RawCall, ToolDefinition } from '@zombie/contracts';
import type { McpTools } from '@zombie/gateway';
import type { EventBody } from '@zombie/log';
import { openStage, present, type RunState } from '@zombie/run';
import AsyncLock from 'async-lock';
import type { AbortableStep } from '../perform';
import type { Writer } from './writer';

type Result = Awaited<ReturnType<McpTools['call']>>;

/** A model's calls are bounded by its budget. A script's are bounded by this. */
const CALLS_FOR_A_REPLY = 500;

const WAITS =
  'This call needs the approval of a person. Your turn ends here, and the next one begins with its result. Do not make it again.';

const notRun = (why: string): Result => ({ text: `Not run: ${why}.`, is_error: true });

/** The profile's tools as an outside agent calls them: one at a time, by the same steps as the built-in agent's. */
export class RuntimeTools implements McpTools {
  readonly definitions: readonly ToolDefinition[];
  private readonly lock = new AsyncLock({ maxPending: Infinity });
  private made = { replies: 0, calls: 0 };

  constructor(
    private readonly writer: Writer,
    private readonly blobs: Blobs,
    private readonly turn: {
      signal: AbortSignal;
      mask(): Promise<(text: string) => string>;
      /** Why it takes no more calls. */
      closedFor(): string | undefined;
      save(): Promise<unknown>;
    },
  ) {
    this.definitions = present(writer.state.transcript.prompt, 'prompt').tools;
  }

  call(call: RawCall): Promise<Result> {
    return this.lock.acquire('call', () => this.make(call));
  }

  private async make({ name, input }: RawCall): Promise<Result> {
    const { writer, turn } = this;
    const { replies } = openStage(writer.state);
    this.made = { replies, calls: this.made.replies === replies ? this.made.calls + 1 : 1 };
    if (this.made.calls > CALLS_FOR_A_REPLY) return notRun(`over ${CALLS_FOR_A_REPLY} calls came for one reply`);
    const closed = awaitsApproval(writer.state) ? 'an earlier call waits for approval' : turn.closedFor();
    if (closed) return notRun(closed);
    // It is judged against the files as they are.
    if (name === 'finish') await turn.save();
    const json = (await turn.mask())(JSON.stringify(input));
    await writer.record(({ calls }) => [
      { type: 'call_received', data: { call_id: `call-${calls.closed + calls.open.length + 1}`, name, input: json } },
    ]);
    if (awaitsApproval(writer.state)) return { text: WAITS, is_error: false };
    for (;;) {
      const events = await this.next(writer.state);
      await writer.record(() => events);
      const result = events.find((event) => event.type === 'tool_finished')?.data;
      if (!result) continue;
      const pictures = (result.pictures ?? []).map(async (picture) => ({
        media_type: picture.media_type,
        data: Buffer.from(await this.blobs.get(picture)).toString('base64'),
      }));
      return { text: result.text, is_error: result.is_error, pictures: await Promise.all(pictures) };
    }
  }

  private async next(state: RunState): Promise<readonly EventBody[]> {
    const step = present(callsStep(state), 'open call');
    if (step.kind === 'record') return step.events;
    const { writer, turn } = this;
    await writer.exclusively((holder) => holder.commit());
    // Beside another request's commit, the log would seem to have moved on.
    const confirm = (): Promise<void> => writer.exclusively((holder) => holder.confirm());
    return writer.holder.perform(step as AbortableStep, turn.signal, confirm);
  }
}
