import type { Socket } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import type { Checkout, GitStore } from '@zombie/checkout';
import type { Plan } from '@zombie/contracts';
import { LastingSandbox, type Sandbox } from '@zombie/sandbox';
import type { IdleSandboxes, Resting } from './idle-sandboxes';
import { configOf } from './sandbox-config';

/** The lasting sandbox of one checkout. It must rest before the checkout is reset or removed. */
export class CheckoutSandbox implements Resting {
  current: LastingSandbox | undefined;
  /** For an outside agent: the host's files that its program needs, and where its connections to the gateway go. */
  guestFiles: readonly string[] | undefined;
  onGateway = (socket: Socket): void => void socket.destroy();
  private readonly gateway = (socket: Socket): void => this.onGateway(socket);

  constructor(
    private readonly store: GitStore,
    private readonly checkout: Checkout,
    private readonly idle: IdleSandboxes,
    private readonly ownsGit: boolean,
  ) {}

  get isBusy(): boolean {
    return this.current?.isBusy ?? false;
  }

  /** For the length of one call. It starts with its first command. */
  async use<T>(backEnd: Sandbox, plan: Plan, work: (sandbox: LastingSandbox) => Promise<T>): Promise<T> {
    using _ = this.idle.use(this);
    const forGuest = this.guestFiles && { readOnly: this.guestFiles, gateway: this.gateway };
    const config = { ...configOf(this.store, this.checkout, plan), ownsGit: this.ownsGit, ...forGuest };
    if (this.current && isDeepStrictEqual(this.current.config, config)) return await work(this.current);
    // A resume may allow other hosts.
    const [old, fresh] = [this.current, new LastingSandbox(backEnd, config)];
    this.current = fresh;
    await old?.close();
    return await work(fresh);
  }

  async rest(): Promise<void> {
    this.idle.forget(this);
    this.checkout.unwatch();
    await this.current?.close();
  }
}
