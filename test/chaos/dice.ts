import { createHash } from 'node:crypto';

/** A number from 0 to 1. It depends on the seed and the labels alone, and so not on what was drawn before it. */
export type Dice = (...labels: (string | number)[]) => number;

export const diceOf =
  (seed: number): Dice =>
  (...labels) =>
    createHash('sha256')
      .update(JSON.stringify([seed, ...labels]))
      .digest()
      .readUInt32BE() /
    2 ** 32;

/** `count` names in a random order: each of them once, and the rest in proportion to its weight. */
export function deal<Name extends string>(dice: Dice, weights: Record<Name, number>, count: number) {
  const names = Object.keys(weights) as Name[];
  const dealt = new Map(names.map((name) => [name, 0]));
  const deck = Array.from({ length: count }, (_, place) => {
    const claim = (name: Name) => weights[name] / (dealt.get(name)! || Number.EPSILON);
    const name = names.reduce((best, each) => (claim(each) > claim(best) ? each : best));
    dealt.set(name, dealt.get(name)! + 1);
    return { name, order: dice(names.join(), place) };
  });
  return deck.sort((a, b) => a.order - b.order).map(({ name }) => name);
}
