import { createHash, type KeyObject } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { BlobRef } from '@zombie/contracts';
import { hashOf, isSigned, rawKeyOf, RequestHashes } from '@zombie/event-store';
import { RunEvent, type EventData } from '@zombie/log';
import { evolve, type RunState } from '@zombie/run';
import { bodyOf, RecordedRequests, RelayedRequests } from '@zombie/transcript';
import { z } from 'zod';
import { blobsOf } from './blob-refs';
import { checkDelivery, withVerdict } from './check-delivery';
import { parsePublicKey } from './public-key';
import { otherKey, type AuditFinding, type VerifiedCommit } from './report';
import type { RunLog } from './run-log';

const Link = z.object({ seq: z.int(), hash: z.string(), signature: z.unknown().optional() });

/** Checks a log's steps in order. A bad one throws, with the reason as its message. */
export class StepChecker {
  state: RunState | undefined;
  last: RunEvent | undefined;
  requests = 0;
  signedThrough = 0;
  adoptedThrough = 0;
  /** The endings after `signedThrough`. The key has signed none of them, and a later ending may yet cover them. */
  uncovered: AuditFinding[] = [];
  readonly blobs = new Set<string>();
  deliveries: VerifiedCommit[] = [];
  private readonly transcripts = new RecordedRequests();
  private readonly relayed = new RelayedRequests();
  private readonly hashes = new RequestHashes();

  constructor(
    private readonly log: RunLog,
    private readonly key: KeyObject,
  ) {}

  async check(stored: unknown): Promise<void> {
    const event = this.linked(stored);
    for await (const ref of blobsOf(stored, this.log.blobs, this.blobs)) await this.checkBlob(ref);
    if (this.state?.lifecycle.ending && event.type !== 'run_resumed') throw new Error("It comes after the run's end.");
    if (event.type === 'model_requested') this.checkRequest(event.data);
    const state = evolve(this.state, event);
    this.transcripts.add(event);
    if (state.request.run !== this.log.run) throw new Error(`It belongs to another run, ${state.request.run}.`);
    if (event.type === 'commit_recorded') this.deliveries.push(await checkDelivery(state, event, this.log.blobs));
    this.checkSignature(event, (stored as z.infer<typeof Link>).signature);
    if (this.signedThrough === event.seq) this.deliveries = this.deliveries.map((each) => withVerdict(each, state));
    [this.state, this.last] = [state, event];
  }

  /** The hash is taken over the event as stored, since the schema drops the fields that it does not know. */
  private linked(stored: unknown): RunEvent {
    const link = Link.safeParse(stored).data;
    if (!link) throw new Error('It is not an event.');
    if (link.seq !== (this.last?.seq ?? 0) + 1) throw new Error(`Step ${link.seq} stands in its place.`);
    const hashed = { ...(stored as RunEvent), hash: undefined, signature: undefined };
    if (hashOf(this.last?.hash ?? '', hashed) !== link.hash) throw new Error('It does not match its hash.');
    const event = RunEvent.safeParse(stored).data;
    if (!event) throw new Error('It is no event that this release knows. If a newer one wrote it, upgrade.');
    return event;
  }

  private async checkBlob(ref: BlobRef): Promise<void> {
    const hash = createHash('sha256');
    let bytes = 0;
    for await (const chunk of (await this.log.blobs.open(ref)) as AsyncIterable<Buffer>) {
      if ((bytes += chunk.length) > ref.bytes) throw new Error(`The blob ${ref.blob} has over ${ref.bytes} bytes.`);
      hash.update(chunk);
    }
    if (bytes < ref.bytes) throw new Error(`The blob ${ref.blob} has only ${bytes} of its ${ref.bytes} bytes.`);
    if (hash.digest('hex') !== ref.blob) throw new Error(`The blob ${ref.blob} does not match its hash.`);
  }

  private checkRequest(requested: EventData<'model_requested'>): void {
    const { request, relayed, max_tokens, request_hash } = requested;
    const hash = relayed
      ? createHash('sha256')
          .update(bodyOf(this.relayed.add(request, relayed), max_tokens))
          .digest('hex')
      : this.hashes.of(this.transcripts.rebuild(requested).hashed);
    if (hash !== request_hash) {
      throw new Error('The request that the earlier steps give is not the one whose hash was recorded.');
    }
    this.requests++;
  }

  private checkSignature({ type, seq, hash, signature }: RunEvent, stored: unknown): void {
    if (!isDeepStrictEqual(stored, type === 'run_ended' ? signature : undefined)) {
      throw new Error('It has fields that neither its hash nor a signature covers.');
    }
    if (type !== 'run_ended') return;
    if (!signature) return void this.uncovered.push({ kind: 'unsigned', seq, reason: 'The ending is not signed.' });
    const isOwn = signature.key === rawKeyOf(this.key);
    // The key that an ending names can show damage, and never that the log is genuine.
    const key = isOwn ? this.key : parsePublicKey(signature.key);
    if (!key || !isSigned({ kind: 'ending', run: this.log.run, count: seq, hash }, signature, key)) {
      throw new Error(`Its signature does not hold: a step from ${this.signedThrough + 1} to ${seq} was rewritten.`);
    }
    if (!isOwn) return void this.uncovered.push(otherKey('The ending', seq, signature.key));
    // The head hash stands for every step before it.
    this.adoptedThrough = this.uncovered.at(-1)?.seq ?? this.adoptedThrough;
    [this.signedThrough, this.uncovered] = [seq, []];
  }
}
