import { z } from 'zod';

/** A zombie's runs that hold a slot, and how far into its waiting line slots have been given out. */
export const Slots = z.object({ active: z.array(z.string()), position: z.int() });
export type Slots = z.infer<typeof Slots>;

export const noSlots: Slots = { active: [], position: 0 };

export const release = (slots: Slots, run: string | undefined): Slots =>
  slots.active.some((each) => each === run) ? { ...slots, active: slots.active.filter((each) => each !== run) } : slots;
