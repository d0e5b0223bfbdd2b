import { Bucket, Bus } from '@zombie/messaging';
import type { Feature } from '../feature';
import { BlobsController } from './blobs.controller';
import { CachedRecord, Records } from './records';
import { RunsController } from './runs.controller';
import { Submissions } from './submissions';

export const runsFeature: Feature = {
  controllers: [RunsController, BlobsController],
  providers: [
    Records,
    Submissions,
    { provide: Bucket, useFactory: (bus: Bus) => bus.bucket('records', CachedRecord), inject: [Bus] },
  ],
};
