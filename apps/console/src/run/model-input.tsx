import { counted, piecesOf, requestBehind, type RequestEvent } from '@zombie/narrate';
import { bodyOf, rebuildRequest } from '@zombie/transcript';
import { Download, Sparkles } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { download } from '../ui/download';
import { json } from '../ui/format';
import { Part } from '../ui/page';
import { Empty } from '../ui/states';
import { Folded, Text } from '../ui/text';
import { Blocks } from './blocks';
import type { LogView } from './log';
import { readableRequest, type ReadableRequest } from './readable-request';

const ROLES = { user: 'To the model', assistant: 'From the model', system: 'Instructions' };

/** `body` gives what is downloaded, which for an outside agent is exactly what was sent. */
function rebuilt(events: LogView['events'], sent: RequestEvent): ReadableRequest & { body: () => string } {
  const pieces = piecesOf(events, sent);
  if (pieces) return { ...readableRequest(pieces), body: () => bodyOf(pieces, sent.data.max_tokens) };
  const { request } = rebuildRequest(events.slice(0, sent.seq - 1), sent.data);
  return { ...request, body: () => json(request) };
}

/** The request behind step `seq`, rebuilt from the log. */
export function ModelInput({ log: { events }, seq }: { log: LogView; seq: number }): ReactNode {
  const [shown, setShown] = useState(3);
  const sent = requestBehind(events, seq);
  const request = useMemo(() => sent && rebuilt(events, sent), [sent, events]);
  if (!sent || !request) return <Empty icon={Sparkles} title="Nothing had been sent to the model by this step" />;
  const { model, system, tools, messages, body } = request;
  const first = Math.max(0, messages.length - shown);
  return (
    <>
      <div className="row apart">
        <p className="quiet">
          The request of step {sent.seq} to {model}, with {counted(messages.length, 'message')}.
        </p>
        <button
          className="icon-button small"
          aria-label="Download the request"
          title="Download"
          onClick={() => download(`request-${sent.seq}.json`, body())}
        >
          <Download />
        </button>
      </div>
      <div>
        <Folded summary="System prompt">
          <Text text={system} />
        </Folded>
        <Folded summary={counted(tools.length, 'tool')}>
          {tools.map(({ name, description, input_schema }, index) => (
            <Folded key={index} summary={<code>{name}</code>}>
              <Text text={`${description}\n\n${json(input_schema)}`} />
            </Folded>
          ))}
        </Folded>
      </div>
      {first > 0 && (
        <button className="button" onClick={() => setShown(shown + 40)}>
          Show earlier messages ({first})
        </button>
      )}
      {messages.slice(first).map(({ role, blocks }, index) => (
        <Part key={first + index} title={`${first + index + 1}. ${ROLES[role]}`}>
          <Blocks blocks={blocks} look={role === 'assistant' ? 'prose' : 'code'} />
        </Part>
      ))}
    </>
  );
}
