// The benchmark writes through the runtime's own libraries, whose packages are loaded from node_modules.
export default {
  input: 'test/bench/history.ts',
  platform: 'node',
  transform: { target: 'node20' },
  external: (id) => /^(@(?!zombie\/|oxc-project\/)|[a-z])/.test(id) && !id.startsWith('test/'),
  output: { file: 'node_modules/.cache/history.mjs' },
};
