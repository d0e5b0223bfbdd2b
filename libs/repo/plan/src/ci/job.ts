import type { Place } from '../infer/shell';

/** A step that is a script, or one that cannot run here. */
export type Step = ({ script: string } & Place) | { what: string; why: string };

/** A CI job that runs for a pull request, on Linux, for one entry of its matrix. */
export interface Job {
  file: string;
  name: string;
  /** The names of the jobs that it waits for. */
  after: string[];
  steps: Step[];
  /** Why none of it can run here. */
  problem?: string;
  /** It has servers or an image of its own, so its steps may not work without those. */
  isFurnished: boolean;
}

/** Variables that say how CI's machine is laid out, or how it shows output. */
const OF_THE_MACHINE =
  /COLOR|VERSION|TOKEN|^(CI|CC|CXX|PATH|HOME|TE?MP(DIR)?|GO(PATH|BIN|PROXY|TOOLCHAIN|111MODULE)|RUSTC_WRAPPER|RUST_BACKTRACE|RUFF_OUTPUT_FORMAT|(MAVEN|GRADLE)_OPTS)$|^(PIP|UV|CARGO|RUSTUP|SCCACHE|TURBO|NX|GH|GITHUB|JAVA|HUSKY|COVERAGE)(_|$)/;

export const isPortable = ([name, value]: [string, string]): boolean =>
  value !== '' && /^[A-Za-z_]\w*$/.test(name) && !OF_THE_MACHINE.test(name) && !/^[/~]|:\/\/|[\n\0$\ufffd]/.test(value);
