import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { Accepted, WireProtocol } from './api';
import { checkBetas } from './betas';
import { checkBreakpoints, PromptCache } from './cache';
import { checkConversation } from './conversation';
import { encodeEvent, streamEvents, wholeMessage } from './events';
import { History } from './history';
import { readPrompt } from './prompt';
import { errorBody, Rejection } from './rejection';
import { checkRequest, parseJson, type MessagesRequest } from './request';

function read(sent: unknown, headers: IncomingHttpHeaders): MessagesRequest {
  const body = checkRequest(sent);
  checkBetas(body, headers['anthropic-beta']?.toString());
  return body;
}

export function messagesApi(apiKey: string, contextTokens: number): WireProtocol {
  const history = new History();
  const cache = new PromptCache();

  function accept(text: string, headers: IncomingHttpHeaders): Accepted {
    const sent = parseJson(text) as object;
    const body = read(sent, headers);
    const prompt = readPrompt(body);
    checkConversation(body.messages);
    checkBreakpoints(prompt);
    history.check(body, prompt);
    if (prompt.tokens > contextTokens) {
      throw new Rejection(`prompt is too long: ${prompt.tokens} tokens > ${contextTokens} maximum`);
    }
    const answer: Accepted['answer'] = (_, { failMidStream }, output) => {
      const input = cache.use(body.model, prompt, Date.now());
      if (!failMidStream) history.record(prompt, { ...output, model: body.model });
      const [id, usage] = [`msg_${randomUUID().replaceAll('-', '')}`, { ...input, output_tokens: output.tokens }];
      if (!body.stream) return { events: [], whole: wholeMessage(id, body.model, input, output), usage };
      return { events: streamEvents(id, body.model, input, output).map(encodeEvent), usage };
    };
    return { body, sent, prompt, answer };
  }

  return {
    path: '/v1/messages',
    checkHeaders(headers) {
      const { 'x-api-key': key, authorization } = headers;
      if (key ? key !== apiKey : authorization !== `Bearer ${apiKey}`) throw new Rejection('Invalid API key', 401);
      if (!headers['anthropic-version']) throw new Rejection('anthropic-version: header is required');
    },
    accept,
    count: (text, headers) => ({
      input_tokens: readPrompt(read({ ...(parseJson(text) as object), max_tokens: 1 }, headers)).tokens,
    }),
    errorBody: (reply, request_id) => ({ ...errorBody(reply), request_id }),
    overloadEvent: encodeEvent(errorBody({ status: 529, message: 'Overloaded' })),
  };
}
