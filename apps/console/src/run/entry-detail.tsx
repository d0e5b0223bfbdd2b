import { promptTokens } from '@zombie/budget';
import type { Execution } from '@zombie/contracts';
import type { EventData } from '@zombie/log';
import { duration, number, roundedMoney, short, targetOf } from '@zombie/narrate';
import { describeBase } from '@zombie/run';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { json } from '../ui/format';
import { Facts, OutsideLink, Part } from '../ui/page';
import { Notice } from '../ui/states';
import { CallInput, Folded, Text } from '../ui/text';
import { Blocks } from './blocks';
import { lastOf, type LogView, type TimelineEntry } from './log';
import { Output, Printed } from './output';
import { Pictures } from './picture';

const said = (title: string, text: string | null | undefined, look: 'prose' | 'code' = 'prose'): ReactNode =>
  text && (
    <Part title={title}>
      <Text text={text} look={look} />
    </Part>
  );

function Ran({ entry: { start }, execution }: { entry: TimelineEntry; execution?: Execution | null }): ReactNode {
  const command = (start.type === 'gate_started' || start.type === 'setup_started') && start.data.command;
  return (
    <>
      <Facts
        of={{
          Command: command && <code>{command}</code>,
          'Exit code': execution?.exit_code?.toString(),
          Took: execution && duration(execution.duration_ms),
        }}
      />
      {execution?.problem && <Notice tone="bad">{execution.problem}</Notice>}
      {execution && <Printed execution={execution} />}
    </>
  );
}

/** Follows a failed gate in the log, before any other gate of the loop. */
function comparisonAfter({ events }: LogView, seq: number): EventData<'base_compared'> | undefined {
  const next = events
    .slice(seq)
    .find(({ type, data }) => type === 'base_compared' || (type === 'gate_started' && data.purpose !== 'baseline'));
  return next?.type === 'base_compared' ? next.data : undefined;
}

const ownCallsAt = (log: LogView, seq: number): string =>
  log
    .stateAt(seq)
    .calls.open.flatMap(({ isOwn, name, input }) => (isOwn ? `${name} ${targetOf(input)}` : []))
    .join('\n');

const Reply = ({ reply, model }: { reply: EventData<'model_replied'>; model?: string | false }): ReactNode => (
  <>
    <Facts
      of={{
        Model: model,
        'Tokens in': `${number(promptTokens(reply.usage))} (${number(reply.usage.cache_read_tokens)} cached)`,
        'Tokens out': number(reply.usage.output_tokens),
        Cost: roundedMoney(reply.cost_nanos),
        Stop: reply.provider_stop,
      }}
    />
    <Blocks blocks={reply.blocks} look="prose" />
  </>
);

function Tool({ entry: { call }, result }: { entry: TimelineEntry; result?: EventData<'tool_finished'> }): ReactNode {
  const look = /^(shell|run_gate|bash|exec)$/i.test(call?.name ?? '') ? 'terminal' : 'code';
  return (
    <>
      <Part title="Input">
        <CallInput input={call?.input} />
      </Part>
      {result && <Output title={result.is_error ? 'Error' : 'Result'} of={{ text: result.text }} look={look} />}
      <Pictures of={result?.pictures} />
      {result?.output && (
        <Folded summary="The whole output, which differs from what the model saw">
          <Output title="Whole output" of={result.output} look={look} />
        </Folded>
      )}
    </>
  );
}

/** All that the log has of one step. */
export function EntryDetail({ log, entry }: { log: LogView; entry: TimelineEntry }): ReactNode {
  const { type, data, seq } = lastOf(entry);
  switch (type) {
    case 'run_requested':
    case 'run_rebound':
      return (
        <>
          <Facts of={{ By: data.actor, Source: data.trigger?.source, Event: data.trigger?.event }} />
          {said('Task', data.agent?.task)}
          {data.trigger?.payload && <Output title="Payload" of={data.trigger.payload} look="code" />}
        </>
      );
    case 'run_forked': {
      const { run, seq, message } = log.state.request.fork ?? {};
      return (
        <>
          <Facts of={{ Original: <Link href={`/runs/${run}?step=${seq}`}>{run}</Link>, Step: seq }} />
          {said('Message', message)}
          {said('What the original did outside', data.effects.map(({ line }) => line).join('\n'), 'code')}
        </>
      );
    }
    case 'repo_inspected':
      return (
        <>
          <Facts of={{ Base: <code>{short(data.base.commit)}</code> }} />
          {said('Gates', data.plan.gates.map(({ name, command }) => `${name}: ${command}`).join('\n'), 'code')}
          {said("The repo's rules", data.agents_md, 'code')}
        </>
      );
    case 'setup_started':
    case 'gate_started':
      return <Ran entry={entry} />;
    case 'setup_finished':
      return <Ran entry={entry} execution={data.execution} />;
    case 'gate_finished': {
      const base = data.outcome === 'FAIL' && data.purpose === 'gate' && comparisonAfter(log, seq);
      return (
        <>
          <Ran entry={entry} execution={data} />
          {base && <Notice tone="plain">{describeBase(base)}</Notice>}
          {base && base.outcome === 'FAIL' && (
            <Output title="Lines that the base does not print" of={{ text: base.new_output }} />
          )}
        </>
      );
    }
    case 'model_requested': {
      const { relayed, max_tokens, worst_case_nanos } = data;
      const worst = roundedMoney(worst_case_nanos);
      return <Facts of={{ Model: relayed?.model, 'Most tokens out': number(max_tokens), 'Worst case': worst }} />;
    }
    case 'model_replied':
      return <Reply reply={data} model={entry.start.type === 'model_requested' && entry.start.data.relayed?.model} />;
    case 'tool_started':
      return <Tool entry={entry} />;
    case 'tool_finished':
      return <Tool entry={entry} result={data} />;
    case 'approval_requested':
      return (
        <>
          <Facts
            of={{ Tool: <code>{data.tool}</code>, Approval: <Link href={`/approvals/${data.id}`}>{data.id}</Link> }}
          />
          <CallInput input={data.input} />
        </>
      );
    case 'approval_decided':
      return <Facts of={{ Status: data.status, By: data.decided_by, Reason: data.reason }} />;
    case 'stage_started':
      return said('Its opening message', data.opening, 'code');
    case 'pictures_attached':
      return (
        <>
          {said('What it was told', data.text, 'code')}
          <Pictures of={data.pictures} />
        </>
      );
    case 'prompt_set':
      return said('System prompt', data.system, 'code');
    case 'checkpoint_saved':
      return said(data.checkpoint_id, data.summary);
    case 'notice_added':
    case 'repair_requested':
    case 'guard_raised':
    case 'check_raised':
      return said('What the agent was told', data.text, 'code');
    case 'agent_started':
      return (
        <>
          <Facts of={{ Turn: data.turn, Conversation: <code>{data.session_id}</code> }} />
          {said('What it was told', log.stateAt(seq).outside.untold.join('\n\n'), 'code')}
        </>
      );
    case 'agent_ended':
      return (
        <>
          <Facts of={{ Ended: data.how, 'Exit code': data.exit_code?.toString() }} />
          {data.output && <Output title="The end of what it printed" of={{ text: data.output }} look="terminal" />}
          {said('Calls with no result', ownCallsAt(log, seq - 1), 'code')}
        </>
      );
    case 'request_refused':
      return said('Why', data.message);
    case 'steer_received':
      return said('Message', data.text);
    case 'deliveries_joined':
      return data.payloads.map((payload, index) => (
        <Output key={index} title={`Payload ${index + 1}`} of={payload} look="code" />
      ));
    case 'pull_request_finished':
      return <Facts of={{ 'Pull request': data.url && <OutsideLink url={data.url} />, Problem: data.problem }} />;
    case 'stage_ended':
      return (
        <>
          <Facts of={{ Ended: data.ended, Checkpoint: <code>{data.checkpoint_id}</code> }} />
          {said('Calls with no result', entry.narration.detail, 'code')}
        </>
      );
    case 'run_ended':
      return <Facts of={{ Status: data.status, Label: data.failure_label, Message: data.message }} />;
    default:
      return <Text text={json(data)} />;
  }
}
