import { z } from 'zod';

// Each of these becomes a subject token, a folder name or part of a git ref, so none may hold a dot or a slash.

export const ZombieName = z
  .string()
  .regex(
    /^[a-z0-9][a-z0-9_-]{0,63}$/,
    'use 1 to 64 lower-case letters, digits, "-" or "_", starting with a letter or digit',
  );

export const RunId = z.string().regex(/^run_[0-9a-z]{20}$/, 'a run id is "run_" and 20 letters or digits');

export const ThreadId = z.string().regex(/^thr_[0-9a-z]{20}$/, 'a thread id is "thr_" and 20 letters or digits');

/** The run's id without its prefix, and the approval's place among that run's. */
export const ApprovalId = z
  .string()
  .regex(/^apr_[0-9a-z]{20}_[1-9]\d{0,8}$/, 'an approval id is "apr_", 20 letters or digits, "_" and a number');

export const runOfApproval = (id: string): string => `run_${id.split('_')[1]}`;

/** Short enough to type, and not that of another run's call in the same place. */
export const codeOfApproval = (id: string): string => id.replace(/^apr_\w{16}/, '').replace('_', '-');

export const GateName = z
  .string()
  .regex(
    /^[A-Za-z0-9][A-Za-z0-9_:-]{0,63}$/,
    'use 1 to 64 letters, digits, "-", "_" or ":", starting with a letter or digit',
  );

export const EnvName = z
  .string()
  .regex(/^[A-Za-z_][A-Za-z0-9_]*$/, 'use letters, digits and "_", not starting with a digit');

export const GitId = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/, 'expected a git object id');

/** A run's leg: how often it has gone back in line, after a resume or an approval. It tells stale messages apart. */
export const Resumes = z.int().nonnegative().optional();
