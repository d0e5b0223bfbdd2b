import { oneLine, type GatePurpose } from '@zombie/contracts';
import { describeBase, flakesOf, foldPassingLines, nameJudges, nameRewritten } from '@zombie/run';
import { cachedWords, executionWords, OUTPUT_LINES } from '../execution';
import { lastLines, roundedMoney, short } from '../format';
import type { Narration, Wordings } from '../narration';

const PURPOSES: Record<GatePurpose, string> = {
  gate: '',
  agent: ' (asked by the agent)',
  baseline: ' (on the base)',
  guard: ' (guard pass)',
  without_change: ' (new tests, without the change)',
};

const isAside = (purpose: GatePurpose): boolean => purpose === 'baseline' || purpose === 'without_change';

const gateWords = (gate: string, purpose: GatePurpose): Narration => ({
  headline: `gate ${gate}${PURPOSES[purpose]}`,
  isCode: true,
  topic: 'command',
  level: 'outline',
});

const VERDICTS = { approve: 'approved', revise: 'asks for changes', escalate: 'needs a person', failed: 'failed' };

const TOLD = new Map([
  ['checks', 'what the checks found'],
  ['review', 'what the reviewer found'],
  ['unrecorded', 'that some of its work was not recorded'],
]);

export const verification: Wordings<'verification'> = {
  review_finished: ({ verdict, problem, findings, requirements, cost_nanos }) => ({
    headline: 'review',
    subject: VERDICTS[verdict],
    detail: [
      ...(problem ? [problem] : []),
      ...findings.map(({ path, problem }) => (path ? `${path}: ${problem}` : problem)),
      ...requirements.flatMap(({ text, met }) => (met ? [] : `Not met: ${text}`)),
    ]
      .map((line) => oneLine(line, 300))
      .join('\n'),
    figure: roundedMoney(cost_nanos),
    topic: 'guard',
    tone: verdict === 'approve' ? 'good' : 'review',
    level: 'outline',
  }),
  gate_started: ({ gate, command, purpose }) => ({
    ...gateWords(gate, purpose),
    subject: oneLine(command, 200),
    line: `gate ${gate}: ${oneLine(command, 120)}${PURPOSES[purpose]}`,
    starts: `gate ${gate} ${purpose}`,
  }),
  gate_finished(loop, { before, after }) {
    const { gate, purpose } = loop;
    const words = {
      ...gateWords(gate, purpose),
      ...(loop.cached ? cachedWords(`gate ${gate}`, loop.cached.commit) : executionWords(`gate ${gate}`, loop)),
      ends: `gate ${gate} ${purpose}`,
    };
    if (loop.cached?.stands_in) {
      const subject = `not run: the base has the tests of ${short(loop.cached.commit)}`;
      return { ...gateWords(gate, purpose), subject, line: `gate ${gate} ${subject}`, tone: 'quiet', ends: words.ends };
    }
    if (loop.rewritten) {
      const detail = `It rewrote ${nameRewritten(loop.rewritten)}. The change takes that in, and the gates start again.`;
      return { ...words, tone: 'warning', detail };
    }
    // It says nothing of the agent's work, and the comparison that follows shows what matters of it.
    if (isAside(purpose) && after.request.agent) {
      const isMeant = purpose === 'without_change' && loop.outcome === 'FAIL';
      const line = isMeant ? `gate ${gate} fails without the change, as it should` : words.line;
      return { ...words, line, tone: 'quiet', detail: '' };
    }
    if (loop.left_off && loop.outcome === 'PASS')
      words.detail = `It wrote new files that stay off the branch: ${nameRewritten(loop.left_off)}.`;
    if (flakesOf(after.verification.loops).length <= flakesOf(before.verification.loops).length) return words;
    return {
      ...words,
      line: `${words.line}: a flake, since it failed on the same tree`,
      verdict: 'flake',
      tone: 'warning',
    };
  },
  rewrites_undone: (undone) => ({
    headline: `gate ${undone.gate} never settles, so its changes are left out`,
    subject: nameRewritten(undone),
    topic: 'command',
    tone: 'warning',
    level: 'outline',
  }),
  gate_reused({ gate, purpose }, { after }) {
    const outcome = after.verification.loops.at(-1)?.outcome;
    return {
      ...gateWords(gate, purpose),
      subject: 'as before on the same files',
      line: `gate ${gate} ${outcome} (as before on the same files)${PURPOSES[purpose]}`,
      verdict: outcome === 'PASS' ? 'pass' : 'fail',
      tone: isAside(purpose) ? 'quiet' : outcome === 'PASS' ? 'good' : 'bad',
    };
  },
  base_compared: (base) => ({
    headline: `gate ${base.gate}`,
    subject: describeBase(base),
    detail: base.outcome === 'FAIL' ? lastLines(foldPassingLines(base.new_output), OUTPUT_LINES) : '',
    topic: 'other',
    level: 'bookkeeping',
  }),
  repair_requested: ({ attempt, limit, gate }) => ({
    headline: `repair ${attempt} of ${limit} for ${gate}`,
    topic: 'repair',
    tone: 'warning',
    level: 'outline',
  }),
  judges_found: (found) =>
    found.snapshot
      ? {
          headline: 'guard pass, with these as they were',
          subject: nameJudges(found),
          topic: 'guard',
          level: 'outline',
        }
      : { headline: 'no judge file is touched', topic: 'guard', tone: 'quiet', level: 'bookkeeping', isForLater: true },
  change_checked({ findings }) {
    const found = new Set(findings.flatMap(({ level, check }) => (level === 'note' ? [] : check)));
    return found.size > 0
      ? {
          headline: 'the checks on the change found',
          subject: [...found].join(', '),
          topic: 'guard',
          tone: 'warning',
          level: 'outline',
        }
      : {
          headline: 'the change passes the checks',
          topic: 'guard',
          tone: 'quiet',
          level: 'bookkeeping',
          isForLater: true,
        };
  },
  check_raised: ({ check }) => ({
    headline: `the agent is told ${TOLD.get(check) ?? `that its work fails the check "${check}"`}`,
    topic: 'guard',
    tone: 'warning',
    level: 'outline',
  }),
  guard_raised: ({ gate }) => ({
    headline: `the agent is told that ${gate} fails in the guard pass`,
    topic: 'guard',
    tone: 'warning',
    level: 'outline',
  }),
};
