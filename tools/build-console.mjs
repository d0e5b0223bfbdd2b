import { cpSync } from 'node:fs';
import { build } from 'vite';

/** Ingress serves `index.html` and `assets/` from this folder. */
export async function buildConsole(outDir) {
  // Under a test runner it is "test", for which Vite would bundle React's slow build.
  process.env.NODE_ENV = 'production';
  await build({
    configFile: false,
    root: 'apps/console',
    base: '/console/',
    logLevel: 'warn',
    resolve: { tsconfigPaths: true },
    build: {
      outDir,
      emptyOutDir: true,
      target: ['chrome123', 'firefox124', 'safari17.5'],
      // The page's policy allows no data: URL.
      assetsInlineLimit: 0,
      modulePreload: false,
      reportCompressedSize: false,
      chunkSizeWarningLimit: 800,
      // The libraries' "use client" is for servers that render.
      rolldownOptions: {
        checks: { pluginTimings: false },
        onwarn: (warning, warn) => warning.code === 'MODULE_LEVEL_DIRECTIVE' || warn(warning),
      },
    },
  });
  cpSync('node_modules/@fontsource-variable/geist/LICENSE', `${outDir}/FONTS-LICENSE`);
}
