import { expect, test } from 'vitest';
import { parseBundle } from './index';
import { readRepoFile } from './repo-file';

const parse = (inSkill: string, inTrigger = '') =>
  parseBundle({
    skill: `---\nname: medic\ndescription: Mends builds.\nversion: 1.0\n${inSkill}\n---\n\nMend the build.\n`,
    trigger: `---\nname: medic\nx-usezombie:\n  trigger: { type: api }\n  tools: [shell]\n  budget: { daily_dollars: 5 }\n${inTrigger}\n---\n`,
  });

test('an agent that is named in the wrong place gets the right one', async () => {
  const place = /SKILL.md:5: agent: .*under "x-usezombie" in TRIGGER.md/;
  expect(() => parse('agent: Codex')).toThrow(place);
  expect(() => parse('agent: { name: pi }')).toThrow(place);
  expect(() => parse('', 'agent: codex')).toThrow('belongs under "x-usezombie"');
  const read = () => Promise.resolve(Buffer.from('agent: codex'));
  await expect(readRepoFile({ files: ['.zombie.yaml'], read })).rejects.toThrow(/:1: agent: .*--agent.*TRIGGER.md/);
});

test("a Claude Code skill's own agent key is left alone", () => {
  expect(parse('agent: Explore').profile.agent).toBeUndefined();
});

test("spaces at the ends of a command's lines do not keep a here-document open", () => {
  const { profile } = parse(
    '',
    '  agent:\n    name: pi\n    command: |\n      cat <<END \n       a\n      END \n      pi',
  );
  expect(profile.agent?.command).toBe('cat <<END\n a\nEND\npi');
});
