import type { Finding } from '@zombie/contracts';
import type { Ending } from '@zombie/log';
import { guardFailure, guardOf, outcomeOf, stillOpen, type Evidence, type RunState, type Step } from '@zombie/run';
import { checks } from './checks';
import { gates } from './gates';
import { guard } from './guard';
import { lateFiles } from './late-files';
import { merges } from './merges';
import { review } from './review';
import { rewrites } from './rewrites';
import type { VerificationStep } from './step';
import { wholeWork } from './whole-work';

/** In order, cheapest doubt first. Each is asked again after every event, so a change of the tree starts them over. */
const STEPS: readonly VerificationStep[] = [lateFiles, wholeWork, merges, rewrites, gates, guard, checks, review];

function first<Found>(ask: (step: VerificationStep) => Found | undefined): Found | undefined {
  for (const step of STEPS) {
    const found = ask(step);
    if (found) return found;
  }
  return undefined;
}

/** Undefined once the present tree is through them all. A blocked agent claims nothing that could be verified. */
export const nextVerification = (state: RunState): Step | undefined =>
  outcomeOf(state) === 'blocked' ? undefined : first((step) => step.next(state));

export const verificationFailure = (state: RunState): Ending | undefined =>
  outcomeOf(state) === 'blocked' ? undefined : first((step) => step.failure?.(state));

export const findingsIn = (evidence: Evidence): Finding[] => STEPS.flatMap((step) => step.findings?.(evidence) ?? []);

/** What a person has yet to accept. */
export const openFindings = (evidence: Evidence): Finding[] => stillOpen(evidence, findingsIn(evidence));

/** The files that a reader should see first. */
export const flaggedFiles = (evidence: Evidence): string[] => [
  ...findingsIn(evidence).flatMap(({ level, path }) => (level === 'note' ? [] : (path ?? []))),
  ...(guardFailure(evidence) ? (guardOf(evidence)?.files ?? []).map(({ path }) => path) : []),
];
