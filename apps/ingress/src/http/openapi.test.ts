import { Validator } from '@seriousme/openapi-schema-validator';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { openApiDocument } from './openapi';

test('recursive schemas resolve, and a field with a default is required only in a response', async () => {
  const schema = z.object({ value: z.json(), count: z.int().default(1) });
  const route = { method: 'PUT', path: '/v1/things/:thing', access: 'admin', summary: 'Put' } as const;
  const document = JSON.parse(JSON.stringify(openApiDocument([{ ...route, body: schema, response: schema }])));

  expect(await new Validator().validate(document)).toEqual({ valid: true });
  expect(document.components.schemas).toMatchObject({
    putThingsByThingInput: { required: ['value'] },
    putThingsByThing: { required: ['value', 'count'] },
  });
});
