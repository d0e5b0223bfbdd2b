// Bundles zombiectl and the six services into dist/, so that the package has no dependencies to install.
import { chmodSync, rmSync } from 'node:fs';
import { build } from 'rolldown';

const optionalNestPeers = [
  /^@nestjs\/(websockets|platform-express)/,
  /^@fastify\/(static|view|multipart)$/,
  /^@grpc\//,
  ...['class-validator', 'class-transformer', 'amqplib', 'amqp-connection-manager', 'ioredis', 'kafkajs', 'mqtt'],
];

// The end-to-end tests run the build that is here.
const dist = process.env.ZOMBIE_DIST ?? 'dist';

rmSync(dist, { recursive: true, force: true });
await build({
  input: { zombiectl: 'apps/zombiectl/src/main.ts' },
  platform: 'node',
  tsconfig: 'tsconfig.json',
  external: optionalNestPeers,
  transform: { target: 'node20.19', define: { __dirname: 'import.meta.dirname' } },
  output: { dir: dist, format: 'esm', keepNames: true },
});
chmodSync(`${dist}/zombiectl.js`, 0o755);
