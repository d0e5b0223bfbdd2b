export { isManifest } from './manifests';
export { confinementOf } from './plan-repo';
export { outOfFolder, pathIn, upFrom } from './folders';
export { shellWord } from './toolchain';
export { planPackage } from './package-plan';
export { readRules } from './instructions/rules';
export { readSkills } from './instructions/skills';
export type { RepoTree } from './instructions/texts';
