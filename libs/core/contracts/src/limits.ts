const KIB = 1024;
const MIB = 1024 * KIB;

/** Every stated limit of size. docs/reference/limits.md says what happens past each. */
export const limits = {
  specBytes: MIB,
  /** Each of SKILL.md, TRIGGER.md, .zombie.yaml and models.yaml. */
  settingsFileBytes: 256 * KIB,
  /** A repo's `AGENTS.md` and `CLAUDE.md` at its top, with their imports. */
  agentsFileBytes: 256 * KIB,
  /** The same for one folder, and for all folders. */
  folderRulesBytes: 32 * KIB,
  allFolderRulesBytes: 256 * KIB,
  ruleFolders: 1000,
  repoSkills: 200,
  /** Each of a command's stdout and stderr. */
  outputBytes: 16 * MIB,
  /** Each of stdout and stderr in a run record; the log has the rest. */
  recordOutputBytes: 64 * KIB,
  /** A file that the agent edits. */
  editBytes: 32 * MIB,
  /** A picture before it is scaled down. */
  pictureBytes: 20 * MIB,
  picturePixels: 50_000_000,
  /** The pictures of one task. */
  attachments: 20,
  /** A repo's packed base, and the new content of one snapshot. */
  packBytes: 1024 * MIB,
  /** The new and changed files of one snapshot. */
  snapshotFiles: 200_000,
  /** The Git LFS objects of a base, and those that a run adds. One object is a blob, so it is at most `packBytes`. */
  lfsObjects: 20_000,
  /** All the LFS objects of a base. */
  lfsBytes: 2048 * MIB,
  /** The files that conflict in one update. */
  mergeConflicts: 1000,
  /** A trigger's payload. GitHub sends nothing larger. */
  payloadBytes: 25 * MIB,
  payloadDepth: 100,
  /** One request of an outside agent, as providers limit it, and all its conversation files. */
  agentRequestBytes: 32 * MIB,
  agentSessionBytes: 256 * MIB,
  agentSessionFiles: 2000,
  memoryKeyBytes: 200,
  memoryContentBytes: 64 * KIB,
  /** In each of a zombie's `core` and `daily`, a run's `conversation`, and the `workspace`. */
  memoryEntries: 10_000,
  receiptsAPage: 1000,
} as const;
