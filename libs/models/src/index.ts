export { DEFAULT_MODEL } from './catalog';
export { loadModel } from './load-model';
export { accessProblem, modelProviders, wireRequest, type ModelAccess } from './providers';
