import { BadInput, type RepoSettings } from '@zombie/contracts';
import { env, gateLoop, sandbox, services, setup, toRepoSettings } from './build-settings';
import { SettingsDocument } from './document';
import { checkEventReferences } from './event-references';
import { belongsUnder, optional, sameHint, section } from './fields';
import { checkSettingsSize, decodeText } from './text';

interface RepoRoot {
  files: readonly string[];
  read(path: string): Promise<Uint8Array | undefined>;
}

export const REPO_FILE = '.zombie.yaml';

export const RepoFile = section(
  {
    setup: optional(setup),
    env: optional(env),
    services: optional(services),
    sandbox: optional(sandbox),
    gate_loop: optional(gateLoop),
  },
  {
    ...sameHint(
      ['network', 'tools', 'credentials', 'budget', 'mcp', 'notify'],
      "a repo cannot grant network, tools, credentials or money. Set this in a profile's TRIGGER.md.",
    ),
    ...sameHint(['repo', 'x-usezombie'], 'this file has no such level. Put setup, env and gate_loop at the top.'),
    agent: 'a repo cannot choose the agent. Give --agent, or set this under "x-usezombie" in a profile\'s TRIGGER.md.',
    timeout: "a gate's limit goes in its entry under gate_loop.gates. A run's goes in TRIGGER.md, or in --timeout.",
    ...belongsUnder('gate_loop', Object.keys(gateLoop.shape)),
    ...belongsUnder('sandbox', Object.keys(sandbox.shape)),
  },
);

/** What the repo says of itself. Throws a BadInput that lists every problem. */
export async function readRepoFile(repo: RepoRoot): Promise<RepoSettings> {
  if (!repo.files.includes(REPO_FILE)) {
    const misnamed = repo.files.find((name) => /^\.zombie\.ya?ml(\.txt)?$/i.test(name));
    if (misnamed) throw new BadInput(`${misnamed}: this file is not read. Rename it to ${REPO_FILE} and commit that.`);
    return { env: {} };
  }
  const bytes = await repo.read(REPO_FILE);
  if (!bytes) throw new BadInput(`${REPO_FILE}: this cannot be read. Commit it as a plain file, not a folder or link.`);
  checkSettingsSize(bytes.length, REPO_FILE);
  const document = new SettingsDocument(decodeText(bytes, REPO_FILE), REPO_FILE);
  checkEventReferences(document);
  return toRepoSettings(document.read(RepoFile));
}
