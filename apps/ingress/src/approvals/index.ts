import type { Feature } from '../feature';

export const approvalsFeature: Feature = {};
