import { Controller } from '@nestjs/common';
import { operatorRpc, rpc } from '@zombie/contracts';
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

  @Answers(operatorRpc.accounts)
  accounts(message: unknown): Promise<unknown> {
    return this.bus.calls.answer(operatorRpc.accounts, message, () => this.ledger.names());
  }

  @Answers(operatorRpc.installation)
  installation(message: unknown): Promise<unknown> {
    return this.bus.calls.answer(operatorRpc.installation, message, () => this.ledger.installation());
  }

  @Answers(operatorRpc.setCaps)
  setCaps(message: unknown): Promise<unknown> {
    return this.bus.calls.answer(operatorRpc.setCaps, message, (change) => this.ledger.setCaps(change));
  }

  @Answers(operatorRpc.statement)
  statement(message: unknown): Promise<unknown> {
    return this.bus.calls.answer(operatorRpc.statement, message, ({ zombie, caps }) =>
      this.ledger.statement(zombie, caps),
    );
  }
}
