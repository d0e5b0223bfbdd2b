import type { Feature } from '../feature';

export const grpcFeature: Feature = {};
