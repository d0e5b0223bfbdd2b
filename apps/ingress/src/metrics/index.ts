import type { Feature } from '../feature';
import { MetricsController } from './metrics.controller';

export const metricsFeature: Feature = { controllers: [MetricsController] };
