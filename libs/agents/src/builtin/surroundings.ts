import { byteLength, type RunRequest } from '@zombie/contracts';
import { excerpt, readOnMark, resultRoom, rulesText, touchedFolders, untoldFolders } from '@zombie/run';
import type { RunState, Section } from '@zombie/run';
import { toolNamed } from '@zombie/tools';
import type { Notice } from './notices';

// What may differ from run to run, or from a run to its resume, is in the opening. The system prompt stays cached.

const SKILLS_BYTES = 16 * 1024;
const FOLDER_RULES = 'folder-rules';

function network({ profile: { agent, tools, allow } }: RunRequest): string {
  if (!agent && !tools.some((name) => name === 'shell' || toolNamed(name)?.runsIn === 'network')) return '';
  return allow.length > 0 ? `Hosts that you may reach: ${allow.join(', ')}.` : 'You have no network.';
}

function placeOf({ flags, profile }: RunRequest, folder: string | undefined): string {
  const asked = flags.package ?? profile.repo.package;
  if (folder === undefined) return asked ? `The task was given for the folder ${asked}.` : '';
  return (
    `You work on the package in ${folder}. Paths and commands still start at the top of the repo. ` +
    'The gates check that package alone, so a change to code outside it will need review by a person.'
  );
}

export function surroundings({ request, workspace }: RunState, now: Date): Section {
  const weekday = ['Sun', 'Mon', 'Tues', 'Wednes', 'Thurs', 'Fri', 'Satur'][now.getUTCDay()];
  const plan = request.profile.agent || request.profile.tools.includes('shell') ? workspace.repo?.plan : undefined;
  const services = plan?.services?.map(({ command }) => command).join('; ');
  const lines = [
    `Today is ${weekday}day, ${now.toISOString().slice(0, 10)} (UTC).`,
    placeOf(request, workspace.repo?.plan.package),
    network(request),
    plan?.setup && `Set-up has run: ${plan.setup}`,
    services && `The runtime runs these services for you: ${services}`,
  ];
  return { id: 'surroundings', heading: '# Surroundings', text: lines.filter(Boolean).join('\n') };
}

export function repoSections(state: RunState): Section[] {
  const { agents_md, skills = [] } = state.workspace.repo ?? {};
  return [
    { id: 'AGENTS.md', heading: "# The repo's rules for agents", text: agents_md ?? '' },
    {
      id: FOLDER_RULES,
      heading: '# The rules of folders that you have worked in',
      text: rulesText(state, touchedFolders(state)),
    },
    {
      id: 'skills',
      heading: "# The repo's skills. When one fits your task, read its file first",
      text: skills.map(({ name, description, path }) => `- ${name} (${path}): ${description}`).join('\n'),
      maxBytes: SKILLS_BYTES,
    },
  ];
}

export function folderRulesNotice(state: RunState): Notice | undefined {
  const text = rulesText(state, untoldFolders(state));
  if (!text) return undefined;
  const before = byteLength(rulesText(state, state.conversation.folders.told));
  const shown = excerpt(text, resultRoom(state), (missing, at) => readOnMark(FOLDER_RULES)(missing, before + at));
  const lead = "[Runtime: a folder that you have touched has rules of its own. There, they win over the repo's.]";
  return { reason: 'folder_rules', text: `${lead}\n${shown}` };
}
