import { isOpenFinding, type RunRecord } from '@zombie/contracts';
import { sectionsOfRun, findingItem, type EvidenceItem } from '@zombie/narrate';
import { Check } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { actor, api } from '../api/client';
import { useMayAct } from '../api/session';
import { MessageField, Order } from '../ui/dialog';
import { Part } from '../ui/page';
import { Badge } from '../ui/status';
import { Revealed } from '../ui/text';

const Items = ({ items }: { items: EvidenceItem[] }): ReactNode => (
  <ul className="evidence">
    {items.map(({ mark, text, tone }, index) => (
      <li key={index}>
        {mark && <Badge tone={tone}>{mark}</Badge>}
        <span>
          <Revealed text={text} />
        </span>
      </li>
    ))}
  </ul>
);

export const Evidence = ({ record }: { record: RunRecord }): ReactNode =>
  sectionsOfRun(record).map(({ heading, summary, items }) => (
    <Part key={heading} title={summary ? `${heading}: ${summary}` : heading}>
      {items.length > 0 && <Items items={items} />}
    </Part>
  ));

/** It keeps the evidence that it opened with, so that nothing from a resume meanwhile is accepted unseen. */
function Seen({ record }: { record: RunRecord }): ReactNode {
  const [evidence] = useState(record.evidence);
  const findings = evidence?.findings.filter(isOpenFinding) ?? [];
  return (
    <>
      <Items items={findings.map(findingItem)} />
      <input type="hidden" name="findings" value={JSON.stringify(findings.map(({ key }) => key))} />
      <input type="hidden" name="tree" value={evidence?.tree} />
    </>
  );
}

export function Accept({ record }: { record: RunRecord }): ReactNode {
  return (
    <Order
      label="Accept"
      icon={Check}
      isOffered={useMayAct() && record.status === 'NEEDS_REVIEW'}
      title="Accept these findings?"
      confirm="Accept and deliver"
      send={({ message, tree, findings = '[]' }, event_id) =>
        api.call('acceptRun', {
          params: { run: record.id },
          body: { findings: JSON.parse(findings) as string[], tree, message, event_id, actor: actor() },
        })
      }
    >
      <Seen record={record} />
      <p>
        {record.evidence?.held && 'The held change is delivered as it is. '}
        {record.pull_request && 'Its pull request becomes ready. '}
        The run is then completed, and its log records what you accepted.
      </p>
      <MessageField />
    </Order>
  );
}
