import { PlaceError } from '@zombie/contracts';
import type { Credential } from '@zombie/vault';

export interface Tokens {
  /** Where they may be sent. It ends in "/". */
  apiUrl: string;
  app: string;
  bot: string;
}

const KINDS = {
  app_token: { prefix: 'xapp-', where: 'Basic Information, App-Level Tokens' },
  bot_token: { prefix: 'xoxb-', where: 'OAuth & Permissions, Bot User OAuth Token' },
};

/** A credential goes only to its own host. One on this machine is how tests reach their stand-in. */
function apiUrlAt(host: string | null): string | undefined {
  if (host === null || /^(https:\/\/)?((api|www)\.)?slack\.com$/.test(host)) return 'https://slack.com/api/';
  return /^http:\/\/127\.0\.0\.1:\d+$/.test(host) ? `${host}/api/` : undefined;
}

/** Throws a `PlaceError` that says how to mend the credential, and quotes none of it. */
export function tokensOf(name: string, credentials: readonly Credential[]): Tokens {
  const credential = credentials.find((each) => each.name === name);
  const add = `zombiectl credential add ${name} --host slack.com --data=@-${credential ? ' --force' : ''}`;
  const unfit = (why: string): PlaceError =>
    new PlaceError(`The credential "${name}" ${why} Enter {"app_token": "xapp-...", "bot_token": "xoxb-..."}: ${add}`);
  if (!credential) throw unfit('is not in the vault.');
  const apiUrl = apiUrlAt(credential.host);
  if (!apiUrl) throw unfit(`may be sent only to ${credential.host}, which is not Slack.`);

  const given = (field: keyof typeof KINDS): string => credential.fields[field]?.trim() ?? '';
  if (given('app_token').startsWith('xoxb-') && given('bot_token').startsWith('xapp-')) {
    throw unfit('has its app_token and its bot_token swapped.');
  }
  const checked = (field: keyof typeof KINDS): string => {
    const { prefix, where } = KINDS[field];
    if (given(field).startsWith(prefix) && /^[\w-]+$/.test(given(field))) return given(field);
    const fault = given(field)
      ? `has a value for ${field} that is not one word beginning "${prefix}"`
      : `has no ${field}`;
    throw unfit(`${fault}. It is in the Slack app's settings, under ${where}.`);
  };
  return { apiUrl, app: checked('app_token'), bot: checked('bot_token') };
}
