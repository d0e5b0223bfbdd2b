/** For commits that nobody else is named for. */
export const AUTHOR = { name: 'Zombie Runtime', email: 'zombie-runtime@localhost' } as const;
