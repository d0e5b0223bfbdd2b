import { Body, Controller, Header, Param, Query } from '@nestjs/common';
import { IssuedToken, NameQuery, NewToken, TokenInfo, TokenPage } from '@zombie/contracts';
import { valid } from '../http/problems';
import { Route } from '../http/route';
import { Tokens } from '../http/tokens';
import { pageOf } from './paging';

@Controller()
export class TokensController {
  constructor(private readonly tokens: Tokens) {}

  @Route({
    method: 'POST',
    path: '/v1/tokens',
    access: 'admin',
    // A session must not make what would outlive it.
    bearers: ['token'],
    summary: 'Issue a token, which is shown only this once',
    status: 201,
    body: NewToken,
    response: IssuedToken,
  })
  @Header('cache-control', 'no-store')
  issue(@Body(valid(NewToken)) body: NewToken): Promise<IssuedToken> {
    return this.tokens.issue(body);
  }

  @Route({
    method: 'GET',
    path: '/v1/tokens',
    access: 'admin',
    summary: 'List tokens by name',
    query: NameQuery,
    response: TokenPage,
  })
  async list(@Query(valid(NameQuery)) query: NameQuery): Promise<TokenPage> {
    return pageOf(await this.tokens.list(), ({ name }) => name, query);
  }

  @Route({
    method: 'DELETE',
    path: '/v1/tokens/:token',
    access: 'admin',
    summary: 'Revoke a token, by its id or name',
    response: TokenInfo,
  })
  revoke(@Param('token') idOrName: string): Promise<TokenInfo> {
    return this.tokens.revoke(idOrName);
  }
}
