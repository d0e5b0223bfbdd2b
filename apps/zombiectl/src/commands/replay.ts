import type { Execution, Payload } from '@zombie/contracts';
import type { RunEvent } from '@zombie/run';
import type { Api } from '../client/api';
import { print, printJson } from '../display/output';
import { Timeline } from '../display/timeline';
import { EXIT } from '../exit-codes';
import type { Settings } from '../settings';
import { readRun, runIdOf, type Common } from './common';

/** The event with each of its outputs replaced by what `open` makes of it. */
async function withOutputs<Opened>(event: RunEvent, open: (payload: Payload) => Promise<Opened>): Promise<object> {
  const opened = async (execution: Execution): Promise<object> => ({
    ...execution,
    stdout: await open(execution.stdout),
    stderr: await open(execution.stderr),
  });
  if (event.type === 'gate_finished') return { ...event, data: await opened(event.data) };
  if (event.type === 'setup_finished' && event.data.execution) {
    return { ...event, data: { execution: await opened(event.data.execution) } };
  }
  if (event.type === 'tool_finished' && event.data.output) {
    return { ...event, data: { ...event.data, output: await open(event.data.output) } };
  }
  return event;
}

async function readEvents(api: Api, run: string, json: boolean): Promise<object[]> {
  const whole = async (payload: Payload): Promise<string> => ('text' in payload ? payload.text : api.text(payload));
  const inline = async (payload: Payload): Promise<Payload> => ({ text: await whole(payload) });
  const events: object[] = [];
  for (const event of await api.events(run)) {
    if (json) events.push(await withOutputs(event, whole));
    // The timeline shows what the model saw of a tool's output, which is in the event.
    else events.push(event.type === 'tool_finished' ? event : await withOutputs(event, inline));
  }
  return events;
}

export async function replay(settings: Settings, id: string, { json = false }: Common): Promise<number> {
  const run = runIdOf(id);
  // All is read before any is printed, so that a pager does not keep the data folder locked.
  const events = await readRun(settings, (api) => readEvents(api, run, json));
  const timeline = new Timeline('full');
  for (const event of events) {
    if (json) printJson(event);
    else print(timeline.tell(event as RunEvent));
  }
  return EXIT.success;
}
