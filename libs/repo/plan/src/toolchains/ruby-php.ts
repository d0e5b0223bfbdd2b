import { pathIn } from '../folders';
import { check, NOTHING, roleOfName, stepsIn, unknown } from '../infer/reading';
import { hasAny, skim, type RepoFiles } from '../repo-files';
import { orElse, type Toolchain } from '../toolchain';

const BUNDLE = ['bundle config set --global path "$HOME/.bundle/gems"', orElse('bundle check', 'bundle install')];
const COMPOSER = ['composer install --no-interaction --no-progress --prefer-dist'];

const hasTests = (project: RepoFiles): boolean => project.paths.some((path) => /^(test|spec)\/.*\.rb$/.test(path));

export const bundler: Toolchain = {
  name: 'Ruby',
  manifests: ['Gemfile', 'Gemfile.lock'],
  setup: (project) => (hasAny(project, 'Gemfile.lock') ? BUNDLE : []),

  async usual(project, from) {
    const isSpec = hasAny(project, '.rspec') || project.paths.some((path) => path.endsWith('_spec.rb'));
    const commands = isSpec ? ['bundle exec rspec'] : hasAny(project, 'Rakefile') ? ['bundle exec rake test'] : [];
    const usesRubocop = hasAny(project, '.rubocop.yml') && (await skim(project, from)).includes('rubocop');
    return { from, commands, guesses: usesRubocop ? ['bundle exec rubocop'] : [] };
  },

  read(command, reader) {
    const { folder, words } = command;
    const project = reader.at(folder);
    const isBundled = words[0] === 'bundle' && words[1] === 'exec';
    if (words[0] === 'bundle' && !isBundled) return NOTHING;
    const [program = '', ...args] = isBundled ? words.slice(2) : words;
    const tool = program.replace(/^(\.\/)?bin\//, '');
    if (!/^(rake|rails|rspec|rubocop|standardrb)$/.test(tool) || !hasAny(project, 'Gemfile')) return undefined;
    const tasks = /^(rake|rails)$/.test(tool) ? args.filter((word) => !word.startsWith('-')) : [tool];
    const roles = (tasks.length > 0 ? tasks : ['test']).map((task) =>
      roleOfName(task.replace(/^(rubocop|standardrb)$/, 'lint').replace(/^rspec$/, 'test')),
    );
    const role = roles.includes('test') ? 'test' : roles[0];
    if (!role || roles.includes(undefined) || (role === 'test' && !hasTests(project))) return unknown(command);
    const call = { ...command, words: ['bundle', 'exec', program, ...args] };
    return check('Ruby', role, call, stepsIn(folder, pathIn(folder, 'Gemfile'), BUNDLE));
  },
};

export const composer: Toolchain = {
  name: 'PHP',
  manifests: ['composer.json', 'composer.lock'],
  setup: (project) => (hasAny(project, 'composer.lock') ? COMPOSER : []),
  usual: (project, from) => ({
    from,
    commands: hasAny(project, 'phpunit.xml', 'phpunit.xml.dist') ? ['vendor/bin/phpunit'] : [],
  }),

  read(command) {
    const { folder, words } = command;
    if (words[0] === 'composer' && words[1] === 'install') return NOTHING;
    if (!/^(\.\/)?vendor\/bin\/(phpunit|pest)$/.test(words[0] ?? '')) return undefined;
    return check('PHP', 'test', command, stepsIn(folder, pathIn(folder, 'composer.json'), COMPOSER));
  },
};
