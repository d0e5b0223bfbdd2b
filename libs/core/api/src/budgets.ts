import {
  CapsChange,
  CapWarning,
  InstallationStatement,
  MemorySince,
  NameQuery,
  NextCursor,
  SpendGroup,
  SpendReport,
  Statement,
  ZombieName,
} from '@zombie/contracts';
import { z } from 'zod';
import type { RouteTable } from './route';

export const ZombieBudget = z.object({
  zombie: ZombieName.describe("The profile's name."),
  installed: z.boolean().describe('Whether it is an installed zombie.'),
  ...Statement.shape,
});
export type ZombieBudget = z.infer<typeof ZombieBudget>;

export const BudgetPage = z.object({ items: z.array(ZombieBudget), next_cursor: NextCursor });
export type BudgetPage = z.infer<typeof BudgetPage>;

export const CSV = 'text/csv';

export const SpendQuery = z.strictObject({
  since: MemorySince.optional().describe('An ISO 8601 date or time. The default is 7 days before the end.'),
  until: MemorySince.optional().describe('The same, for the end of the period, which is left out. The default is now.'),
  by: SpendGroup.default('zombie').describe('What to add it up by.'),
  zombie: ZombieName.optional().describe("Only this profile's runs."),
});
export type SpendQuery = z.infer<typeof SpendQuery>;

export const budgetRoutes = {
  listBudgets: {
    method: 'GET',
    path: '/v1/budgets',
    access: 'read',
    summary: 'List the budget of each profile that is installed or has spent',
    details: "The caps are those of the install, or else those of the profile's last run.",
    query: NameQuery,
    response: BudgetPage,
  },
  getBudget: {
    method: 'GET',
    path: '/v1/zombies/:zombie/budget',
    access: 'read',
    summary: "A zombie's caps, spend and holds",
    response: ZombieBudget,
  },
  getCaps: {
    method: 'GET',
    path: '/v1/caps',
    access: 'read',
    summary: "The whole installation's caps, spend and holds",
    response: InstallationStatement,
  },
  setCaps: {
    method: 'POST',
    path: '/v1/caps',
    access: 'admin',
    summary: "Set the whole installation's caps",
    details: 'They are in force when it answers. What was spent before counts.',
    body: CapsChange,
    response: InstallationStatement,
  },
  listCapWarnings: {
    method: 'GET',
    path: '/v1/caps/warnings',
    access: 'read',
    summary: "List the installation's caps of which 80% is spent",
    details: 'It is cheap to poll. The list is empty while no ledger answers.',
    response: z.object({ items: z.array(CapWarning) }),
  },
  getSpend: {
    method: 'GET',
    path: '/v1/spend',
    access: 'read',
    summary: 'Report what was spent in a period, and what came of it',
    query: SpendQuery,
    response: SpendReport,
  },
  getSpendCsv: {
    method: 'GET',
    path: '/v1/spend.csv',
    access: 'read',
    summary: "That report's rows, for a spreadsheet",
    query: SpendQuery,
    response: CSV,
  },
} as const satisfies RouteTable;
