import { hostOfUrl } from '@zombie/egress';
import { howToAllow } from './notes';
import type { Denial } from './policy';

/** The proxy's own answer. With no `problem`, `network.allow` lacks the `hosts`. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly hosts: readonly string[] = [],
    readonly problem?: string,
  ) {
    super(message);
  }
}

export const refusalOf = (url: URL, denial: Denial, status = 403): Refusal =>
  'lacks' in denial
    ? new Refusal(status, `Blocked by the sandbox. ${howToAllow(denial.lacks)}`, denial.lacks)
    : new Refusal(status, denial.problem, [hostOfUrl(url)], denial.problem);
