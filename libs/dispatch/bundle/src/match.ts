import type { Wanted } from '@zombie/contracts';
import { z } from 'zod';
import { list, mapping, matching, sameHint, scalar, section, straightQuotes, textOrEmpty } from './fields';
import { mention } from './forge-trigger';

/** A search then takes time in proportion to the payload. */
const MAX_PATTERN = 200;

export const payloadPath = matching('a dotted path into the payload, such as workflow_run.conclusion', /^\S+$/);

const pattern = scalar(`text of 1 to ${MAX_PATTERN} characters`, (typed) =>
  typed.trim() && typed.length <= MAX_PATTERN ? straightQuotes(typed) : undefined,
);

const glob = pattern.refine(
  (typed) => !/\{.*,.*\}|\[\w-\w\]|^!/.test(typed),
  'only "*" is special in a glob. For a choice, list several: [{ glob: "a/*" }, { glob: "b/*" }].',
);

// A test with no value is refused, where another key would be as good as absent: it would let everything through.
const wanted = z
  .preprocess(
    (value) => (typeof value === 'string' ? { equals: value } : value),
    section(
      {
        equals: textOrEmpty('a value').optional().describe('It is exactly this. A value alone stands for this.'),
        contains: pattern.optional().describe('It has this text in it, in any case.'),
        mentions: mention
          .optional()
          .describe('It has `@` and this name, or a line that begins with `/` and it, outside code and quotes.'),
        glob: glob.optional().describe('It fits this pattern, in which `*` is any text, with or without slashes.'),
      },
      sameHint(
        ['regex', 'pattern', 'matches', 'starts_with', 'prefix'],
        'unknown key. Use a glob, such as "release/*".',
      ),
    )
      .refine((tests) => Object.keys(tests).length > 0, 'it is empty. Give a value, or contains, mentions or glob.')
      .refine(
        (tests) => tests.equals === undefined || Object.keys(tests).length === 1,
        '"equals" leaves nothing to test. Remove the rest.',
      )
      .transform(({ equals, ...tests }): Wanted => equals ?? tests),
  )
  .meta({ shorthand: 'equals' });

export const match = mapping('"path: values" lines', payloadPath, list('one value or more', wanted, 1));
