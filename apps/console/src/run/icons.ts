import {
  Brain,
  CalendarClock,
  FilePen,
  FilePlus,
  FileText,
  Flag,
  Globe,
  Hammer,
  Plug,
  SquareTerminal,
  type LucideIcon,
} from 'lucide-react';

export {
  Ban as stop,
  Check as passed,
  Coins as money,
  Dot as other,
  Flag as checkpoint,
  GitBranch as branch,
  GitCommitHorizontal as commit,
  GitFork as fork,
  GitPullRequest as pullRequest,
  Hand as approval,
  Info as notice,
  Layers as stage,
  ListChecks as gate,
  MessageSquare as steer,
  Play as resume,
  Shield as guard,
  Sparkles as model,
  Wrench as repair,
  X as failed,
  Zap as trigger,
} from 'lucide-react';

const TOOLS: [RegExp, LucideIcon][] = [
  [/__/, Plug],
  [/^read_/, FileText],
  [/^write_/, FilePlus],
  [/^edit_/, FilePen],
  [/^shell$/, SquareTerminal],
  [/^(http|web)_/, Globe],
  [/^memory_/, Brain],
  [/^cron_/, CalendarClock],
  [/^stage_/, Flag],
];

export const ofTool = (name: string): LucideIcon => TOOLS.find(([pattern]) => pattern.test(name))?.[1] ?? Hammer;
