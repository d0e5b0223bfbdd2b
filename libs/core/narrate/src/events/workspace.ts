import { oneLine } from '@zombie/contracts';
import { cachedWords, executionWords } from '../execution';
import { short } from '../format';
import { inferredLines } from '../inferred';
import type { Wordings } from '../narration';
import { packageLines } from '../package';
import { pinLines } from '../pins';

const SET_UP = { headline: 'set-up', isCode: true, topic: 'command' } as const;

export const workspace: Wordings<'workspace'> = {
  repo_inspected({ base, plan }, { after }) {
    const { gates, inferred = [] } = plan;
    const detail = [...packageLines(after.request, plan), ...inferredLines(inferred), ...pinLines(plan.pins)].join(
      '\n',
    );
    const headline = `base ${short(base.commit)}`;
    const subject = `gates: ${gates.map(({ name }) => name).join(', ') || 'none'}`;
    return {
      headline,
      subject,
      line: `${headline}, ${subject}`,
      ...(detail && { detail }),
      topic: 'branch',
      level: gates.length > 0 ? 'steps' : 'everything',
    };
  },
  setup_started: ({ command }) => ({
    ...SET_UP,
    subject: oneLine(command ?? '', 140),
    level: command === null ? 'everything' : 'outline',
    starts: 'set-up',
  }),
  setup_finished: ({ execution, cached_at, outdated_by }) => ({
    ...SET_UP,
    ...(cached_at && cachedWords('set-up', cached_at)),
    ...(execution && executionWords('set-up', execution)),
    ...(outdated_by && { detail: `It ran again, since ${oneLine(outdated_by, 200)} has changed.` }),
    level: (execution ?? cached_at) ? 'outline' : 'everything',
    ends: 'set-up',
  }),
  files_recorded: ({ snapshot }) => ({
    headline: snapshot
      ? "recorded files that changed after the agent's last call"
      : "no file changed after the agent's last call",
    topic: 'branch',
    level: snapshot ? 'outline' : 'everything',
  }),
};
