import { useQuery } from '@tanstack/react-query';
import { adoptionNote, type InputOf } from '@zombie/api';
import { number } from '@zombie/narrate';
import { needsOnlyDelivery, resumeProblem } from '@zombie/run';
import { Ban, GitFork, MessageSquare, Play, ShieldCheck } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useLocation } from 'wouter';
import { actor, api } from '../api/client';
import { useMayAct } from '../api/session';
import { Command } from '../ui/copy';
import { Dialog, MessageField, Order, type Fields } from '../ui/dialog';
import { Facts } from '../ui/page';
import { Loaded, Notice } from '../ui/states';
import type { LogView } from './log';

const BudgetField = ({ label, required }: { label: string; required?: boolean }): ReactNode => (
  <label className="field">
    {label}
    <input name="budget" type="number" min="0.01" step="0.01" inputMode="decimal" required={required} />
  </label>
);

const orderOf = ({ message, budget }: Fields, event_id: string): InputOf<'resumeRun'>['body'] => ({
  message,
  budget_dollars: budget ? Number(budget) : undefined,
  event_id,
  actor: actor(),
});

export function Fork({ log: { state }, at, label }: { log: LogView; at: number; label: string }): ReactNode {
  const [, navigate] = useLocation();
  const { run, agent } = state.request;
  return (
    <Order
      label={label}
      icon={GitFork}
      isOffered={useMayAct() && agent !== null}
      title="Fork this run"
      confirm="Start the fork"
      send={async (fields, eventId) => {
        const body = { ...orderOf(fields, eventId), at: Number(fields.at), model: fields.model?.trim() };
        navigate(`/runs/${(await api.call('forkRun', { params: { run }, body })).id}`);
      }}
    >
      <p>
        A new run gets the conversation and the files as they were after a step. This one stays as it is, and nothing
        that it did outside is repeated.
      </p>
      <MessageField />
      <div className="fields">
        <label className="field">
          After step
          <input name="at" type="number" min="1" defaultValue={at} required />
        </label>
        <BudgetField label="Budget in $ (optional)" />
      </div>
      <label className="field">
        Model (optional)
        <input name="model" placeholder={agent?.model.id} autoCapitalize="off" spellCheck={false} />
      </label>
    </Order>
  );
}

function Resume({ log: { state } }: { log: LogView }): ReactNode {
  const { run } = state.request;
  const whole = { message: 'Go on.', budget_dollars: 1 };
  // The server's own rule says which fields this run needs, and whether any would do.
  const problem = resumeProblem(state, whole);
  const needs = (field: keyof typeof whole): boolean =>
    resumeProblem(state, { ...whole, [field]: undefined }) !== undefined;
  return (
    <Order
      label="Resume"
      icon={Play}
      isOffered={useMayAct() && !problem}
      title="Resume this run"
      confirm="Resume the run"
      send={(fields, eventId) => api.call('resumeRun', { params: { run }, body: orderOf(fields, eventId) })}
    >
      <p>
        {needsOnlyDelivery(state, {})
          ? 'With no message, only the delivery is tried again.'
          : 'A new stage opens from its last checkpoint and files.'}
      </p>
      <MessageField required={needs('message')} />
      <BudgetField
        label={`Add to its budget, in $${needs('budget_dollars') ? '' : ' (optional)'}`}
        required={needs('budget_dollars')}
      />
    </Order>
  );
}

function Verified({ run }: { run: string }): ReactNode {
  const query = useQuery({
    queryKey: ['verification', run],
    queryFn: ({ signal }) => api.call('verifyRun', { params: { run }, signal }),
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  return (
    <div className="dialog-body">
      <Loaded query={query}>
        {({ problem, events, blobs, requests, signed_through, adopted_through, key }) => (
          <>
            <Notice tone={problem ? 'bad' : 'good'} role="status">
              {problem ??
                (signed_through === events
                  ? 'The log is intact and signed.'
                  : 'The log is intact. Its last steps are signed when the run ends.')}
            </Notice>
            {adopted_through > 0 && <Notice tone="warning">{adoptionNote(adopted_through)}</Notice>}
            <Facts
              of={{
                Steps: number(events),
                'Requests rebuilt': number(requests),
                Blobs: number(blobs),
                Key: <code>{key}</code>,
              }}
            />
            <p className="quiet">
              The server has checked itself. To check without trusting it, export the run and verify that elsewhere.
            </p>
            <Command>{`zombiectl replay ${run} --export run.jsonl`}</Command>
          </>
        )}
      </Loaded>
    </div>
  );
}

export function Actions({ log }: { log: LogView }): ReactNode {
  const [isVerifying, setVerifying] = useState(false);
  const { request } = log.state;
  const { ending, stop } = log.state.lifecycle;
  const { run } = request;
  const isLive = useMayAct() && !ending && !stop;
  return (
    <>
      <button className="button" onClick={() => setVerifying(true)}>
        <ShieldCheck />
        Verify
      </button>
      {isVerifying && (
        <Dialog title="Verify the log" onClose={() => setVerifying(false)}>
          <Verified run={run} />
        </Dialog>
      )}
      <Fork log={log} at={log.events.length} label="Fork" />
      <Resume log={log} />
      <Order
        label="Steer"
        icon={MessageSquare}
        isOffered={isLive && request.agent !== null}
        title="Steer this run"
        confirm="Send"
        send={({ message = '' }, event_id) =>
          api.call('messageRun', { params: { run }, body: { message, event_id, actor: actor() } })
        }
      >
        <p>The agent gets your message at its next turn.</p>
        <MessageField required />
      </Order>
      <Order
        label="Cancel"
        icon={Ban}
        isOffered={isLive}
        title="Cancel this run?"
        confirm="Cancel the run"
        isDangerous
        send={() => api.call('cancelRun', { params: { run }, body: { actor: actor() } })}
      >
        <p>It stops at once, and delivers nothing. Its work so far is kept, and you can resume it.</p>
      </Order>
    </>
  );
}
