import { Inject, Module } from '@nestjs/common';
import { DispatchModule } from '@zombie/intake';
import { Background, CONTEXT, type RunningService, type ServiceContext } from '@zombie/messaging';
import { OrdersModule } from '@zombie/orders';
import { Registry } from '@zombie/registry';
import { Vault } from '@zombie/vault';
import { SlackButtons } from './buttons';
import { Connections } from './connections';
import { Marks } from './marks';
import { SlackReader } from './reader';

@Module({ imports: [DispatchModule, OrdersModule], providers: [SlackButtons, SlackReader] })
export class SlackModule extends Background {
  constructor(
    @Inject(CONTEXT) private readonly context: ServiceContext,
    private readonly registry: Registry,
    private readonly vault: Vault,
    private readonly reader: SlackReader,
    private readonly buttons: SlackButtons,
  ) {
    super();
  }

  protected async start(): Promise<RunningService | undefined> {
    const { context, reader, buttons } = this;
    if (!context.alwaysOn) return undefined;
    const marks = await Marks.open(context.bus);
    return new Connections(this.registry, this.vault, { reader, buttons, marks, log: context.log });
  }
}
