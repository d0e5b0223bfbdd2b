import type { IncomingHttpHeaders } from 'node:http';
import type { InputUsage } from './cache';
import type { Output } from './output';
import type { CountedPrompt } from './prompt';
import type { ErrorReply } from './rejection';
import type { MessagesRequest } from './request';
import type { Answer, Turn } from './script';

export type Billed = InputUsage & { output_tokens: number };

export interface Accepted {
  body: MessagesRequest;
  sent: object;
  prompt: CountedPrompt;
  /** The stream's events, ready to send, and the reply for a request that asks for no stream. */
  answer: (turn: Turn, answer: Answer, output: Output) => { events: string[]; whole?: object; usage: Billed };
}

/** One wire protocol. Its checks throw a Rejection. */
export interface WireProtocol {
  path: string;
  checkHeaders(headers: IncomingHttpHeaders): void;
  accept(text: string, headers: IncomingHttpHeaders): Accepted;
  /** Answers at `path`/count_tokens. */
  count?: (text: string, headers: IncomingHttpHeaders) => object;
  errorBody(reply: ErrorReply, requestId: unknown): object;
  overloadEvent: string;
}
