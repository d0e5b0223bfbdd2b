import { Body, Controller, Headers, UnauthorizedException } from '@nestjs/common';
import { NewSignIn, Pass } from '@zombie/contracts';
import { checked } from '../http/problems';
import { Route } from '../http/route';
import { Sessions } from '../http/sessions';

const SESSION = { path: '/v1/console/session', access: 'read' } as const;

function stillValid<Value>(value: Value | undefined): Value {
  if (value) return value;
  throw new UnauthorizedException('This sign-in is used or has ended. "zombiectl console" prints a new link.');
}

@Controller()
export class SessionsController {
  constructor(private readonly sessions: Sessions) {}

  @Route({
    method: 'POST',
    path: '/v1/console/codes',
    access: 'read',
    bearers: ['token'],
    summary: "Make a code that signs in once, with this token's role",
    status: 201,
    body: NewSignIn,
    response: Pass,
  })
  async code(@Body() body: unknown, @Headers('authorization') authorization?: string): Promise<Pass> {
    return stillValid(await this.sessions.issue('code', authorization, checked(NewSignIn, body ?? {}).actor));
  }

  @Route({
    ...SESSION,
    method: 'POST',
    bearers: ['token', 'code'],
    summary: 'Exchange a token or a sign-in code for a session',
    status: 201,
    response: Pass,
  })
  async signIn(@Headers('authorization') authorization?: string): Promise<Pass> {
    return stillValid(await this.sessions.issue('session', authorization, NewSignIn.parse({}).actor));
  }

  @Route({
    ...SESSION,
    method: 'DELETE',
    bearers: ['session'],
    summary: 'End the session that this is sent with',
    status: 204,
  })
  async signOut(@Headers('authorization') authorization?: string): Promise<void> {
    await this.sessions.end(authorization);
  }
}
