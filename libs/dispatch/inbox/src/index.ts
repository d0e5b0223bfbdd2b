export {
  cancelOf,
  cancelPosition,
  dropCancel,
  inboxAfter,
  postCancel,
  wakeInboxReader,
  type InboxEntry,
} from './inbox';
