import {
  AGENT_FOLDER,
  oneLine,
  OUR_MCP_SERVER,
  type Attachment,
  type Profile,
  type RunRequest,
  type ToolDefinition,
} from '@zombie/contracts';
import { cutMark, fitSections, type RunState, type Section } from '@zombie/run';
import { toolNamed, toolsFor } from '@zombie/tools';
import { repoSections } from '../builtin/surroundings';

const INSTRUCTIONS_BYTES = 512 * 1024;
/** It has its own ways to compact and to delegate. */
const LEFT_OUT = ['stage_checkpoint', 'delegate'];

/** The runtime's tools that an outside agent gets. It has its own for files and commands. */
export const toolsForOutside = (profile: Profile): ToolDefinition[] =>
  toolsFor(profile).filter(
    ({ name }) => !LEFT_OUT.includes(name) && !['sandbox', 'gates'].includes(toolNamed(name)?.runsIn ?? ''),
  );

export const outsideRules = ({ source }: Pick<RunRequest, 'source'>): string =>
  `finish and the runtime's other tools are those of the MCP server "${OUR_MCP_SERVER}". ` +
  (source.kind === 'scratch' ? '' : 'Leave your work in the files: do not push or open a pull request. ') +
  'Your last reply ends your turn, so wait for your commands and sub-agents first.';

/** The task's pictures reach it as files in its own folder. */
export const attachedFiles = ({ agent }: RunRequest): (Attachment & { path: string })[] =>
  (agent?.attachments ?? []).map((each, at) => ({
    ...each,
    path: `pictures/${at + 1}.${each.media_type.slice('image/'.length)}`,
  }));

export const picturesSection = (request: RunRequest): Section => ({
  id: 'pictures',
  heading: "# The task's pictures. Look at them first",
  text: attachedFiles(request)
    .map(({ path, name }) => `~/${AGENT_FOLDER}/${path} (${oneLine(name, 100)})`)
    .join('\n'),
});

/** What goes with every request, and so outlasts the agent's own compaction. The repo's rules are the base's. */
export function instructionsFor(state: RunState): string {
  const folders = (state.workspace.repo?.folder_rules ?? []).map(({ folder }) => folder).join('\n');
  const heading = '# Folders with rules of their own. Read the AGENTS.md or CLAUDE.md in one before you work there';
  const sections = [...repoSections(state), { id: '', heading, text: folders }];
  const rules = fitSections(
    sections.map((section) => ({ ...section, mark: cutMark })),
    INSTRUCTIONS_BYTES,
  );
  return `${state.transcript.prompt?.system}\n\n${rules}`.trimEnd();
}
