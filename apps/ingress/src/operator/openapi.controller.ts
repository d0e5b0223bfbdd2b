import { Controller } from '@nestjs/common';
import { z } from 'zod';
import { openApiDocument } from '../http/openapi';
import { Route, routes } from '../http/route';

@Controller()
export class OpenApiController {
  private document: object | undefined;

  @Route({
    method: 'GET',
    path: '/openapi.json',
    access: 'read',
    summary: 'This document',
    response: z.looseObject({ openapi: z.string() }),
  })
  get(): object {
    return (this.document ??= openApiDocument(routes.values()));
  }
}
