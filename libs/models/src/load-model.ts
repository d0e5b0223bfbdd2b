import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { decodeText, parseModels } from '@zombie/bundle';
import type { ModelSpec } from '@zombie/contracts';
import { findModel } from './catalog';

/** Reads the user's models file each time, so that an added line counts at once. */
export async function loadModel(id: string, modelsFile: string): Promise<ModelSpec> {
  const overrides = existsSync(modelsFile)
    ? parseModels(decodeText(await readFile(modelsFile), modelsFile), modelsFile)
    : [];
  return findModel(id, overrides, modelsFile);
}
