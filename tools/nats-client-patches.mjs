// Changes to the bundled NATS client that save processor time. The end-to-end tests run with them.
const patches = {
  // It builds an error, with its stack, for each request that succeeds. Its fix, in 3.5, needs Node 22.
  // A settled request also lets go of its reply, which would otherwise outlive the young generation.
  'request.js': [
    /(this\.deferred\.resolve\(msg\);\s+}\s+)this\.cancel\(\);/,
    '$1this.mux.cancel(this); if (!err) this.deferred = this.timer = undefined;',
  ],
  // What is sent in one turn of the event loop leaves in one write, and not in one for each callback.
  'protocol.js': [/queueMicrotask(\(\(\) => {\s+this\.flushPending\(\);)/, 'setImmediate$1'],
  // A TextEncoder allocates outside the heap for each line of the protocol, and a small Buffer comes from a pool.
  'encoders.js': [/new TextEncoder\(\)/, '{ encode: (text) => Buffer.from(text) }'],
};

export const natsClientPatches = Object.entries(patches).map(([file, [pattern, replacement]]) => ({
  name: `nats-client-${file}`,
  transform: {
    filter: { id: `**/node_modules/@nats-io/nats-core/lib/${file}` },
    handler(code) {
      if (!pattern.test(code)) throw new Error(`The NATS client's ${file} has changed. Renew or remove its patch.`);
      return code.replace(pattern, replacement);
    },
  },
}));
