import { exactMoney } from '../format';
import type { Wordings } from '../narration';

export const money: Wordings<'money'> = {
  allowance_held: ({ nanos }) => ({
    headline: `allowance of ${exactMoney(nanos)} held`,
    topic: 'money',
    tone: 'quiet',
    level: 'bookkeeping',
    isForLater: true,
  }),
  allowance_awaited: () => ({
    headline: 'waiting for money that other runs hold',
    topic: 'money',
    tone: 'warning',
    level: 'outline',
  }),
  allowance_returned: () => ({ headline: 'allowance returned', topic: 'money', tone: 'quiet', level: 'everything' }),
  budget_breach: ({ cap, installation, cap_nanos }) => ({
    headline: 'budget breach',
    subject: `the ${installation ? "installation's " : ''}${cap} cap of ${exactMoney(cap_nanos)}`,
    topic: 'money',
    tone: 'bad',
    level: 'outline',
  }),
};
