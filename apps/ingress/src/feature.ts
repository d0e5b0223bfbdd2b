import type { Provider, Type } from '@nestjs/common';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { Service, ServiceContext } from '@zombie/messaging';
import type { IngressSettings } from './settings';

/** One part of ingress. All parts share one Nest module. */
export interface Feature {
  controllers?: Type[];
  providers?: Provider[];
  /** For a way in other than HTTP. It starts before HTTP listens, and stops first. */
  start?(
    app: NestFastifyApplication,
    context: ServiceContext,
    settings: IngressSettings,
  ): Promise<(Service & { address?: string }) | undefined>;
}
