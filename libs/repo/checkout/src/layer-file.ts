import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Folder } from './disk';
import type { Seals } from './fill';
import { DamagedLayer, isTracked, type Item, type Layer, type SetupOutput, type Tracked } from './layout';
import type { RawPath } from './tree';

// A layer or a checkout that is kept for later runs is a folder, with one of these lists beside its files. Rows are
// arrays, since there may be hundreds of thousands. What they say of a file is checked against it before it is used.

const [LAYER, SEALS] = ['layer.json', 'seals.json'];

type OutputRow = [RawPath, SetupOutput['kind'], mode: number, bytes: number, mtimeMs: number, origin: string];
type LayerFile = {
  sources: [RawPath, Tracked][];
  outputs: OutputRow[];
  read: string[];
  listed?: string[];
  submodules: [RawPath, string][];
  endedMs: number;
};
type SealRow = [RawPath, itemOrOrigin: Tracked | string, ino: number, ctimeMs: number, mtimeMs: number, size: number];

async function readList<T>(file: string): Promise<T> {
  try {
    return JSON.parse(await readFile(file, 'utf8')) as T;
  } catch (cause) {
    throw new DamagedLayer(file, { cause });
  }
}

export function writeLayer(
  folder: string,
  { sources, outputs, read, listed, submodules, endedMs }: Layer,
): Promise<void> {
  const file: LayerFile = {
    sources: [...sources],
    outputs: [...outputs].map(([path, it]) => [path, it.kind, it.mode, it.bytes, it.mtimeMs, it.origin ?? '']),
    read: [...read],
    listed: listed && [...listed],
    submodules: [...(submodules ?? [])],
    endedMs,
  };
  return writeFile(join(folder, LAYER), JSON.stringify(file));
}

export async function readLayer(folder: string): Promise<Layer> {
  const file = await readList<LayerFile>(join(folder, LAYER));
  const [files, outputs] = [new Folder(folder), new Map<RawPath, SetupOutput>()];
  for (const [path, kind, mode, bytes, mtimeMs, origin] of file.outputs) {
    outputs.set(path, { kind, source: files.raw(path), mode, bytes, mtimeMs, origin });
  }
  return {
    sources: new Map(file.sources),
    outputs,
    read: new Set(file.read),
    listed: file.listed && new Set(file.listed),
    submodules: new Map(file.submodules),
    endedMs: file.endedMs,
  };
}

export function writeSeals(folder: string, seals: Seals): Promise<void> {
  const rows = [...seals].flatMap(([path, { item, stamp }]): SealRow[] => {
    const known = isTracked(item) ? item : item.origin;
    return known ? [[path, known, stamp.ino, stamp.ctimeMs, stamp.mtimeMs, stamp.size]] : [];
  });
  return writeFile(join(folder, SEALS), JSON.stringify(rows));
}

/** Without its list, nothing in the folder is trusted, and the next reset lays it all out again. */
export async function readSeals(folder: string, seals: Seals): Promise<void> {
  const rows = await readList<SealRow[]>(join(folder, SEALS)).catch(() => []);
  for (const [path, known, ino, ctimeMs, mtimeMs, size] of rows) {
    const item: Item =
      typeof known === 'string' ? { kind: 'file', source: '', mode: 0, bytes: size, mtimeMs, origin: known } : known;
    seals.set(path, { item, stamp: { ino, ctimeMs, mtimeMs, size } });
  }
}
