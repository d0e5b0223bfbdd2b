export { admit, HourlyCount, hourOf } from './flood';
export {
  Notification,
  notificationsOf,
  notificationsOfCap,
  notificationsOfOutage,
  notificationsOfSetAside,
  runIdIn,
  testNotification,
} from './notification';
export { afterFailure } from './retries';
export { sendNotification, type Undelivered } from './send';
export { targetProblem } from './target';
