import type { BundleFiles } from '@zombie/bundle';
import medicSkill from '../../../../examples/ci-medic/SKILL.md';
import medicTrigger from '../../../../examples/ci-medic/TRIGGER.md';
import investigatorSkill from '../../../../examples/incident-investigator/SKILL.md';
import investigatorTrigger from '../../../../examples/incident-investigator/TRIGGER.md';
import reportSkill from '../../../../examples/scheduled-report/SKILL.md';
import reportTrigger from '../../../../examples/scheduled-report/TRIGGER.md';
import minimalSkill from './minimal/SKILL.md';
import minimalTrigger from './minimal/TRIGGER.md';
import type { TemplateName } from './names';

export interface Template extends BundleFiles {
  /** `fields` is an example of the credential's JSON. */
  credentials: { name: string; host?: string; fields: string }[];
  /** An example value for each placeholder. */
  set: Record<string, string>;
  /** Done before the files are written. */
  prepare?(): Promise<void>;
  /** What is left to do once it is installed and a server runs. */
  finish(zombie: string): string[];
}

const slack = { name: 'slack', host: 'slack.com', fields: '{"bot_token": "xoxb-..."}, with the scope chat:write' };
const hosts = { prometheus_url: 'https://prometheus.example.com', slack_url: 'https://slack.com' };

export const templates: Record<Exclude<TemplateName, 'teammate'>, Template> = {
  minimal: {
    skill: minimalSkill,
    trigger: minimalTrigger,
    credentials: [],
    set: {},
    finish: (zombie) => [`zombiectl steer ${zombie} 'Remember that we deploy on Tuesdays.'`],
  },
  'incident-investigator': {
    skill: investigatorSkill,
    trigger: investigatorTrigger,
    credentials: [slack],
    set: { ...hosts, slack_channel: '#incidents' },
    finish: (zombie) => [
      `# Have Alertmanager post to /v1/webhooks/${zombie}, with this as its bearer token:`,
      `zombiectl token add ${zombie} --role trigger --zombie ${zombie}`,
    ],
  },
  'ci-medic': {
    skill: medicSkill,
    trigger: medicTrigger,
    credentials: [
      { name: 'github', host: 'api.github.com', fields: '{"api_token": "..."}, which may only read Actions' },
      { name: 'github-webhook', fields: '{"webhook_secret": "..."}' },
    ],
    set: { repo: 'acme/shop', repo_url: 'git@github.com:acme/shop.git', github_api_url: 'https://api.github.com' },
    finish: (zombie) => [
      `# On GitHub, add a webhook for "Workflow runs" and "Pull request reviews" to /v1/webhooks/${zombie}, with that secret.`,
      '# Start "zombiectl up" with a GITHUB_TOKEN that may write pull requests.',
    ],
  },
  'scheduled-report': {
    skill: reportSkill,
    trigger: reportTrigger,
    credentials: [slack],
    set: { ...hosts, slack_channel: '#ops', timezone: Intl.DateTimeFormat().resolvedOptions().timeZone },
    finish: (zombie) => [`zombiectl steer ${zombie} 'Write and post the report now.'`],
  },
};
