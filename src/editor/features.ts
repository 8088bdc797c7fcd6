import { registerAgents } from './agents/index.ts';
import { registerTerminalEnvironment } from './agents/terminal-environment.ts';
import { registerArtifacts } from './artifacts/index.ts';
import { registerChanges } from './changes/index.ts';
import { registerClaims } from './claims/index.ts';
import { registerComments } from './comments/index.ts';
import { registerCompose } from './compose/index.ts';
import { registerContinuity } from './continuity/index.ts';
import { registerCopilot } from './copilot/index.ts';
import { registerDashboard } from './dashboard/index.ts';
import { registerFindings } from './findings/index.ts';
import { registerGeneral } from './general/index.ts';
import { registerHandoffs } from './handoffs/index.ts';
import { registerLanes } from './lanes/index.ts';
import { registerLaneManagement } from './lanes/management.ts';
import { registerRecords } from './records/index.ts';
import { registerReview } from './review/index.ts';
import { registerRules } from './rules/index.ts';
import { registerSearch } from './search/index.ts';
import type { Feature } from './shell/feature.ts';
import { registerStatus } from './status/index.ts';
import { registerTasks } from './tasks/index.ts';
import { registerTeam } from './team/index.ts';
import { registerTransfer } from './transfer/index.ts';
import { registerUndo } from './undo/index.ts';
import { registerWelcome } from './welcome/index.ts';
import { registerWorkflows } from './workflows/index.ts';

/** Every feature, once. Each is a directory here, with its commands and menus in scripts/commands.ts. */
export const FEATURES: Feature[] = [
  registerGeneral,
  registerStatus,
  registerWelcome,
  registerCopilot,
  registerSearch,
  registerTransfer,
  registerTeam,
  registerUndo,
  // The sidebar.
  registerHandoffs,
  registerRules,
  registerLanes,
  registerLaneManagement,
  registerFindings,
  registerTasks,
  registerClaims,
  registerWorkflows,
  // Pages and documents.
  registerReview,
  registerCompose,
  registerChanges,
  registerComments,
  registerRecords,
  registerArtifacts,
  registerContinuity,
  registerDashboard,
  // Agents.
  registerAgents,
  registerTerminalEnvironment,
];
