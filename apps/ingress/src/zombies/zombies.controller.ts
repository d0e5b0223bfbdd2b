import { Body, Controller, Param } from '@nestjs/common';
import { NewZombie, ZombieList, ZombieName, ZombieStatus } from '@zombie/contracts';
import { Registry } from '@zombie/zombies';
import { checked, valid } from '../http/problems';
import { Route } from '../http/route';
import { Lifecycle } from './lifecycle';
import { Statuses } from './statuses';

const zombieName = valid(ZombieName);

@Controller()
export class ZombiesController {
  constructor(
    private readonly registry: Registry,
    private readonly lifecycle: Lifecycle,
    private readonly statuses: Statuses,
  ) {}

  @Route({
    method: 'POST',
    path: '/v1/zombies',
    access: 'admin',
    summary: 'Install a bundle, as a new version of its zombie',
    status: 201,
    body: NewZombie,
    response: ZombieStatus,
  })
  async install(@Body() body: unknown): Promise<ZombieStatus> {
    return this.statuses.of(await this.lifecycle.install(checked(NewZombie, body)));
  }

  @Route({ method: 'GET', path: '/v1/zombies', access: 'read', summary: 'List the zombies', response: ZombieList })
  async list(): Promise<ZombieList> {
    return { items: await Promise.all((await this.registry.list()).map((zombie) => this.statuses.of(zombie))) };
  }

  @Route({
    method: 'GET',
    path: '/v1/zombies/:zombie',
    access: 'read',
    summary: "A zombie's status",
    response: ZombieStatus,
  })
  async status(@Param('zombie', zombieName) name: string): Promise<ZombieStatus> {
    return this.statuses.of(await this.registry.get(name));
  }

  @Route({
    method: 'POST',
    path: '/v1/zombies/:zombie/stop',
    access: 'admin',
    summary: 'Start no more runs, and keep triggers for later',
    response: ZombieStatus,
  })
  async stop(@Param('zombie', zombieName) name: string): Promise<ZombieStatus> {
    return this.statuses.of(await this.lifecycle.turn(name, 'stopped'));
  }

  @Route({
    method: 'POST',
    path: '/v1/zombies/:zombie/resume',
    access: 'admin',
    summary: 'Let a stopped zombie start runs again',
    response: ZombieStatus,
  })
  async resume(@Param('zombie', zombieName) name: string): Promise<ZombieStatus> {
    return this.statuses.of(await this.lifecycle.turn(name, 'active'));
  }

  @Route({
    method: 'POST',
    path: '/v1/zombies/:zombie/kill',
    access: 'admin',
    summary: "Cancel a zombie's runs and refuse its triggers",
    response: ZombieStatus,
  })
  async kill(@Param('zombie', zombieName) name: string): Promise<ZombieStatus> {
    return this.statuses.of(await this.lifecycle.kill(name));
  }

  @Route({
    method: 'DELETE',
    path: '/v1/zombies/:zombie',
    access: 'admin',
    summary: 'Kill a zombie and remove it, with its private memory',
    response: ZombieStatus,
  })
  async delete(@Param('zombie', zombieName) name: string): Promise<ZombieStatus> {
    return this.statuses.of(await this.lifecycle.delete(name));
  }
}
