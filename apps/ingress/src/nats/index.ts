import type { Feature } from '../feature';

export const natsTriggersFeature: Feature = {};
