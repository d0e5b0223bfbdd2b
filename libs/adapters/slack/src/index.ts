export { unless } from './api';
export { Bot } from './bot';
export { MessageEvent, Press } from './envelopes';
export { beginsWithMention, extrasOf, fromMarkup, mentionsIn } from './markup';
export { replaceButtons, tellPresser } from './presses';
export { slackProblems, type SlackProblem } from './problems';
export { msOf, tsAt, type Message, type Person, type Self } from './shapes';
export { keepConnected, type Envelope } from './socket';
export { slackVoice } from './voice';
