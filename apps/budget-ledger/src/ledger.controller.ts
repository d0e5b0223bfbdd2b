import { Controller } from '@nestjs/common';
import { rpc } from '@zombie/contracts';
import { Answers, Bus } from '@zombie/messaging';
import { Ledger } from './ledger';

@Controller()
export class LedgerController {
  constructor(
    private readonly bus: Bus,
    private readonly ledger: Ledger,
  ) {}

  @Answers(rpc.settle)
  settle(message: unknown): Promise<unknown> {
    return this.bus.calls.answer(rpc.settle, message, (settlement) => this.ledger.settle(settlement));
  }
}
