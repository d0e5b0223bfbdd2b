import { Controller, Param, Query } from '@nestjs/common';
import { BudgetPage, NameQuery, NotFound, operatorRpc, ZombieBudget, ZombieName } from '@zombie/contracts';
import { Bus } from '@zombie/messaging';
import { Registry } from '@zombie/zombies';
import { valid } from '../http/problems';
import { Route } from '../http/route';
import { pageOf } from './paging';

@Controller()
export class BudgetsController {
  constructor(
    private readonly bus: Bus,
    private readonly registry: Registry,
  ) {}

  @Route({
    method: 'GET',
    path: '/v1/budgets',
    access: 'read',
    summary: 'List the budget of each profile that is installed or has spent',
    query: NameQuery,
    response: BudgetPage,
  })
  async list(@Query(valid(NameQuery)) query: NameQuery): Promise<BudgetPage> {
    const [accounts, installed] = await Promise.all([
      this.bus.calls.once(operatorRpc.accounts, {}),
      this.registry.list(),
    ]);
    const names = [...new Set([...accounts, ...installed.map(({ name }) => name)])].sort();
    const { items, next_cursor } = pageOf(names, (name) => name, query);
    const budgets = await Promise.all(items.map((name) => this.find(name)));
    return { items: budgets.filter((budget) => budget !== null), next_cursor };
  }

  @Route({
    method: 'GET',
    path: '/v1/zombies/:zombie/budget',
    access: 'read',
    summary: "A zombie's caps, spend and holds",
    response: ZombieBudget,
  })
  async get(@Param('zombie', valid(ZombieName)) zombie: string): Promise<ZombieBudget> {
    const budget = await this.find(zombie);
    if (budget) return budget;
    throw new NotFound(`"${zombie}" is not installed and has spent nothing. "zombiectl budget" shows the budgets.`);
  }

  private async find(zombie: string): Promise<ZombieBudget | null> {
    const caps = (await this.registry.find(zombie))?.profile.budget;
    const statement = await this.bus.calls.once(operatorRpc.statement, { zombie, caps });
    return statement && { zombie, installed: caps !== undefined, ...statement };
  }
}
