export { reportOf, type Period } from './report';
export { lastMinuteOf, minuteOf, spendOf, SpendTally, type Requests } from './run-spend';
