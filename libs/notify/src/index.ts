export { admit, Hour, hourOf } from './flood';
export { Notification, notificationsOf, testNotification } from './notification';
export { afterFailure } from './retries';
export { sendNotification, type Undelivered } from './send';
export { targetProblem } from './target';
