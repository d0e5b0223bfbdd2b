import { data, Evaluator, Lexer, Parser } from '@actions/expressions';
import { UNKNOWN } from '../infer/shell';

/** The values of GitHub's contexts that are known. An expression that reads another context is unknown. */
export type Contexts = Record<string, Record<string, unknown>>;

export const OF_A_PULL_REQUEST: Contexts = {
  github: { event_name: 'pull_request', workspace: '.', ref: 'refs/pull/1/merge' },
  runner: { os: 'Linux', arch: 'X64', temp: '/tmp' },
};

const REFERENCE = /\b(github|runner)\.(\w+)/g;

function evaluate(expression: string, contexts: Contexts): data.ExpressionData | undefined {
  const text = expression.replace(/\b(always|success)\(\)/g, 'true').replace(/\b(failure|cancelled)\(\)/g, 'false');
  const names = [...text.replace(/'[^']*'/g, '').matchAll(REFERENCE)];
  if (names.some(([, context = '', key = '']) => contexts[context]?.[key] === undefined)) return undefined;
  try {
    const parsed = new Parser(new Lexer(text).lex().tokens, Object.keys(contexts), []).parse();
    return new Evaluator(parsed, JSON.parse(JSON.stringify(contexts), data.reviver) as data.Dictionary).evaluate();
  } catch {
    return undefined;
  }
}

/** A value with each `${{ }}` filled in. Where the contexts give different results, that part is unknown. */
export function filled(value: unknown, ...alternatives: Contexts[]): string {
  const text =
    typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean' ? String(value) : '';
  return text.replace(/\$\{\{(.{0,1000}?)\}\}/gs, (_, expression: string) => {
    const asked = expression.includes('matrix') ? alternatives : alternatives.slice(0, 1);
    const [result = UNKNOWN, ...others] = new Set(asked.map((each) => evaluate(expression, each)?.coerceString()));
    return others.length > 0 ? UNKNOWN : result;
  });
}

/** An `if`, or undefined where only a real run would tell. */
export function holds(condition: unknown, contexts: Contexts): boolean | undefined {
  if (typeof condition !== 'string') return condition !== false;
  const result = evaluate(`!!(${condition.replace(/\$\{\{|\}\}/g, '')})`, contexts);
  return result && result.coerceString() === 'true';
}
