import { Controller } from '@nestjs/common';
import { Answers, Bus } from '@zombie/messaging';
import { secretsRpc, Vault } from '@zombie/vault';

/** Finds secrets for a gate-runner that has no executor to ask. Ingress stops last. */
@Controller()
export class MaskingController {
  constructor(
    private readonly bus: Bus,
    private readonly vault: Vault,
  ) {}

  @Answers(secretsRpc.findAtIngress)
  find(message: unknown): Promise<unknown> {
    return this.bus.calls.answer(secretsRpc.findAtIngress, message, async ({ text }) =>
      (await this.vault.read()).find(text),
    );
  }
}
