export * from './errors';
export * from './jobs';
export * from './limits';
export * from './model';
export * from './names';
export * from './payload';
export * from './profile';
export * from './repo';
