import type { Loss as DatedLoss } from '@zombie/api';
import { someOf } from '@zombie/contracts';
import { QUEUES, RESULTS, type RebuildSummary } from './rebuild';
import { ARRIVALS, BLOBS, BUCKETS, EVENTS, INBOX, MEMORY, RECEIPTS, THREADS, TRIGGERS, ZOMBIES } from './store';
import { isIndex } from './watermarks';

type Loss = Omit<DatedLoss, 'at'>;

const NAMED_RUNS = 20;

const listOf = (runs: readonly string[]): string => someOf(runs, NAMED_RUNS);

const lost = (text: string): Loss => ({ gravity: 'lost', text });
const halting = (text: string): Loss => ({ gravity: 'halting', text });

const KNOWN: Readonly<Record<string, Loss>> = {
  [INBOX]: halting('Cancels and messages to runs are lost. Look through the unfinished runs, and send those again.'),
  [ZOMBIES]: halting(
    'Changes to zombies are lost: one may be missing, or be back at an earlier budget or state. Install or stop them again.',
  ),
  [`${BUCKETS}vault`]: halting(
    'Changes to credentials are lost: one may be missing, or be back after it was replaced or deleted. See "zombiectl credential list".',
  ),
  [`${BUCKETS}caps`]: halting(
    "Changes to the installation's caps are lost: they may be missing, or be back at earlier amounts. Set them again: zombiectl cap",
  ),
  [`${BUCKETS}tokens`]: lost(
    'Changes to tokens are lost, perhaps a revocation, so every token and console session is now revoked. Issue new tokens.',
  ),
  [`${BUCKETS}sessions`]: { gravity: 'rebuilt', text: "The console's sessions have ended. Sign in again." },
  [`${BUCKETS}schedules`]: halting('Changes to schedules are lost: one may be missing or back, or may fire again.'),
  [THREADS]: lost('Messages in threads, or answers that were not yet posted, are lost. Ask again where none comes.'),
  [`${BUCKETS}threads`]: lost(
    'How far threads had come is lost. One may read its entries again, and an old close may then stop its run, or it may wait until someone writes there.',
  ),
  [`${BUCKETS}watches`]: lost(
    'How far repos had been read is lost, so they are read again, at most from the last install. What is in a thread counts once.',
  ),
  [MEMORY]: lost('Notes are lost, and some that were forgotten may be back.'),
  [BLOBS]: lost('Packs or large outputs are lost. A run that needs one fails, and "replay --verify" names it.'),
  [RECEIPTS]: lost('Receipts of triggers are lost. Their runs are not.'),
  ZOMBIE_NOTIFICATIONS: lost('Notifications that were not yet delivered may be lost, or be sent again.'),
};

function logsLost({ cancelled, keptAccounts }: RebuildSummary): Loss {
  const runs =
    cancelled.length > 0
      ? `These runs may have done more than their logs show, so they are cancelled and not repeated: ${listOf(cancelled)}. `
      : '';
  const money = keptAccounts
    ? 'The accounts still have the spend, and what was held now counts as spent.'
    : "So is what those steps cost, which no cap counts any more: check your provider's bill.";
  return halting(`Steps of runs are lost. ${money} ${runs}`.trim());
}

function lossIn(stream: string, mended: RebuildSummary): Loss {
  if (stream === EVENTS) return logsLost(mended);
  if (stream === ARRIVALS) {
    return lost(
      `Runs that their logs put back in line: ${mended.requeued.length}. A trigger that had no log yet is lost: "zombiectl events" has its receipt.`,
    );
  }
  if (isIndex(stream) || [RESULTS, ...QUEUES].includes(stream)) {
    return { gravity: 'rebuilt', text: 'It is rebuilt from the logs.' };
  }
  if (stream.startsWith(TRIGGERS)) return lost('Published triggers that were still waiting may be lost.');
  return KNOWN[stream] ?? lost('Some of its entries are lost, or are back at an earlier value.');
}

/** What the operator has to know of a store that was mended. */
export const lossesOf = (mended: RebuildSummary, at: string): DatedLoss[] =>
  mended.damaged.map((stream) => {
    const { gravity, text } = lossIn(stream, mended);
    return { at, gravity, text: `${stream} was damaged. ${text}` };
  });
