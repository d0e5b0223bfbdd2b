import { Place, type ThreadEntry } from '@zombie/contracts';
import { z } from 'zod';

/** Where the run's next report is posted: in each place from which a message has come since its last answer. */
export const Audience = z.object({ places: z.array(Place), is_answered: z.boolean() });
export type Audience = z.infer<typeof Audience>;

/** A forge takes a repo's name in any case. */
export function identityOf(place: Place): string {
  if (place.kind === 'forge') return `${place.repo.toLowerCase()} ${place.number}`;
  return place.kind === 'slack' ? `${place.channel} ${place.ts}` : place.name;
}

export const isAmong = (places: readonly Place[], place: Place): boolean =>
  places.some((each) => identityOf(each) === identityOf(place));

export function audienceAfter(audience: Audience, entry: ThreadEntry): Audience {
  // The places stay, for a run that goes on with no new message.
  if (entry.kind === 'report') return { ...audience, is_answered: !entry.approval };
  if (entry.kind !== 'message') return audience;
  const others = audience.is_answered ? [] : audience.places;
  const places = [...others.filter((place) => !isAmong([entry.place], place)), entry.place];
  return { places, is_answered: false };
}
