import { BadInput, Caps, ContextKnobs, Effort, ZombieName } from '@zombie/contracts';
import { z } from 'zod';
import { agent } from './agent';
import { env, profileGateLoop, sandbox, services, setup } from './build-settings';
import { commit } from './commit-settings';
import { credentialName } from './credential-name';
import { SettingsDocument, splitFrontMatter } from './document';
import { checkEventReferences } from './event-references';
import {
  accept,
  across,
  belongsUnder,
  decimal,
  dollars,
  eitherKey,
  expected,
  isMapping,
  list,
  matching,
  named,
  numeric,
  oneOf,
  optional,
  refused,
  scalar,
  section,
  text,
  whole,
  yesOrNo,
} from './fields';
import { FORGES } from './forge-trigger';
import { A_HOST, HOST, readHost } from './hosts';
import { MAX_SERVERS, mcp } from './mcp';
import { notify } from './notify';
import { nearest, quoted, suggestion } from './problems';
import { checkBody, checkOwnKeys } from './stray-rules';
import { settingsText } from './text';
import { mcpToolsFit, rulesCanMatch, toolList, toolName } from './tools';
import { threadTriggersFit, triggers } from './triggers';
import { A_DURATION, parseDuration } from './units';

const BLOCK = 'x-usezombie';
const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'];

export const zombieName = named("a zombie's name", ZombieName).describe(
  "The zombie's name, which is the same in both files: up to 64 lower-case letters, digits, `-` and `_`.",
);
export const modelId = matching('a model id, or "" for the default', /^[!-~]*$/);

const cap = dollars('dollars above 0 and up to 1000000, such as 5 or 0.50', Caps.shape.daily_dollars);
const budget = section({
  daily_dollars: cap.describe('For a rolling 24 hours, over all runs of this name.'),
  monthly_dollars: optional(cap).describe('For the UTC calendar month, over all runs of this name.'),
  run_dollars: optional(cap).describe('For one run. `--budget` replaces it.'),
}).describe('Caps in dollars. No request is sent that could pass one.');

const context = section({
  tool_window: optional(
    scalar(
      'a whole number of tool calls, or auto',
      (typed) => (typed.toLowerCase() === 'auto' ? 0 : accept(z.int(), decimal(typed))),
      numeric('integer or `auto`', z.int().min(0), '#|auto'),
    ),
  ).meta({
    description: 'Tool calls between requests to compact, by calling `stage_checkpoint`. `auto` and 0 mean 20.',
    default: 'auto',
  }),
  memory_checkpoint_every: optional(whole(1, 1_000_000)).meta({
    description: 'Tool calls between prompts to store findings.',
    default: 5,
  }),
  stage_chunk_threshold: optional(
    scalar(
      'a share above 0 and up to 1, such as 0.75 or 75%',
      (typed) =>
        accept(
          ContextKnobs.shape.stage_chunk_threshold,
          typed.endsWith('%') ? decimal(typed.slice(0, -1)) / 100 : decimal(typed),
        ),
      numeric('share', ContextKnobs.shape.stage_chunk_threshold, '#\\s*%?'),
    ),
  ).meta({
    description:
      'The share of the cap at which the agent gets one turn to checkpoint. If it does not, the runtime writes the checkpoint.',
    default: 0.75,
  }),
  context_cap_tokens: optional(whole(0, 1_000_000_000)).meta({
    description: "No prompt and reply together exceed it. 0 means the model's window.",
    default: 0,
  }),
}).describe('When the agent stores its findings and goes on in a fresh conversation.');

const host = scalar(A_HOST, readHost, { name: 'host', pattern: new RegExp(HOST.source.replace(/\$$/, '/?$'), 'i') });

const repo = section(
  {
    url: optional(text('a git URL')).describe(
      "The repo. `run --profile` uses it when `--repo` is not given. The default is the first of a forge trigger's `repos`.",
    ),
    base: optional(text('a branch, tag or commit')).describe(
      "The ref to start from. For a zombie it may hold `${event.a.b}`, which every other key refuses. A run with no event starts from the remote's default.",
    ),
    credential: optional(credentialName).describe(
      'The credential for a private repo and its pull requests. On GitHub, the default is `GITHUB_TOKEN`.',
    ),
    forge: optional(oneOf(FORGES)).describe(
      "What serves the repo, for its pull requests. A forge's trigger sets it. Otherwise only GitHub is known by its URL.",
    ),
    pull_request: optional(yesOrNo).describe(
      "Whether to open a pull request for the branch. The default is true with a forge's trigger, and otherwise false.",
    ),
    follow_reviews: optional(yesOrNo).meta({
      description: 'Whether each review of that pull request resumes the run.',
      default: false,
    }),
    package: optional(text('a folder, such as packages/pay')).describe(
      "A package of a monorepo, by its path from the top. The run uses that folder's settings and gates.",
    ),
    commit: optional(commit),
    setup: optional(setup),
    env: optional(env),
    services: optional(services),
  },
  belongsUnder(BLOCK, ['sandbox', 'gate_loop']),
).describe('The code that the agent works on, and how its change is delivered.');

const method = scalar(
  'an HTTP method',
  (typed) => {
    if (METHODS.includes(typed.toUpperCase())) return typed.toUpperCase();
    throw new BadInput(`unknown HTTP method ${quoted(typed)}. ${suggestion(typed, METHODS)}`);
  },
  { name: 'choice', choices: METHODS },
);

const wait = scalar('a duration, such as 12h or 3d', parseDuration, A_DURATION);

const hasTrigger = across((value, complain) => {
  if (isMapping(value) && value.trigger === undefined && value.triggers === undefined) {
    complain(['triggers'], 'missing. Add it: at least one trigger, such as { type: api }.');
  }
});

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- the schema is its own type
export function triggerSchema(servers: readonly string[]) {
  const block = section(
    {
      agent: optional(agent).describe(
        'Who does the work: the built-in agent, or [one of your own](../guides/agents.md). `--agent` wins over it.',
      ),
      model: optional(modelId).meta({
        description: 'The model. `--model` wins over it. It wins over `SKILL.md`, and that over `ZOMBIE_MODEL`.',
        default: '',
      }),
      fallback_model: optional(modelId).describe(
        'The model that takes over, at its own prices, when the first refuses or is down.',
      ),
      effort: optional(oneOf(Effort.options)).describe(
        "How hard the model works on each reply. `--effort` wins over it. The default is the model's own.",
      ),
      triggers: optional(triggers).describe(
        'What wakes the zombie once it is installed. `zombiectl run` ignores them. A type alone, such as `api`, stands for the whole entry.',
      ),
      trigger: optional(triggers).meta({ description: 'Another spelling of `triggers`.', sameAs: 'triggers' }),
      concurrency: optional(whole(1, 10_000)).meta({ description: 'Runs at once.', default: 1 }),
      tools: toolList(servers).describe(
        "The agent's tools, beside those that every agent has. It may be `[]`. The word `coder` stands for all of the built-in coder's.",
      ),
      credentials: optional(list('a list of credential names', credentialName)).describe(
        'The credentials that `http_request` and `web_fetch` may use.',
      ),
      network: optional(
        section({
          allow: optional(list('a list of hosts', host)).describe(
            'The hosts that `http_request`, `web_fetch`, commands and gates may reach, such as `api.github.com`, `"*.example.com"` or `http://127.0.0.1:9090`. The word `registries` lets commands download packages.',
          ),
        }),
      ).describe('What the agent may reach. By default, nothing.'),
      budget,
      timeout: optional(scalar('a duration, such as 30m or 2h', parseDuration, A_DURATION)).describe(
        "The longest that a run may take, without its time in the queue or waiting for an approval or a provider. `--timeout` wins over it. A resume or a fork starts the clock again, with an installed zombie's current value.",
      ),
      context: optional(context),
      repo: optional(repo),
      sandbox: optional(sandbox),
      gate_loop: optional(profileGateLoop),
      approvals: optional(
        list(
          'a list of approval rules',
          section({
            tool: toolName(servers, true).describe(
              'A tool that the agent has. `SERVER__*` is every listed tool of an MCP server.',
            ),
            method: optional(method).describe(
              'Only for `http_request`. Without it, every request waits. Each method takes a rule of its own.',
            ),
            timeout: optional(wait).meta({ description: 'How long the call waits.', default: '3d' }),
          }),
        ),
      ).describe('The calls that wait for a person. The first rule that matches counts.'),
      mcp: optional(mcp),
      notify: optional(notify),
    },
    {
      ...belongsUnder('budget', Object.keys(budget.shape)),
      ...belongsUnder('context', Object.keys(context.shape)),
      ...belongsUnder(
        'repo',
        Object.keys(repo.shape).filter((key) => key !== 'credential'),
      ),
      ...belongsUnder('gate_loop', Object.keys(profileGateLoop.shape)),
    },
  )
    .check(eitherKey('trigger', 'triggers'), hasTrigger, mcpToolsFit, rulesCanMatch, threadTriggersFit)
    .meta({ description: 'All of the settings.', needsOneOf: ['triggers', 'trigger'] });

  // Other top-level keys are free, but one of these would be a setting that is silently ignored.
  const hints = belongsUnder(BLOCK, [
    ...Object.keys(block.shape),
    ...[budget, context, profileGateLoop].flatMap(({ shape }) => Object.keys(shape)),
    ...['setup', 'env', 'services'],
  ]);
  const misplaced = Object.fromEntries(Object.entries(hints).map(([key, hint]) => [key, refused(hint)]));
  return z.object(
    { ...misplaced, name: zombieName, [BLOCK]: block },
    expected(`"key: value" settings (name, ${BLOCK})`),
  );
}

export type TriggerSettings = z.infer<ReturnType<typeof triggerSchema>>[typeof BLOCK];

/** `skillName` is the name in SKILL.md, if it has one. */
export function parseTriggerFile(source: string, file: string, skillName: unknown): TriggerSettings {
  const { yaml, body } = splitFrontMatter(settingsText(source, file), file);
  const document = new SettingsDocument(yaml, file);
  const keysOf = (value: unknown): string[] => (isMapping(value) ? Object.keys(value) : []);

  const name = document.peek('name');
  if (typeof name === 'string' && typeof skillName === 'string' && name !== skillName) {
    document.complain(
      ['name'],
      `${quoted(name)} does not match ${quoted(skillName)} in SKILL.md. Use one name in both.`,
    );
  }
  const misspelt = document.peek(BLOCK) === undefined && nearest(BLOCK, keysOf(document.peek()));
  if (misspelt) document.complain([misspelt], `unknown key. Did you mean "${BLOCK}"?`);
  checkOwnKeys(document, ['approvals']);
  checkBody(document, body);
  checkEventReferences(document, [BLOCK], `${BLOCK}.repo.base`);

  return document.read(triggerSchema(keysOf(document.peek(BLOCK, 'mcp')).slice(0, MAX_SERVERS)))[BLOCK];
}
