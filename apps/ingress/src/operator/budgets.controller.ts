import { Controller } from '@nestjs/common';
import { BudgetPage, ZombieBudget, type ResponseOf } from '@zombie/api';
import { NotFound, operatorRpc, type InstallationStatement } from '@zombie/contracts';
import { Bus } from '@zombie/messaging';
import { Registry } from '@zombie/registry';
import { CapsView, pageOf } from '@zombie/views';
import { Input, Route, type Call } from '../http/route';

/** A new cap waits for any account that has to be rebuilt. */
const SET_CAPS_MS = 5 * 60_000;

@Controller()
export class BudgetsController {
  constructor(
    private readonly bus: Bus,
    private readonly registry: Registry,
    private readonly caps: CapsView,
  ) {}

  @Route('getCaps')
  getCaps(): Promise<InstallationStatement> {
    return this.bus.calls.once(operatorRpc.installation, {});
  }

  @Route('setCaps')
  setCaps(@Input() { body }: Call<'setCaps'>): Promise<InstallationStatement> {
    return this.bus.calls.once(operatorRpc.setCaps, body, { timeoutMs: SET_CAPS_MS });
  }

  @Route('listCapWarnings')
  async warnings(): Promise<ResponseOf<'listCapWarnings'>> {
    return { items: (await this.caps.statement())?.warnings ?? [] };
  }

  @Route('listBudgets')
  async list(@Input() { query }: Call<'listBudgets'>): Promise<BudgetPage> {
    const [accounts, installed] = await Promise.all([
      this.bus.calls.once(operatorRpc.accounts, {}),
      this.registry.list(),
    ]);
    const names = [...new Set([...accounts, ...installed.map(({ name }) => name)])].sort();
    const { items, next_cursor } = pageOf(names, (name) => name, query);
    const budgets = await Promise.all(items.map((name) => this.find(name)));
    return { items: budgets.filter((budget) => budget !== null), next_cursor };
  }

  @Route('getBudget')
  async get(@Input() { params: { zombie } }: Call<'getBudget'>): Promise<ZombieBudget> {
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
