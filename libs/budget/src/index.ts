export { Account, emptyAccount, settle } from './account';
export { formatDollars, toDollars, toNanos } from './money';
export { affordableTokens, costOf, promptTokens, worstCase } from './pricing';
export { statementOf } from './statement';
