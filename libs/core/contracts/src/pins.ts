import { z } from 'zod';

export const PinnedTool = z.enum(['node', 'python', 'rust', 'go', 'java', 'ruby']);
export type PinnedTool = z.infer<typeof PinnedTool>;

/** A version of a tool that the repo asks for, and the one that its commands get. */
export const Pin = z.object({
  tool: PinnedTool.describe('The language or runtime.'),
  wanted: z.string().describe('The version or range, as the repo writes it.'),
  from: z.string().describe('The file that pins it.'),
  used: z.string().nullable().describe('The version that commands get. Null if the sandbox has none.'),
  mismatch: z.string().optional().describe('How the two differ, and the fix. Absent if the pin is met.'),
});
export type Pin = z.infer<typeof Pin>;
