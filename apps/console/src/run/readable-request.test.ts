import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readableRequest } from './readable-request';

const read = (fields: object, items: unknown[]) =>
  readableRequest({
    api: 'messages',
    fields: new Map(Object.entries(fields).map(([name, value]) => [name, JSON.stringify(value)])),
    items: items.map((item) => JSON.stringify(item)),
  });
const text = (text: string) => ({ type: 'text', text });

test('a request to the Messages API', () => {
  const image = { type: 'image', source: { data: 'AAAA' } };
  const call = { type: 'tool_use', id: 'a', name: 'Read', input: { file_path: 'a.png' } };
  const tools = [{ name: 'Read', description: 'Reads.', input_schema: { type: 'object' } }];
  expect(
    read({ model: 'one', system: [text('Be brief.'), text('Be kind.')], tools }, [
      { role: 'user', content: 'Look.' },
      { role: 'system', content: [text('It is Monday.')] },
      { role: 'assistant', content: [{ type: 'thinking', thinking: '', signature: 's' }, call] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: [image], is_error: true }] },
    ]),
  ).toMatchObject({
    ...{ model: 'one', system: 'Be brief.\nBe kind.', tools },
    messages: [
      { role: 'user', blocks: [text('Look.')] },
      { role: 'system', blocks: [text('It is Monday.')] },
      { role: 'assistant', blocks: [{ type: 'tool_call', name: 'Read', input: call.input }] },
      { role: 'user', blocks: [{ type: 'tool_result', content: [text('[image]')], is_error: true }] },
    ],
  });
});

test('a request to the Responses API, with its tools and instructions among its items', () => {
  const exec = { type: 'custom', name: 'exec', description: 'Runs.', format: { type: 'grammar' } };
  expect(
    read({ model: 'one', instructions: 'Be brief.' }, [
      { type: 'additional_tools', role: 'developer', tools: [{ type: 'namespace', name: 'functions', tools: [exec] }] },
      { type: 'message', role: 'developer', content: [{ type: 'input_text', text: 'Be kind.' }] },
      { type: 'agent_message', content: [{ type: 'input_text', text: 'Look.' }, { type: 'encrypted_content' }] },
      { type: 'reasoning', summary: [{ type: 'summary_text', text: 'Hm.' }], content: null },
      { type: 'custom_tool_call', name: 'exec', input: 'text(1)' },
      { type: 'function_call', name: 'wait', arguments: '{"ms":1}' },
      { type: 'custom_tool_call_output', output: [{ type: 'input_text', text: '1' }] },
      { type: 'function_call_output', output: 'Over.' },
    ]),
  ).toMatchObject({
    system: 'Be brief.\nBe kind.',
    tools: [{ name: 'exec', description: 'Runs.', input_schema: exec.format }],
    messages: [
      { role: 'user', blocks: [text('Look.'), text('[encrypted content]')] },
      { role: 'assistant', blocks: [{ type: 'opaque' }, { input: { input: 'text(1)' } }, { input: { ms: 1 } }] },
      { role: 'user', blocks: [{ content: [text('1')] }, { content: [text('Over.')] }] },
    ],
  });
});

test('whatever an agent sends, each name and text is a string', () => {
  const kind = fc.constantFrom('message', 'tool_use', 'tool_result', 'reasoning', 'additional_tools');
  const keys = ['role', 'content', 'name', 'text', 'tools', 'output'];
  const { odd } = fc.letrec((tie) => ({
    odd: fc.oneof(
      { maxDepth: 3 },
      fc.jsonValue({ maxDepth: 1 }),
      fc.array(tie('odd'), { maxLength: 2 }),
      fc.record({ type: kind, ...Object.fromEntries(keys.map((key) => [key, tie('odd')])) }, { requiredKeys: [] }),
    ),
  }));
  const property = fc.property(odd, fc.array(odd), (value, items) => {
    const { model, system, tools, messages } = read({ model: value, system: value, tools: value }, items);
    const words = messages.flatMap(({ blocks }) =>
      blocks.map((block) => ('name' in block ? block.name : 'text' in block ? block.text : '')),
    );
    for (const each of [model, system, ...tools.map(({ name }) => name), ...words]) expect(each).toBeTypeOf('string');
  });
  fc.assert(property, { seed: 1 });
});
