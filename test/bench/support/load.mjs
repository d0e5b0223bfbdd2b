// The one client, and the one model, of every contender.
import assert from 'node:assert/strict';
import { Agent, request } from 'node:http';
import { resolve } from 'node:path';
import { performance } from 'node:perf_hooks';
import { launch, newFolder } from './processes.mjs';

const SILENCE_MS = 120_000;
const agent = new Agent({ keepAlive: true });

export const send = (method, url, body, headers) =>
  new Promise((done, reject) => {
    const type = body !== undefined && { 'content-type': 'application/json' };
    request(url, { method, agent, timeout: SILENCE_MS, headers: { ...type, ...headers } }, (response) => {
      let text = '';
      response.setEncoding('utf8').on('data', (piece) => (text += piece));
      response.on('error', reject).on('end', () => {
        if (response.statusCode < 300) done(text && JSON.parse(text));
        else reject(new Error(`${method} ${url}: ${response.statusCode} ${text}`));
      });
    })
      .on('error', reject)
      .on('timeout', () => assert.fail(`${method} ${url}: no answer`))
      .end(JSON.stringify(body));
  });

export async function startModel() {
  const model = launch(newFolder(), [process.execPath, resolve('test/bench/support/model.mjs')]);
  return { ...model, url: await model.firstLine() };
}

export const taskOf = (turns, held = false) => `Read the records: turns=${turns}${held ? ', held' : ''}.`;

/** Each lane starts a run when its last has ended. Every answer is checked. */
export async function batch(contender, { runs, inFlight = 1, turns = 10 }) {
  const latencies = [];
  let started = 0;
  async function lane() {
    while (started++ < runs) {
      const began = performance.now();
      assert.equal(await contender.run(taskOf(turns)), `done in ${turns} turns`);
      latencies.push(performance.now() - began);
    }
  }
  const began = performance.now();
  await Promise.all(Array.from({ length: inFlight }, lane));
  return { ms: performance.now() - began, latencies };
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const rounded = (value, digits = 1) => Number(value.toFixed(digits));
