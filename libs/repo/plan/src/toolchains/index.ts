import type { RepoFiles } from '../repo-files';
import type { Toolchain } from '../toolchain';
import { cargo } from './cargo';
import { go } from './go';
import { javascript } from './javascript';
import { gradle, maven } from './jvm';
import { autotools, cmake, meson } from './native';
import { python } from './python';
import { bundler, composer } from './ruby-php';

/** Of those with one name, the first that has a gate to offer is used. */
export const TOOLCHAINS = [javascript, python, cargo, go, bundler, composer, maven, gradle, cmake, meson, autotools];

/** Those that a folder has a manifest for. */
export const toolchainsIn = (project: RepoFiles): { toolchain: Toolchain; manifest: string }[] =>
  TOOLCHAINS.flatMap((toolchain) => {
    const manifest = toolchain.manifests.find((name) => project.files.includes(name));
    return manifest ? [{ toolchain, manifest }] : [];
  });
