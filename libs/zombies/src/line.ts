// The keys of the arrivals stream: `<zombie>.<run>`, and `<zombie>.<run>-<n>` for the run's n-th resume.

export const resumptionKey = (zombie: string, run: string, number: number): string => `${zombie}.${run}-${number}`;

export const isResumption = ({ key }: { key: string }): boolean => /\.\w+-\d+$/.test(key);

export const runOf = ({ key }: { key: string }): string => key.slice(key.indexOf('.') + 1).replace(/-\d+$/, '');
