import type { EntryOf, Place } from '@zombie/contracts';

/** In a few words: `acme/shop#7`. */
export function placeName(place: Place): string {
  if (place.kind === 'forge') return `${place.repo.replace(/^\w+:\/\/[^/]*\//, '')}#${place.number}`;
  return place.kind === 'slack' ? `Slack ${place.channel}` : place.name;
}

export const CAUSES = {
  ci: 'CI failed',
  conflict: 'The branch conflicts with its base',
  push: 'Someone else pushed first',
};

export function closing({ place, actor, is_merged }: EntryOf<'close'>): string {
  const what = place.kind === 'forge' && place.is_pull ? 'the pull request' : 'the issue';
  return `${actor} ${is_merged ? 'merged' : 'closed'} ${what}.`;
}
