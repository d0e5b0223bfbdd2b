import { z } from 'zod';
import { Nanos } from './ledger';
import { RunId, ZombieName } from './names';
import { RunStatus } from './record';

/** What a run has spent and how it ended, with none of its content. The caps and the reports need nothing else of it. */
export const RunSpend = z.object({
  run: RunId.describe("The run's id."),
  zombie: ZombieName.describe("Its profile's name."),
  repo: z.string().nullable().describe("Its repo's name, if it has one."),
  person: z.string().describe('Who asked for it, or last resumed it.'),
  is_check: z.literal(true).optional().describe('It has no agent.'),
  outcome: z
    .object({ status: RunStatus.describe('How.'), at: z.iso.datetime().describe('When.') })
    .nullable()
    .describe('How it ended. Null while it is unfinished, also after a resume.'),
  charges: z
    .array(
      z.object({
        model: z.string().describe('The model that was called.'),
        person: z.string().describe('Who had asked for the run, or last resumed it, by then.'),
        estimated: z.literal(true).optional().describe('These are upper bounds.'),
        minutes: z.array(z.int()).describe('The minutes, since 1970, in which requests were sent.'),
        nanos: z.array(Nanos).describe("What each of those minutes' requests cost."),
      }),
    )
    .describe('What it was charged.'),
});
export type RunSpend = z.infer<typeof RunSpend>;

export const SpendGroup = z.enum(['zombie', 'repo', 'person', 'model', 'day']);
export type SpendGroup = z.infer<typeof SpendGroup>;

const SpendFigures = z.object({
  dollars: z.number().describe('What the requests that were sent in the period cost.'),
  estimated_dollars: z.number().describe('The part of that which is an upper bound.'),
  runs: z.int().describe('The runs that spent or ended in the period.'),
  completed: z.int().describe('Those of them that are `COMPLETED`.'),
  dollars_per_completed: z.number().nullable().describe('`dollars` over `completed`, so failed runs count too.'),
});
export type SpendFigures = z.infer<typeof SpendFigures>;

export const SpendOutcome = z.enum(['COMPLETED', 'NEEDS_REVIEW', 'NEEDS_INPUT', 'FAILED', 'CANCELLED', 'UNFINISHED']);
export type SpendOutcome = z.infer<typeof SpendOutcome>;

export const SpendReport = z.object({
  since: z.iso.datetime().describe('The start of the period, rounded down to the minute.'),
  until: z.iso.datetime().nullable().describe('Its end, rounded the same way. Null for now.'),
  by: SpendGroup.describe('What the rows are.'),
  total: SpendFigures.describe('All rows together. A run that is in several counts once.'),
  median_completed_dollars: z.number().nullable().describe('The median of what the completed runs cost, each whole.'),
  rows: z
    .array(z.object({ key: z.string().nullable().describe('Null for runs with no repo.'), ...SpendFigures.shape }))
    .describe('The dearest first, or days in order.'),
  outcomes: z
    .array(z.object({ outcome: SpendOutcome, runs: z.int(), dollars: z.number() }))
    .describe('The total, by where each run stands now.'),
  days: z
    .array(
      z.object({
        day: z.iso.date().describe('The UTC day.'),
        dollars: z.number().describe('Its spend.'),
        top: z.array(z.number()).describe('The part of each of the first five rows. Empty when those are days.'),
      }),
    )
    .describe('The days on which a run spent or ended, in order.'),
  unreadable: z
    .array(RunId)
    .describe('Runs of any date whose logs are damaged. They count as far as they can be read.'),
});
export type SpendReport = z.infer<typeof SpendReport>;
