/** The working files cannot be recorded as they are. The message tells the agent what to change. */
export class SnapshotProblem extends Error {
  override readonly name = 'SnapshotProblem';
}
