export type { AgentDriver, SideResult } from './agent';
export { approvalsOf, withDecision } from './calls/approvals';
export type { Effect } from './calls/effects';
export { shownResult, shownWithPictures, storedOutput } from './calls/outputs';
export { isRepeating, isStuck } from './calls/repeats';
export { decisionOf, openCall, type OpenCall } from './calls/state';
export { answerIn, checkpointOf, isCheckpointId } from './conversation/checkpoint';
export { openingRoom, resultRoom, windowFor, windowOf } from './conversation/context';
export { outcomeOf, WAY_OUT, type Finish } from './conversation/finish';
export { rulesOver, rulesText, touchedFolders, untoldFolders } from './conversation/folders';
export { retryDelayMs, waitAfter } from './conversation/model-problems';
export { continuedStage, handOffKey, tokensFor, tokensForOwnPrompt } from './conversation/stage';
export {
  continuationsLeft,
  currentStages,
  MAX_CONTINUATIONS,
  modelOf,
  openStage,
  type Stage,
} from './conversation/state';
export { branchOf, commitMessage, subjectOf, titleOf, type Account } from './delivery/branch';
export {
  branchEvidence,
  branchTreeOf,
  deliveredBy,
  evidenceInQuestion,
  hasWorkToVerify,
  needsCommit,
} from './delivery/landed';
export { evolve, fold, folding } from './evolve';
export { checkSeq, effectsToInherit, forkPoint, stateAt } from './fork';
export { hasUntoldSteer, joinedPayload, MAX_JOINED_PAYLOADS, untoldFrom } from './inbox/state';
export { acceptCommand, completed, failure, isVerdict, needsInput, resumeCommand } from './lifecycle/endings';
export { firstWorkOf, isParked, jobIdOf } from './lifecycle/legs';
export { MAX_FAULTS, resumesOf } from './lifecycle/state';
export { cacheExtension } from './models/cache-lifetime';
export { modelSwitch } from './models/fallback';
export { fundedRequest, lostRequestsStep, modelEvent } from './money/requests';
export { reviewReserve } from './money/reserve';
export { endedRequests, mayHoldMoney, openRequest } from './money/state';
export { hasFinished, keepsFailing } from './outside/ending';
export { isOutside } from './outside/state';
export { attachmentEvents } from './conversation/pictures';
export { present } from './present';
export { capAbove, capsAfterResume, needsOnlyDelivery, refusalToResume, resumeProblem } from './resume';
export { reviewOf, type PastReview } from './review/state';
export { sideRoom, sideStart, sideWindow, type SideSetup } from './side/start';
export { agentsConversation, type OpenSide } from './side/state';
export type { RunState } from './state';
export { end, gateStep, isHandOver, record, returnAllowance, type HandOver, type Step, type ToolStep } from './steps';
export { cutMark, excerpt, FENCE_BYTES, fenced, fitSections, page, readOnMark, type Section } from './text/excerpt';
export { escapeCommitDirectives } from './text/commit-directives';
export { unsettledMerges } from './update/slice';
export { baseRefOf } from './update/order';
export { howToSeeSides, mergeNote, withMergeAccount } from './update/words';
export { isAccepted, stillOpen } from './verification/accepted';
export {
  baselineOf,
  baselinesOf,
  standInOf,
  compareWithBase,
  comparisonOf,
  describeBase,
} from './verification/baseline';
export { changeReportOf } from './verification/checks';
export { lastLoopOn } from './verification/executions';
export { failingSentence, listFailures, nameTests } from './verification/failing-tests';
export { excusedFailure, failsAsOnBase, newFailures } from './verification/red-base';
export { foldPassingLines } from './text/passing-lines';
export { flakesOf } from './verification/flakes';
export { gateReport, howItFailed, withOutput } from './verification/gate-report';
export {
  exhaustedGate,
  gateNamed,
  gatesOf,
  isAnswerOnly,
  openFailure,
  repairsOf,
  workspaceFor,
} from './verification/gates';
export { explanationOf, guardFailure, guardLoops, guardOf, nameJudges } from './verification/guard';
export type { Evidence, GateLoop, GateOutput, NumberedLoop } from './verification/state';
export { CHECKOUT_KEPT_MS, hasRepo, sandboxNews, treeOf, workspaceOf } from './workspace/state';
export { unrecordedIn } from './verification/unrecorded';
export { nameRewritten, rewritesBehind, takesRewrites } from './verification/rewrites';
export { cachedMatch } from './verification/reuse';
export { leftOutBy } from './left-out';
