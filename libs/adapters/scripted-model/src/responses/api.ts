import type { Accepted, WireProtocol } from '../api';
import { PromptCache } from '../cache';
import { chatErrorBody } from '../chat/errors';
import { servers } from '../chat/quirks';
import { checkConversation } from '../conversation';
import { encodeEvent } from '../events';
import { digest, readPrompt } from '../prompt';
import { Rejection } from '../rejection';
import { checkBody, parseJson } from '../request';
import { neutralRequest } from './neutral';
import { itemsOf, responseOf, streamEvents } from './reply';
import { checkItems, ResponsesRequest } from './request';

/** Serves the Responses API, for clients that have it store nothing. */
export function responsesApi(apiKey: string, contextTokens: number): WireProtocol {
  const cache = new PromptCache();

  function accept(text: string): Accepted {
    const sent = parseJson(text) as object;
    const request = checkBody(ResponsesRequest, sent);
    checkItems(request);
    const body = neutralRequest(request);
    checkConversation(body.messages);
    const prompt = readPrompt(body);
    if (prompt.tokens > contextTokens) {
      throw new Rejection('Your input exceeds the context window of this model.', 400, {
        errorCode: 'context_length_exceeded',
      });
    }
    const answer: Accepted['answer'] = ({ index }, _, output) => {
      const output_tokens = output.stopReason === 'max_tokens' ? body.max_tokens : output.tokens;
      const usage = { ...cache.use(body.model, prompt, Date.now()), output_tokens };
      const id = digest(prompt.hash, index).slice(0, 32);
      const head = { id: `resp_${id}`, object: 'response', model: body.model };
      const whole = responseOf(output, head, itemsOf(output, id, request, body), usage);
      return body.stream
        ? { events: streamEvents(output, whole).map(encodeEvent), usage }
        : { events: [], whole, usage };
    };
    return { body, sent, prompt, answer };
  }

  const error = { code: 'server_error', message: 'Overloaded' };
  return {
    path: '/v1/responses',
    checkHeaders({ authorization }) {
      if (authorization === `Bearer ${apiKey}`) return;
      throw new Rejection('Incorrect API key provided', 401, { errorCode: 'invalid_api_key' });
    },
    accept,
    errorBody: (reply) => chatErrorBody(reply, servers.openai),
    overloadEvent: encodeEvent({
      type: 'response.failed',
      response: { status: 'failed', error, output: [], usage: null },
    }),
  };
}
