import type { IncomingHttpHeaders } from 'node:http';
import type { ErrorReply } from './rejection';
import type { MessagesRequest } from './request';

/** One accepted request, as a script sees it. */
export interface Turn {
  /** Of all accepted requests, from 0. */
  index: number;
  /** Assistant messages in this conversation so far, since its last resume. */
  step: number;
  /** With the system and developer messages, which the other fields leave out. */
  system: string;
  /** One in a namespace is `namespace.name`, here and in a call. */
  tools: string[];
  /** The text of the first user message, and of the one that last resumed the conversation. */
  opening: string;
  /** All text and tool results since the last assistant message. */
  latest: string;
  /** The tool results since the last assistant message. */
  results: { text: string; isError: boolean }[];
  /** The pictures since the last assistant message. */
  images: Buffer[];
  promptTokens: number;
  maxTokens: number;
  /** In the form of the Messages API, whichever API it came by. */
  body: MessagesRequest;
  headers: IncomingHttpHeaders;
}

export interface Answer {
  text?: string;
  /** Empty by default. Every answer starts with a thinking block. */
  thinking?: string;
  /** `json` is sent in place of the input, as it is. A custom tool's input is a string. */
  calls?: { name: string; input?: unknown; json?: string }[];
  /** By default `tool_use` when there are calls, else `end_turn`. Chat Completions gets its own word for each. */
  stopReason?: string;
  /** Report this many, at most `max_tokens`. */
  outputTokens?: number;
  /** Stop halfway through the last call's JSON, with `max_tokens` as the default stop reason. */
  cutInsideCall?: true;
  /** A coding agent's last words go through `finish`, unless they are plain. */
  plain?: true;
  failMidStream?: 'error' | 'disconnect' | 'hang';
}

export type Reply = Answer | ErrorReply;
export type Script = (turn: Turn) => Reply | Promise<Reply>;

export const say = (text: string): Answer => ({ text });

export const call = (name: string, input: unknown): Answer => ({ calls: [{ name, input }] });

export const finish = (outcome: string, summary: string, more?: object): Answer =>
  call('finish', { outcome, summary, ...more });

export const review = (verdict: string, ...problems: string[]): Answer =>
  call('submit_review', { verdict, findings: problems.map((problem) => ({ problem })) });

/** A model that can edit files ends its work by calling `finish`, as the runtime asks it to. */
export function closing(reply: Answer, { tools }: Turn): Answer {
  const { text, calls, stopReason, plain, ...rest } = reply;
  const isAsked = tools.includes('finish') && tools.some((name) => ['write_file', 'edit_file'].includes(name));
  return isAsked && text?.trim() && !calls && !stopReason && !plain ? { ...rest, ...finish('done', text) } : reply;
}

/** Answers the n-th accepted request with the n-th reply. One request too many is a rejection. */
export const inOrder =
  (...replies: Reply[]): Script =>
  ({ index, latest }) => {
    const reply = replies[index];
    if (reply) return reply;
    throw new Error(`it has ${replies.length} replies, and this is request ${index + 1}: ${latest.slice(0, 500)}`);
  };
