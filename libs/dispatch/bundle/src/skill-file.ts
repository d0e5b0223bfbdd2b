import { parseDocument } from 'yaml';
import { z } from 'zod';
import { namesAgent } from './agent';
import { SettingsDocument, splitFrontMatter } from './document';
import { expected, optional, refused, scalar, text } from './fields';
import { checkOwnKeys } from './stray-rules';
import { settingsText } from './text';
import { modelId, zombieName } from './trigger-file';

export const SkillSettings = z.looseObject(
  {
    name: zombieName,
    description: scalar('a sentence on what the zombie does', (typed) => typed.trim() || undefined).describe(
      'A sentence on what the zombie does.',
    ),
    version: text('a version, such as 0.1.0').describe("The bundle's own version, such as `0.1.0`."),
    model: optional(modelId).describe(
      'The model, unless `--model` or `TRIGGER.md` names one. It wins over `ZOMBIE_MODEL`.',
    ),
    'x-usezombie': refused('these settings are only read from TRIGGER.md. Move them there.'),
  },
  expected('"key: value" settings (name, description, version)'),
);

/** A description is prose, so people write colons in it and leave it unquoted. That can only mean one thing. */
export const quoteDescription = (yaml: string): string =>
  yaml.replace(/^description: +([^\s"'|>[{&*!#][^\n]*)(?=\n(?![ \t]))/m, (line, prose: string) =>
    /:(\s|$)|^[`@%]/.test(prose) ? `description: ${JSON.stringify(prose)}` : line,
  );

export function openSkillFile(source: string, file: string): { document: SettingsDocument; instructions: string } {
  const { yaml, body } = splitFrontMatter(settingsText(source, file), file);
  const document = new SettingsDocument(quoteDescription(yaml), file);
  checkOwnKeys(document);
  if (namesAgent(document.peek('agent')))
    document.complain(['agent'], 'this is not read here. Move it under "x-usezombie" in TRIGGER.md.');
  return { document, instructions: body.trim() };
}

/** What a repo's skill says of itself. It was written for other agents, so nothing in it is refused. */
export function skimSkill(text: string): { name?: string; description: string; isManual: boolean } {
  const [whole = '', yaml = ''] = /^\s*---[ \t]*\n([^]{0,16000}?\n)---/.exec(text) ?? [];
  const settings = parseDocument(quoteDescription(yaml), { schema: 'failsafe', uniqueKeys: false });
  const field = (key: string): string | undefined => z.string().trim().min(1).safeParse(settings.get(key)).data;
  return {
    name: field('name'),
    description: field('description') ?? /^[^\s#].*/m.exec(text.slice(whole.length))?.[0] ?? '',
    isManual: field('disable-model-invocation') === 'true',
  };
}
