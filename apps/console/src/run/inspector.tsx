import { useState, type ReactNode } from 'react';
import { Crash } from '../shell/crash';
import { Choice } from '../ui/choice';
import { json } from '../ui/format';
import { Notice } from '../ui/states';
import { Text } from '../ui/text';
import { fullTime } from '../ui/time';
import { Fork } from './actions';
import { Diff } from './diff';
import { lastOf, type LogView, type Step } from './log';
import { ModelInput } from './model-input';
import { StepDetail } from './step-detail';

const VIEWS = [
  ['step', 'Step'],
  ['model', 'What the model saw'],
  ['diff', 'Diff'],
  ['events', 'Raw'],
] as const;

/** One step, from each side. */
export function Inspector({ log, step }: { log: LogView; step: Step }): ReactNode {
  const [view, setView] = useState<(typeof VIEWS)[number][0]>('step');
  const { start, end } = step;
  const { seq } = lastOf(step);
  const isUnfinished = !end && /^((setup|tool|gate)_started|model_requested)$/.test(start.type);
  return (
    <>
      <Choice look="tabs" label="View of the step" options={VIEWS} value={view} onChange={setView} />
      <div key={`${start.seq} ${view}`} className="panel-body" tabIndex={0} role="group" aria-label="The step">
        <Crash>
          {view === 'step' && isUnfinished && (
            <Notice tone="plain">{step === log.open ? 'This is under way.' : 'This did not finish.'}</Notice>
          )}
          {view === 'step' && <StepDetail log={log} step={step} />}
          {view === 'model' && <ModelInput log={log} seq={seq} />}
          {view === 'diff' && <Diff run={log.state.request.run} at={step.changedAt} />}
          {view === 'events' && <Text text={json(end ? [start, end] : start)} />}
        </Crash>
      </div>
      <div className="panel-foot">
        <span className="quiet clip">
          Step {seq} · {fullTime(start.at)}
        </span>
        <Fork log={log} at={seq} label="Fork from here" />
      </div>
    </>
  );
}
