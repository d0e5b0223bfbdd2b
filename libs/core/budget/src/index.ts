export { Account, emptyAccount, largestHold, settle, withHoldsSpent, type Installation } from './account';
export { formatDollars, toDollars, toNanos } from './money';
export { affordableTokens, costOf, hasHourCachePrice, promptTokens, worstCase } from './pricing';
export { installationStatementOf, raiseCommand, statementOf } from './statement';
export { countsSince } from './spend';
export { withLoggedMoney, type LoggedMoney } from './logged-money';
