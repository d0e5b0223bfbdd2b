import type { Feature } from '../feature';

export const zombiesFeature: Feature = {};
