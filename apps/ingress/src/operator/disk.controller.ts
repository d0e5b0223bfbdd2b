import { Controller } from '@nestjs/common';
import { DiskReport } from '@zombie/contracts';
import { Route } from '../http/route';
import { Disk } from './disk';

@Controller()
export class DiskController {
  constructor(private readonly disk: Disk) {}

  @Route({
    method: 'GET',
    path: '/v1/disk',
    access: 'read',
    summary: "The room on the store's disk",
    response: DiskReport,
  })
  report(): Promise<DiskReport> {
    return this.disk.report();
  }
}
