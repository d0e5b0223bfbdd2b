import { Module } from '@nestjs/common';
import { startService } from '@zombie/messaging';
import { Vault } from '@zombie/vault';
import type { Feature } from '../feature';
import { CredentialsController } from './credentials.controller';
import { MaskingController } from './masking.controller';

@Module({ controllers: [MaskingController] })
class MaskingModule {}

export const credentialsFeature: Feature = {
  controllers: [CredentialsController],
  start: (app, context) => startService(MaskingModule, context, [{ provide: Vault, useValue: app.get<Vault>(Vault) }]),
};
