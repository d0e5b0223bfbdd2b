import { setFlagsFromString } from 'node:v8';

/**
 * V8 optimizes code soon, and most of that work never pays: a command is over by then, and even waits for it at its
 * exit. Code that is really hot passes these marks within moments too.
 */
export function tuneEngine(): void {
  // `fetch` parses HTTP in WebAssembly, and its first answer would cost 0.1 s and 30 MB.
  setFlagsFromString('--wasm-tiering-budget=100000000');
  // Later versions lack some of these flags, and would say so on stderr.
  if (!process.versions.node.startsWith('20.')) return;
  setFlagsFromString('--ticks-before-optimization=30 --max-bytecode-size-for-early-opt=0');
  // What a start loads is kept, so collecting it at each doubling of the young heap frees little.
  setFlagsFromString('--semi-space-growth-factor=16');
}
