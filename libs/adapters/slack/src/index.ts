export { slackProblems, type SlackProblem } from './problems';
export { slackVoice } from './voice';
