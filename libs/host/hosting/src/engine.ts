import { setFlagsFromString } from 'node:v8';

/**
 * V8 optimizes code soon, and most of that work never pays: a command is over by then, and even waits for it at its
 * exit. Code that is really hot passes these marks within moments too.
 */
export function optimizeLater(): void {
  // `fetch` parses HTTP in WebAssembly, and its first answer would cost 0.1 s and 30 MB.
  setFlagsFromString('--wasm-tiering-budget=100000000');
  // Later versions have no such flags, and would say so on stderr.
  if (process.versions.node.startsWith('20.'))
    setFlagsFromString('--ticks-before-optimization=30 --max-bytecode-size-for-early-opt=0');
}
