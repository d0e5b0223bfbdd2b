import { AgentApi } from '@zombie/contracts';
import { z } from 'zod';
import { isMapping, list, matching, oneOf, optional, scalar, section, straightQuotes, text } from './fields';

const NAME = /^[a-z][\w.-]{0,59}$/i;

const NAMES = ['builtin', 'claude-code', 'codex'];

/** A skill that was written for Claude Code may have an `agent` of its own, such as `Explore`. */
export const namesAgent = (value: unknown): boolean =>
  isMapping(value) || (typeof value === 'string' && NAMES.includes(value.trim().toLowerCase()));

/** A space at the end of a line cannot be seen, and would undo a backslash or the end of a here-document. */
const script = scalar('a shell script', (typed) => {
  const lines = straightQuotes(typed.trim()).split('\n');
  return lines.map((line) => line.trimEnd()).join('\n') || undefined;
});

export const agent = z
  .preprocess(
    (value) => (typeof value === 'string' ? { name: value } : value),
    section({
      name: scalar("an agent's name, such as claude-code", (typed) => NAME.exec(typed.trim())?.[0].toLowerCase(), {
        name: 'name',
        pattern: NAME,
        choices: NAMES,
      }).meta({
        description: '`builtin`, `claude-code`, `codex`, or your name for another. `agent: codex` stands for this.',
      }),
      api: optional(oneOf(AgentApi.options)).describe(
        "For another agent: Anthropic's Messages API, or OpenAI's Responses API.",
      ),
      program: optional(text("a program's name or path")).describe(
        'What to look for on `PATH` or in the image, or a whole path. For another agent, the default is its name.',
      ),
      command: optional(script).describe(
        'For another agent: the shell script that runs one turn, with the prompt on its standard input.',
      ),
      sessions: optional(
        matching('a folder within $AGENT_DIR, such as sessions', /^\w[\w.-]*(\/\w[\w.-]*)*$/),
      ).describe(
        'For another agent: the folder in `$AGENT_DIR` that has its conversation, which is saved for its next turn.',
      ),
      no_charge: optional(list('a list of names', text('the name of a field, a type or a beta'))).describe(
        'Fields, types and betas that the gateway does not know, and that you know to cost nothing.',
      ),
    }),
  )
  .meta({ shorthand: 'name' });
