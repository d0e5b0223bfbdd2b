import type { MicroserviceOptions } from '@nestjs/microservices';
import type { Feature } from '../feature';
import { Tokens } from '../http/tokens';
import { IngressController } from './ingress.controller';

export const grpcFeature: Feature = {
  controllers: [IngressController],
  async start(app, { alwaysOn }, { address, grpcPort }) {
    if (!alwaysOn) return undefined;
    const { GrpcTransport } = await import('./transport');
    const strategy = new GrpcTransport(address, grpcPort, app.get(Tokens));
    await app.connectMicroservice<MicroserviceOptions>({ strategy }).listen();
    return { address: strategy.address, close: () => strategy.close() };
  },
};
