import type { Evidence, NumberedLoop } from './state';

/** The gate's last outcome on `tree`, whoever in this run asked for it. */
export function lastLoopOn(
  { verification: { loops } }: Evidence,
  gate: string,
  tree: string,
): NumberedLoop | undefined {
  const index = loops.findLastIndex(
    (loop) => loop.gate === gate && loop.tree === tree && !loop.cached && !loop.isOnOldBase,
  );
  const loop = loops[index];
  return loop && { ...loop, number: index + 1 };
}

/** The number of the loop in which the gate really ran. */
export const executionOf = ({ verification }: Evidence, number: number): number =>
  verification.loops[number - 1]?.reused ?? number;
