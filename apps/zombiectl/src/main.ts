#!/usr/bin/env node
// It compiles only the schemas that are made after it, and a bundler keeps that order only across a dynamic import.
import 'zod/compile';

await import('./cli');
