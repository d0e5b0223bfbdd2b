import type { EventBody } from '@zombie/run';
import type { StepContext } from './step-context';

export function openPullRequest({ state }: StepContext): Promise<EventBody[]> {
  const problem = `This version cannot open a pull request for ${state.request.run}.`;
  return Promise.resolve([{ type: 'pull_request_finished', data: { url: null, problem } }]);
}
