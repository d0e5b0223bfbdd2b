import { CARGO_MARK, type Layer, type SetupOutput } from './layout';
import { parentOf, type RawPath } from './tree';

// What may outlive the sources that it was built from. Only tools that check their own caches against the sources are
// here. What make or a bundler left could pass for the present code's, so that is always built again.

const CHECKED =
  /^home\/(\.cache\/(go-build|golangci-lint|staticcheck|ccache|sccache|zig)|\.ccache|\.gradle\/caches\/(?!build-cache)[^/]+)$/;
/** These must not keep a removed package's folder alive. */
const BESIDE_SOURCES = /\/(__pycache__|\.(mypy|ruff)_cache)$/;
/** Not the programs beside these, which a script could run without asking Cargo. */
const CARGO_PART = /\/(deps|build|incremental|\.fingerprint)(\/|$)|\/(CACHEDIR\.TAG|\.rustc_info\.json)$/;
/** Where installers keep what they have downloaded. Being there installs nothing. */
const DOWNLOADS =
  /^home\/(\.cache\/(pip|uv|yarn|pnpm|node|node-gyp|composer|pre-commit|pypoetry\/(cache|artifacts))|\.npm|\.yarn\/berry\/cache|\.local\/share\/pnpm\/store|\.bun\/install\/cache|\.cargo\/(registry|git)|go\/pkg\/mod|\.m2\/(repository|wrapper)|\.gradle\/wrapper)$/;

/** The paths that are in build caches, with the folders above them. `paths` has parents first. */
export function inBuildCaches(
  paths: ReadonlySet<RawPath>,
  mayHold: (folder: RawPath) => boolean,
  more = CHECKED,
): Set<RawPath> {
  const [inside, kept] = [new Set<RawPath>(), new Set<RawPath>()];
  const cargoRoots = new Map<RawPath, RawPath>();
  for (const path of paths) {
    const parent = parentOf(path);
    const canBeRoot = path.startsWith('home/') || mayHold(parent);
    const root = cargoRoots.get(parent) ?? (canBeRoot && paths.has(`${path}/${CARGO_MARK}`) ? path : undefined);
    if (root !== undefined) cargoRoots.set(path, root);
    const isCache =
      root === undefined
        ? inside.has(parent) || CHECKED.test(path) || more.test(path) || (BESIDE_SOURCES.test(path) && mayHold(parent))
        : CARGO_PART.test(path.slice(root.length));
    if (!isCache) continue;
    inside.add(path);
    for (let at = path; at !== '' && !kept.has(at); at = parentOf(at)) kept.add(at);
  }
  return kept;
}

/** What a new set-up may start from: the layer's downloads and build caches. Only `withHome` keeps what is installed there. */
export function cachesOf(layer: Layer, { withHome = false } = {}): Layer {
  const kept = inBuildCaches(new Set(layer.outputs.keys()), (folder) => layer.sources.has(folder), DOWNLOADS);
  const outputs = new Map<RawPath, SetupOutput>(
    [...layer.outputs].filter(([path]) => kept.has(path) || (withHome && path.startsWith('home/'))),
  );
  return { ...layer, submodules: undefined, outputs };
}
