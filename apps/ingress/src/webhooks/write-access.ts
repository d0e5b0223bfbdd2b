import { HttpException, Inject, Injectable } from '@nestjs/common';
import { httpOrigin, messageOf, type Zombie } from '@zombie/contracts';
import { apiAt, mayWrite, repoAt } from '@zombie/forges';
import { gitLoginFor, Vault, type Credential } from '@zombie/vault';
import type { Person } from '@zombie/webhooks';
import { SETTINGS, type IngressSettings } from '../settings';
import { isDeveloper } from './gitlab-members';

/** GitHub and GitLab give a webhook ten seconds. */
const ASKING_MS = 8000;

const OPEN_IT = 'To let others in, list them under "from" in the trigger, or set "from: anyone".';
const TOKEN_FIX = {
  github: 'Set GITHUB_TOKEN or repo.credential, so that GitHub can be asked.',
  gitlab: "Name a token for this GitLab's host in repo.credential, so that it can be asked.",
};

/** Asks the forge whether someone may write to a repo. Its payloads do not say. */
@Injectable()
export class WriteAccess {
  constructor(
    private readonly vault: Vault,
    @Inject(SETTINGS) private readonly settings: IngressSettings,
  ) {}

  /** Why this person's event starts nothing, if so. Throws a 503 if the forge should say, and does not. */
  async problem(zombie: Zombie, person: Person): Promise<string | undefined> {
    const { login, repo, forge } = person;
    const isVouched = person.forge === 'github' && person.isVouched;
    const { credentials, mask } = await this.vault.read();
    let answer: boolean | undefined;
    try {
      answer = await this.ask(zombie, person, credentials);
    } catch (error) {
      if (isVouched) return undefined;
      const why = `The write access of ${login} to ${repo} could not be checked: ${messageOf(error)}`;
      throw new HttpException(mask(`${why.replace(/\.$/, '')}. Redeliver it from the webhook's page.`), 503);
    }
    if (answer ?? isVouched) return undefined;
    return answer === false
      ? `${login} has no write access to ${repo}. ${OPEN_IT}`
      : `${login} is not known to have write access to ${repo}. ${TOKEN_FIX[forge]} ${OPEN_IT}`;
  }

  /** Undefined without a token for that site. The payload names the site, so it cannot say where a token may go. */
  private async ask(zombie: Zombie, person: Person, credentials: readonly Credential[]): Promise<boolean | undefined> {
    const { github } = this.settings;
    const { profile } = zombie;
    const home = httpOrigin(zombie.repo?.url ?? '');
    const host = credentials.find(({ name }) => name === profile.delivery?.credential)?.host;
    const signal = AbortSignal.timeout(ASKING_MS);
    if (person.forge === 'gitlab') {
      const site = httpOrigin(person.url);
      const isItsSite = site && (site === home || (host && [host, `https://${host}`].includes(site)));
      const token = isItsSite && gitLoginFor(profile, site, credentials, github)?.token;
      return token ? isDeveloper(person, token, signal) : undefined;
    }
    const isElsewhere = zombie.repo && !repoAt(zombie.repo.url, github);
    const asker = { ...profile, delivery: isElsewhere ? undefined : { credential: profile.delivery?.credential } };
    const canAsk = repoAt(person.url, github) && gitLoginFor(asker, github.apiUrl, credentials, github);
    const api = canAsk && apiAt(person.url, { profile: asker, credentials, github }, signal);
    return api?.persist(ASKING_MS / 2, () => mayWrite(api, person.login));
  }
}
