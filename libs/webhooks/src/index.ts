export { nestingProblem } from './nesting';
