export { checkSandbox } from './check';
export { dockerSandbox } from './docker/docker-sandbox';
export { examineDocker } from './docker/examine';
export { localSandbox } from './local/local-sandbox';
export { runCommand, type CommandResult } from './network/run-command';
export { LastingSandbox } from './session/lasting-sandbox';
export { programVersion } from './program-version';
export { quote } from './quote';
export { toolVersions } from './tool-versions';
export { OWN_BIN } from './ripgrep';
export {
  HOME,
  REPO,
  SandboxUnavailable,
  whyStopped,
  type Command,
  type Finished,
  type Located,
  type Sandbox,
  type SandboxConfig,
} from './sandbox';
