#!/usr/bin/env node
/** These check so many values that compiled schemas pay. Any other command would spend 0.2 s on compiling them. */
const HEAVY = ['up', 'serve', 'console', 'replay', 'reindex', 'backup', 'restore'];

// It compiles only the schemas that are made after it, and a bundler keeps that order only across a dynamic import.
if (HEAVY.includes(process.argv.slice(2).find((word) => !word.startsWith('-')) ?? '')) await import('zod/compile');
await import('./cli');

export {};
