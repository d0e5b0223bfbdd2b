import type { Feature } from '../feature';

export const operatorFeature: Feature = {};
