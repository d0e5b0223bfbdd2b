import type { ModuleMetadata } from '@nestjs/common';

export const cronFeature = { controllers: [], providers: [] } satisfies ModuleMetadata;
