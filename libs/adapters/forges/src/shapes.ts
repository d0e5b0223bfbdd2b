import { z } from 'zod';
import type { Activity, Item, Person, Remark } from './forge';

// What GitHub and Gitea send alike.

export const Time = z.iso.datetime({ offset: true }).transform((text) => new Date(text));
export const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? '');

/** Gitea's own accounts, such as that of its Actions, have negative ids. A deleted account is null on GitHub. */
export const User = z
  .object({ login: z.string(), id: z.number().optional(), type: z.string().optional() })
  .nullish()
  .transform((user): Person => ({ login: user?.login ?? 'ghost', isBot: user?.type === 'Bot' || (user?.id ?? 0) < 0 }));

export const Issue = z
  .object({
    number: z.int(),
    pull_request: z.unknown().optional(),
    state: z.string(),
    title: z.string(),
    body: Text,
    user: User,
    labels: z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])).nullish(),
    html_url: z.string(),
    created_at: Time,
    updated_at: Time,
  })
  .transform((issue): Item => ({
    number: issue.number,
    isPull: Boolean(issue.pull_request),
    isOpen: issue.state === 'open',
    title: issue.title,
    body: issue.body,
    author: issue.user,
    labels: issue.labels ?? [],
    url: issue.html_url,
    createdAt: issue.created_at,
    updatedAt: issue.updated_at,
  }));

export const Comment = z.object({ id: z.number(), body: Text, user: User, created_at: Time });
export type Comment = z.infer<typeof Comment>;

export const commented = ({ id, body, user, created_at }: Comment): Activity => ({
  kind: 'comment',
  id: `comment-${id}`,
  at: created_at,
  by: user,
  body,
  ref: String(id),
});

export const ReviewComment = Comment.extend({ path: z.string(), diff_hunk: Text });

export const remarkOf = ({ path, diff_hunk, body }: z.infer<typeof ReviewComment>, line: Remark['line']): Remark => ({
  path,
  line,
  hunk: diff_hunk,
  body,
});

/** Forges keep whole seconds, so what happened at 1.7 s is on record at 1 s. */
export const wholeSecond = (time: Date | number): Date => new Date(Math.floor(Number(time) / 1000) * 1000);

/** As a `since` parameter. It is a second early, as GitHub's may mean "after". */
export const sinceParam = (time: Date): string =>
  wholeSecond(Math.max(1000, time.getTime() - 1000))
    .toISOString()
    .replace('.000', '');

export const isSame = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();
