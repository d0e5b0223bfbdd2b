import { describeUnrecorded, type RunRecord } from '@zombie/contracts';
import {
  costWithReview,
  describeBaseMoved,
  flakyGates,
  isJudged,
  short,
  STATUS_TONES,
  UNREAD_HEADING,
  unreadMessages,
  updateCommand,
} from '@zombie/narrate';
import { reportedExecutions } from '@zombie/record';
import { nameJudges, resumeProblem } from '@zombie/run';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Gates } from '../runs/run-list';
import { Command, CopyButton } from '../ui/copy';
import { Facts, OutsideLink, Part } from '../ui/page';
import { Notice } from '../ui/states';
import { Folded, Text } from '../ui/text';
import { When } from '../ui/time';
import { Evidence } from './evidence';
import type { LogView } from './log';
import { Output, Printed } from './output';

/** The record's own message names commands, for which this page has buttons. */
function messageOf(record: RunRecord): string | null {
  if (record.status === 'NEEDS_INPUT') return null;
  if (record.status !== 'NEEDS_REVIEW' || !record.evidence) return record.failure_message;
  const held = record.evidence.held ? 'The change is held, and is on no branch. ' : '';
  return `${held}Read the findings and the changes. Then accept them, or resume the run with a message.`;
}

/** How the run stands, for whoever reads nothing else. */
export function Overview({ log: { state }, record }: { log: LogView; record: RunRecord }): ReactNode {
  const { id, result, review, guard, branch, commit, repo, forked_from, after, base_moved, budget_breach } = record;
  const { agent, trigger } = state.request;
  const reported = reportedExecutions(state);
  const message = messageOf(record);
  const unread = unreadMessages(record);
  const failure = reported.failure ?? reported.review;
  const resumesOnlyThere = branch && record.ended_at && resumeProblem(state, { message: 'Go on.', budget_dollars: 1 });
  return (
    <>
      {message && (
        <Notice tone={STATUS_TONES[record.status]}>
          {message}
          {budget_breach?.frees_at && (
            <>
              {' '}
              The cap has room again <When at={budget_breach.frees_at} />.
            </>
          )}
        </Notice>
      )}
      {unread.length > 0 && <Notice tone="warning">{UNREAD_HEADING}.</Notice>}
      {unread.map(({ actor, text }, index) => (
        <Part key={index} title={`From ${actor}`}>
          <Text look="prose" text={text} />
        </Part>
      ))}
      <Evidence record={record} />
      {result && record.status !== 'NEEDS_INPUT' && (
        <Part title="Answer">
          <Text look="prose" text={result} />
        </Part>
      )}
      {review?.reason && (
        <Part title="The agent's reason">
          <Text look="prose" text={review.reason} />
        </Part>
      )}
      <Facts
        of={{
          Gates: record.gate_loops.length > 0 && !isJudged(record) && <Gates run={record} />,
          Cost: record.evidence && costWithReview(record),
          Flakes: flakyGates(record),
          'Judge files': guard && !record.evidence && nameJudges(guard),
          'Not recorded': record.unrecorded.map(describeUnrecorded).join('; '),
          Branch: branch && (
            <span className="row">
              <code>{branch}</code>
              <CopyButton text={branch} what="the branch's name" />
            </span>
          ),
          'If the repo lacks it': record.branch_command && <Command>{record.branch_command}</Command>,
          Commit: commit && <code>{short(commit)}</code>,
          'Pull request': record.pull_request && <OutsideLink url={record.pull_request} />,
          Repo: repo && <code>{repo.location}</code>,
          Package: repo?.package && <code>{repo.package}</code>,
          Base: repo?.base && <code>{short(repo.base)}</code>,
          'Since then': base_moved && describeBaseMoved(base_moved),
          'To merge it': base_moved && record.ended_at && <Command>{updateCommand(id)}</Command>,
          After: after && <Link href={`/runs/${after}`}>{after}</Link>,
          'Forked from': forked_from && (
            <Link href={`/runs/${forked_from.run}?step=${forked_from.seq}`}>
              {forked_from.run}, step {forked_from.seq}
            </Link>
          ),
          Stages: record.stages.length,
          Resumes: record.resumes,
        }}
      />
      <div>
        {failure && (
          <Folded summary="What the failed command printed" startsOpen>
            <Printed execution={failure} />
          </Folded>
        )}
        {agent?.task && (
          <Folded summary="Task" startsOpen={!result}>
            <Text look="prose" text={agent.task} />
          </Folded>
        )}
        {trigger?.payload && (
          <Folded summary="What woke it">
            <Output title="Payload" of={trigger.payload} look="code" />
          </Folded>
        )}
        {resumesOnlyThere && (
          <Folded summary="Resume it from its local repo">
            <Command>{`zombiectl run resume ${id} --message "…"`}</Command>
          </Folded>
        )}
      </div>
    </>
  );
}
