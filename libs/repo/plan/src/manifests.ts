const MANIFESTS = new Set([
  ...['package.json', 'package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'pnpm-workspace.yaml'],
  ...['yarn.lock', 'bun.lock', 'bun.lockb'],
  ...['pyproject.toml', 'setup.py', 'setup.cfg', 'uv.lock', 'poetry.lock', 'Pipfile', 'Pipfile.lock'],
  ...['Cargo.toml', 'Cargo.lock', 'go.mod', 'go.sum', 'go.work', 'go.work.sum'],
  ...['Gemfile', 'Gemfile.lock', 'composer.json', 'composer.lock'],
  ...['pom.xml', 'gradle.lockfile', 'gradle.properties', 'gradle-wrapper.properties', 'libs.versions.toml'],
]);

const MANIFEST_PATTERNS = [
  /^([\w.]+[-_])?(requirements|constraints)([-_.][\w.-]+)?\.(txt|in)$/,
  /.\.gradle(\.kts)?$/,
  /\.gemspec$/,
];

/** A manifest or lockfile, at any depth, whose change means that set-up must run again. */
export function isManifest(path: string): boolean {
  const [name = '', folder] = path.split('/').reverse();
  if (folder === 'requirements' && /\.(txt|in)$/.test(name)) return true;
  if (/(^|\/)\.mvn\//.test(path)) return true;
  return MANIFESTS.has(name) || MANIFEST_PATTERNS.some((pattern) => pattern.test(name));
}
