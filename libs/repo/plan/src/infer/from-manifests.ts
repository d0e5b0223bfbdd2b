import { messageOf, oneLine, type Inferred } from '@zombie/contracts';
import { parse as parseToml } from 'smol-toml';
import { pathIn } from '../folders';
import { justfileOf } from '../justfile';
import { makefileOf } from '../makefile';
import { hasAny, skim, type RepoFiles } from '../repo-files';
import { toolchainsIn } from '../toolchains';
import type { Found } from './from-ci';
import { merged, type Need, type Reader } from './reading';
import { commandsIn } from './shell';
import { targetsIn } from './tasks';

/** What one task runner or one toolchain offers: at most one check for each role, in the order to run them. */
export interface Offer {
  checks: (Found & { isGuess: boolean })[];
  leftOut: (Inferred & { role?: string })[];
}

const NO_PROJECT =
  /^(\.|_|docs?$|examples?$|samples?$|tests?$|website$|site$|vendor$|third.?party$|node_modules$|tools$|scripts$|bench)/;
const MAX_PROJECTS = 8;

async function offerOf(
  reader: Reader,
  folder: string,
  from: string,
  lines: readonly string[],
  guesses: readonly string[] = [],
): Promise<Offer> {
  const offer: Offer = { checks: [], leftOut: [] };
  const installed: Need[] = [];
  for (const line of [...guesses, ...lines]) {
    const { checks, needs, skipped } = merged(
      ...(await Promise.all(commandsIn(line, { folder, env: {} }).map((command) => reader.read(command)))),
    );
    installed.push(...needs);
    // A formatter's check goes beside the linter. Other commands of one role are alternatives.
    const taken = /format|fmt|prettier/.test(line) ? [] : offer.checks.map(({ role }) => role);
    const fresh = checks.filter(({ role, command }) => command.isExact && !taken.includes(role));
    offer.checks.push(
      ...fresh.map((found) => ({
        ...found,
        needs: [...installed, ...found.needs],
        from: pathIn(folder, from),
        isGuess: guesses.includes(line),
      })),
    );
    const barred = skipped.filter(({ kind }) => kind === 'cannot run' || kind === 'publishes');
    offer.leftOut.push(...barred.map(({ what, why }) => ({ what, from: pathIn(folder, from), left_out: why })));
  }
  return offer;
}

/** just's recipes, and make's under their other usual names. */
export async function fromTaskRunners(reader: Reader): Promise<Offer[]> {
  const [justfile, makefile] = [justfileOf(reader.repo), makefileOf(reader.repo)];
  const { byName } = await targetsIn(reader.repo);
  const isCompiled =
    reader.repo.paths.some((path) => /\.(c|cc|cpp)$/.test(path)) &&
    ['test', 'tests', 'check'].some((name) => byName.has(name));
  const goals = [
    ...(isCompiled ? ['make'] : []),
    ...['tests', 'check'].filter((name) => byName.has(name)).map((name) => `make ${name}`),
  ];
  const ofMake = makefile && (await offerOf(reader, '', makefile, goals));
  return [
    ...(justfile
      ? [
          await offerOf(
            reader,
            '',
            justfile,
            ['lint', 'typecheck', 'build', 'test'].map((name) => `just ${name}`),
          ),
        ]
      : []),
    // The default goal is a build only where nothing else is known of it.
    ...(ofMake
      ? [
          {
            ...ofMake,
            checks: ofMake.checks.filter(({ role, command }) => role === (command.words.length > 1 ? 'test' : 'build')),
          },
        ]
      : []),
  ];
}

/** The toolchains of the top folder or, if none there has tests, of the folders in it. */
export async function fromManifests(reader: Reader): Promise<Offer[]> {
  const offersIn = async (folder: string): Promise<Offer[]> => {
    const [offers, served] = [[] as Offer[], new Set<string>()];
    for (const { toolchain, manifest } of toolchainsIn(reader.at(folder))) {
      // Beside another language, a C build is usually that one's extension.
      if (served.has(toolchain.name) || (toolchain.name === 'C' && served.size > 0)) continue;
      const { from, commands, guesses, ready } = await toolchain.usual(reader.at(folder), manifest);
      const offer = await offerOf(reader, folder, from, commands, guesses);
      if (folder === '')
        offer.checks.push(...(ready?.checks ?? []).map((found) => ({ ...found, from, isGuess: false })));
      if (hasTests(offer)) served.add(toolchain.name);
      offers.push(offer);
    }
    return offers;
  };
  const offers = await offersIn('');
  if (offers.some(hasTests)) return offers;
  const folders = new Set(
    reader.repo.paths.flatMap(
      (path) =>
        /^([^/]+)\/(package\.json|pyproject\.toml|requirements\.txt|go\.mod|Cargo\.toml|pom\.xml|Gemfile)$/.exec(
          path,
        )?.[1] ?? [],
    ),
  );
  for (const folder of [...folders].filter((name) => !NO_PROJECT.test(name)).slice(0, MAX_PROJECTS)) {
    offers.push(...(await offersIn(folder)).filter(hasTests));
  }
  return offers;
}

/** Such a manifest offers nothing, and its own tool may then never run to say why. */
export async function brokenManifests(repo: RepoFiles): Promise<Inferred[]> {
  const broken: Inferred[] = [];
  for (const [from, parse] of Object.entries({ 'package.json': JSON.parse, 'pyproject.toml': parseToml })) {
    const text = hasAny(repo, from) ? await skim(repo, from) : undefined;
    try {
      if (text !== undefined) parse(text);
    } catch (error) {
      broken.push({ what: 'all of it', from, left_out: `it cannot be read: ${oneLine(messageOf(error), 160)}` });
    }
  }
  return broken;
}

export const hasTests = ({ checks }: Offer): boolean => checks.some(({ covers }) => covers.includes('test'));
