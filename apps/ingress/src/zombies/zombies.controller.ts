import { Controller } from '@nestjs/common';
import { AccessChecks, ZombieList, ZombieStatus } from '@zombie/api';
import { fillBundle } from '@zombie/bundle';
import { ZombieLifecycle } from '@zombie/orders';
import { Registry } from '@zombie/registry';
import { Statuses } from '@zombie/views';
import { Input, Route, type Call } from '../http/route';

@Controller()
export class ZombiesController {
  constructor(
    private readonly registry: Registry,
    private readonly lifecycle: ZombieLifecycle,
    private readonly statuses: Statuses,
  ) {}

  @Route('installZombie')
  async install(@Input() { body }: Call<'installZombie'>): Promise<ZombieStatus> {
    const { zombie, warnings } = await this.lifecycle.install(body);
    const status = await this.statuses.of(zombie);
    return { ...status, warnings: [...warnings, ...status.warnings] };
  }

  @Route('checkBundleAccess')
  async checkBundle(@Input() { body }: Call<'checkBundleAccess'>): Promise<AccessChecks> {
    return { items: await this.lifecycle.accessOf(fillBundle(body, body.set).bundle) };
  }

  @Route('checkZombieAccess')
  async checkZombie(@Input() { params: { zombie: name } }: Call<'checkZombieAccess'>): Promise<AccessChecks> {
    return { items: await this.lifecycle.accessOf(await this.registry.get(name)) };
  }

  @Route('listZombies')
  async list(): Promise<ZombieList> {
    return { items: await Promise.all((await this.registry.list()).map((zombie) => this.statuses.of(zombie))) };
  }

  @Route('getZombie')
  async status(@Input() { params: { zombie: name } }: Call<'getZombie'>): Promise<ZombieStatus> {
    return this.statuses.of(await this.registry.get(name));
  }

  @Route('stopZombie')
  async stop(@Input() { params: { zombie: name } }: Call<'stopZombie'>): Promise<ZombieStatus> {
    return this.statuses.of(await this.lifecycle.turn(name, 'stopped'));
  }

  @Route('resumeZombie')
  async resume(@Input() { params: { zombie: name } }: Call<'resumeZombie'>): Promise<ZombieStatus> {
    return this.statuses.of(await this.lifecycle.turn(name, 'active'));
  }

  @Route('killZombie')
  async kill(@Input() { params: { zombie: name } }: Call<'killZombie'>): Promise<ZombieStatus> {
    return this.statuses.of(await this.lifecycle.kill(name));
  }

  @Route('deleteZombie')
  async delete(@Input() { params: { zombie: name } }: Call<'deleteZombie'>): Promise<ZombieStatus> {
    return this.statuses.of(await this.lifecycle.delete(name));
  }
}
