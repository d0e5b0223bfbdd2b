import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import {
  Body,
  Controller,
  Headers,
  HttpException,
  Inject,
  NotFoundException,
  Param,
  StreamableFile,
} from '@nestjs/common';
import { BadInput, BlobRef, limits, Sha256 } from '@zombie/contracts';
import { Bus } from '@zombie/messaging';
import { checked } from '../http/problems';
import { Route } from '../http/route';
import { SETTINGS, type IngressSettings } from '../settings';

const BYTES = 'application/octet-stream';

/** Packed repos on their way in, and packs and large outputs on their way out. */
@Controller()
export class BlobsController {
  constructor(
    private readonly bus: Bus,
    @Inject(SETTINGS) private readonly settings: IngressSettings,
  ) {}

  @Route({
    method: 'POST',
    path: '/v1/blobs',
    access: 'admin',
    summary: 'Store a packed repo',
    status: 201,
    body: BYTES,
    response: BlobRef,
  })
  async upload(@Body() body: unknown, @Headers('content-length') length?: string): Promise<BlobRef> {
    if (!(body instanceof Readable)) throw new BadInput('Send the bytes as application/octet-stream.');
    if (length === undefined) throw new HttpException('Send a Content-Length.', 411);
    if (Number(length) > limits.packBytes) throw new HttpException(`A blob is at most ${limits.packBytes} bytes.`, 413);
    await mkdir(this.settings.uploads, { recursive: true, mode: 0o700 });
    const file = join(this.settings.uploads, randomUUID());
    try {
      await pipeline(body, createWriteStream(file));
      return await this.bus.blobs.putFile(file);
    } finally {
      await rm(file, { force: true });
    }
  }

  @Route({ method: 'HEAD', path: '/v1/blobs/:hash', access: 'read', summary: 'Whether a blob is stored' })
  async exists(@Param('hash') hash: string): Promise<void> {
    await this.find(hash);
  }

  @Route({
    method: 'GET',
    path: '/v1/blobs/:hash',
    access: 'read',
    summary: 'A pack or a large output',
    response: BYTES,
  })
  async download(@Param('hash') hash: string): Promise<StreamableFile> {
    const ref = await this.find(hash);
    return new StreamableFile(await this.bus.blobs.open(ref), { length: ref.bytes });
  }

  private async find(hash: string): Promise<BlobRef> {
    const ref = await this.bus.blobs.find(checked(Sha256, hash));
    if (!ref) throw new NotFoundException(`There is no blob ${hash}.`);
    return ref;
  }
}
