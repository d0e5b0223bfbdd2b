import { Controller, Inject, Param } from '@nestjs/common';
import { Conflict, McpReport, NotifyReport, ZombieName } from '@zombie/contracts';
import { sendNotification, testNotification } from '@zombie/notify';
import { Vault } from '@zombie/vault';
import { Echoes, Registry } from '@zombie/zombies';
import { valid } from '../http/problems';
import { Route } from '../http/route';
import { SETTINGS, type IngressSettings } from '../settings';

const zombieName = valid(ZombieName);

/** Tries the places that a zombie's profile names, so that nobody has to wait for a run to learn of a typo. */
@Controller()
export class OutsideController {
  constructor(
    private readonly registry: Registry,
    private readonly vault: Vault,
    private readonly echoes: Echoes,
    @Inject(SETTINGS) private readonly settings: IngressSettings,
  ) {}

  @Route({
    method: 'POST',
    path: '/v1/zombies/:zombie/mcp/tools',
    access: 'admin',
    summary: "Ask a zombie's MCP servers for their tools",
    response: McpReport,
  })
  async tools(@Param('zombie', zombieName) name: string): Promise<McpReport> {
    const { mcp = {}, allow } = (await this.registry.get(name)).profile;
    if (Object.keys(mcp).length === 0) throw new Conflict(`${name} has no MCP server. Add "mcp" to its TRIGGER.md.`);
    const [{ reportOn }, vault] = await Promise.all([import('@zombie/mcp'), this.vault.read()]);
    const reach = { ...vault, allow, signal: new AbortController().signal };
    return {
      items: await Promise.all(Object.entries(mcp).map(([server, settings]) => reportOn(server, settings, reach))),
    };
  }

  @Route({
    method: 'POST',
    path: '/v1/zombies/:zombie/notify/test',
    access: 'admin',
    summary: "Send a test message to each of a zombie's webhooks",
    response: NotifyReport,
  })
  async test(@Param('zombie', zombieName) name: string): Promise<NotifyReport> {
    const { notify = [] } = (await this.registry.get(name)).profile;
    if (notify.length === 0) throw new Conflict(`${name} notifies nobody. Add "notify" to its TRIGGER.md.`);
    const beforePost = (texts: readonly string[]): Promise<void> => this.echoes.remember(name, texts);
    const sending = { ...(await this.vault.read()), publicUrl: this.settings.publicUrl, beforePost };
    const tries = notify.map(async (target) => {
      const failure = await sendNotification(testNotification(name, target, new Date()), sending);
      return { ...target, problem: failure?.problem ?? null };
    });
    return { items: await Promise.all(tries) };
  }
}
