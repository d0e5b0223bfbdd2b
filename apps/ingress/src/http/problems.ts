import { STATUS_CODES } from 'node:http';
import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter, type PipeTransform } from '@nestjs/common';
import { BadInput, Conflict, messageOf, NotFound, oneLine, type Problem } from '@zombie/contracts';
import { Unanswered } from '@zombie/messaging';
import type { Log } from '@zombie/telemetry';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { TooFast } from '../rate-limit';

export function sendProblem(reply: FastifyReply, status: number, detail: string): FastifyReply {
  const problem: Problem = { status, title: STATUS_CODES[status] ?? 'Error', detail };
  if (status === 429) void reply.header('retry-after', '1');
  return reply.status(status).type('application/problem+json').send(JSON.stringify(problem));
}

/** Validates what a client sent. */
export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown): z.infer<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const lines = parsed.error.issues.slice(0, 20).map(({ path, message }) => [path.join('.'), message]);
  throw new BadInput(lines.map((parts) => oneLine(parts.filter(Boolean).join(': '), 300)).join('\n'));
}

/** A pipe for `@Param`, `@Query` and `@Body`. */
export const valid = <Schema extends z.ZodType>(schema: Schema): PipeTransform<unknown, z.infer<Schema>> => ({
  transform: (value) => checked(schema, value),
});

const FastifyRefusal = z.object({ statusCode: z.int().min(400).max(499) });

function statusOf(error: unknown): number {
  if (error instanceof NotFound) return 404;
  if (error instanceof Conflict) return 409;
  if (error instanceof TooFast) return 429;
  if (error instanceof BadInput) return 400;
  if (error instanceof Unanswered) return 503;
  if (error instanceof HttpException) return error.getStatus();
  return FastifyRefusal.safeParse(error).data?.statusCode ?? 500;
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly log: Log) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const status = statusOf(error);
    if (status >= 500) this.log.error({ err: error }, 'a request failed');
    void sendProblem(host.switchToHttp().getResponse<FastifyReply>(), status, messageOf(error));
  }
}
