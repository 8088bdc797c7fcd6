// Every command that the editor offers. `npm run manifest` generates package.json's commands, menus and keys from it.
import type { MenuTag } from '../src/editor/shell/menu-tags.ts';

interface RowMenu {
  /** The command applies to a row that has this tag, or any of these. */
  tag: MenuTag | MenuTag[];
  /** The group and order in the row's context menu. */
  group: string;
  /** The order among the row's buttons, if it has one. */
  inline?: number;
  /** Shows the button on fewer rows than the menu item. */
  inlineTag?: MenuTag;
  /** The command that the button runs while Alt is held. */
  alt?: string;
  /** The order among the buttons of a finding's thread, which has the tags of the finding's row. */
  thread?: number;
}

export interface CommandDefinition {
  title: string;
  /** A codicon's name. */
  icon?: string;
  /** False for a command that needs an argument, or a `when` clause. */
  palette?: false | string;
  /** The group and order in each view's title bar. */
  views?: Partial<Record<'handoffs' | 'lanes' | 'findings' | 'tasks' | 'workflows', string>>;
  /** A further condition for `views`. */
  viewWhen?: string;
  row?: RowMenu;
  /** Any other menu, by its id. */
  menus?: Record<string, [group: string, when: string]>;
  keys?: { key: string; mac: string };
}

/** By the command's id without `handoffDesk.`. A feature in src/editor returns its handler under the same name. */
export const COMMANDS: Record<string, CommandDefinition> = {
  // Handoffs.
  accept: {
    title: 'Accept',
    icon: 'check',
    row: {
      tag: ['handoff:accept', 'approval:accept'],
      inline: 1,
      alt: 'acceptAndStart',
      group: '1_decide@1',
    },
  },
  acceptAndStart: {
    title: 'Accept and Start',
    icon: 'play',
    row: { tag: 'handoff:accept_and_start', group: '1_decide@1' },
  },
  acceptAndStartInWorktree: {
    title: 'Accept and Start in New Worktree',
    icon: 'git-branch',
    row: { tag: 'handoff:accept_and_start', group: '1_decide@1.5' },
  },
  acceptAutomatically: {
    title: 'Accept Automatically…',
    row: { tag: 'handoff:add_rule', group: '3_steer@1' },
  },
  reject: {
    title: 'Reject…',
    icon: 'close',
    row: { tag: ['handoff:reject', 'approval:reject'], inline: 3, group: '1_decide@3' },
  },
  rebrief: {
    title: 'Re-brief…',
    icon: 'edit',
    row: { tag: 'handoff:rebrief', inline: 2, inlineTag: 'inline:rebrief', group: '1_decide@2' },
  },
  signOff: {
    title: 'Sign Off',
    icon: 'check-all',
    row: { tag: 'handoff:signoff', inline: 1, group: '1_decide@1' },
  },
  signOffAndMerge: {
    title: 'Sign Off and Merge…',
    icon: 'git-merge',
    row: { tag: 'handoff:signoff', inline: 3, inlineTag: 'inline:merge', group: '1_decide@2' },
  },
  signOffChain: { title: 'Sign Off Chain…', row: { tag: 'handoff:signoff', group: '1_decide@1.5' } },
  startAgent: {
    title: 'Start Agent',
    icon: 'play',
    row: { tag: 'handoff:start', inline: 1, group: '1_decide@1' },
  },
  startAgentInWorktree: {
    title: 'Start Agent in New Worktree',
    icon: 'git-branch',
    row: { tag: 'handoff:start', group: '1_decide@1.5' },
  },
  reassign: { title: 'Reassign…', row: { tag: 'handoff:reassign', group: '3_steer@2' }, palette: false },
  cancelHandoff: { title: 'Cancel Handoff…', row: { tag: 'handoff:cancel', group: '3_steer@3' } },
  reviewWith: { title: 'Review With…', row: { tag: ['handoff:review', 'lane'], group: '2_review@2' } },
  openChanges: {
    title: 'Open Changes',
    icon: 'diff-multiple',
    row: { tag: 'handoff:open_changes', group: '2_review@1' },
  },
  reviewNext: {
    title: 'Review Next',
    icon: 'arrow-right',
    views: { handoffs: '1_flow@1' },
    keys: { key: 'ctrl+alt+j', mac: 'cmd+alt+j' },
  },
  undoDecision: { title: 'Undo Decision…', icon: 'discard', views: { handoffs: '1_flow@1.5' } },
  removeRule: {
    title: 'Remove Rule',
    icon: 'trash',
    row: { tag: 'rule:remove', inline: 1, group: '1_rule@1' },
  },
  newHandoff: { title: 'New Handoff', icon: 'add', views: { handoffs: 'navigation@1' } },
  handOffFiles: {
    title: 'Hand Off…',
    palette: false,
    menus: { 'explorer/context': ['7_handoff@1', 'resourceScheme == file'] },
  },
  handOffSelection: {
    title: 'Hand Off Selection…',
    palette: 'resourceScheme == file',
    menus: { 'editor/context': ['7_handoff@1', 'editorHasSelection && resourceScheme == file'] },
  },
  filterHandoffs: {
    title: 'Filter Handoffs…',
    icon: 'filter',
    views: { handoffs: 'navigation@3' },
    viewWhen: '!handoffDesk.handoffsFiltered',
  },
  clearHandoffsFilter: {
    title: 'Clear Filter',
    icon: 'filter-filled',
    views: { handoffs: 'navigation@3' },
    viewWhen: 'handoffDesk.handoffsFiltered',
    palette: false,
  },
  groupHandoffsByTask: {
    title: 'Group Handoffs by Task',
    icon: 'list-tree',
    views: { handoffs: '1_flow@2' },
    viewWhen: 'handoffDesk.handoffsGrouping != task',
  },
  groupHandoffsByStage: {
    title: 'Group Handoffs by Stage',
    icon: 'list-flat',
    views: { handoffs: '1_flow@2' },
    viewWhen: 'handoffDesk.handoffsGrouping == task',
  },
  openPinned: {
    title: 'Open Pinned Copy',
    icon: 'pinned',
    row: { tag: 'artifact:open_pinned', group: '1_open@1' },
    palette: false,
  },
  compareArtifact: {
    title: 'Compare with Live File',
    icon: 'diff',
    row: { tag: 'artifact:compare', inline: 1, group: '1_open@2' },
    palette: false,
  },

  // Comments.
  addComment: {
    title: 'Add Comment',
    palette: false,
    menus: { 'comments/commentThread/context': ['inline@1', 'commentController == handoffDesk.comments'] },
  },
  editComment: {
    title: 'Edit Comment',
    icon: 'edit',
    palette: false,
    menus: {
      'comments/comment/title': ['inline@1', 'commentController == handoffDesk.comments && comment == draft'],
    },
  },
  deleteComment: {
    title: 'Delete Comment',
    icon: 'trash',
    palette: false,
    menus: {
      'comments/comment/title': ['inline@2', 'commentController == handoffDesk.comments && comment == draft'],
    },
  },
  saveComment: {
    title: 'Save',
    palette: false,
    menus: { 'comments/comment/context': ['inline@1', 'commentController == handoffDesk.comments'] },
  },
  cancelComment: {
    title: 'Cancel',
    palette: false,
    menus: { 'comments/comment/context': ['inline@2', 'commentController == handoffDesk.comments'] },
  },
  sendComments: {
    title: 'Re-brief with Comments',
    icon: 'send',
    palette: false,
    menus: {
      'comments/commentThread/title': [
        'inline@1',
        'commentController == handoffDesk.comments && commentThread == draft',
      ],
    },
  },

  // Findings.
  handOffToFix: {
    title: 'Hand Off to Fix',
    icon: 'tools',
    row: { tag: 'finding:fix', group: '1_decide@0', inline: 0, thread: 1 },
  },
  resolveFinding: {
    title: 'Resolve',
    icon: 'check',
    row: { tag: 'finding:resolve', inline: 1, group: '1_decide@1', thread: 2 },
    palette: false,
  },
  dismissFinding: {
    title: 'Dismiss…',
    icon: 'circle-slash',
    row: { tag: 'finding:dismiss', inline: 2, group: '1_decide@2', thread: 3 },
    palette: false,
  },
  reopenFinding: {
    title: 'Reopen',
    icon: 'issue-reopened',
    row: { tag: 'finding:reopen', inline: 3, group: '1_decide@3', thread: 4 },
    palette: false,
  },
  replyToFinding: {
    title: 'Reply',
    palette: false,
    menus: { 'comments/commentThread/context': ['inline@1', 'commentController == handoffDesk.findings'] },
  },
  groupFindingsByFile: {
    title: 'Group Findings by File',
    icon: 'files',
    views: { findings: 'navigation@1' },
    viewWhen: 'handoffDesk.findingsGrouping != file',
  },
  groupFindingsBySeverity: {
    title: 'Group Findings by Severity',
    icon: 'list-ordered',
    views: { findings: 'navigation@1' },
    viewWhen: 'handoffDesk.findingsGrouping == file',
  },

  // Lanes.
  newHandoffTo: {
    title: 'New Handoff to This Lane',
    row: { tag: 'lane', group: '2_review@1' },
    palette: false,
  },
  renameLane: { title: 'Rename Lane…', row: { tag: 'lane:rename', group: '6_lane@1' } },
  pauseLane: { title: 'Pause Lane', row: { tag: 'lane:pause', group: '6_lane@2' } },
  resumeLane: { title: 'Resume Lane', row: { tag: 'lane:resume', group: '6_lane@2' } },
  closeLane: { title: 'Close Lane', row: { tag: 'lane:close', group: '6_lane@3' } },
  reassignWork: {
    title: 'Reassign Its Work…',
    row: { tag: 'lane:reassign', group: '5_work@1' },
    palette: false,
  },
  cancelWork: { title: 'Cancel Its Work…', row: { tag: 'lane:cancel', group: '5_work@2' }, palette: false },
  showLaneFile: { title: 'Show Changed File', palette: false },
  showOpenWork: {
    title: 'Show Open Work',
    icon: 'history',
    views: { lanes: 'navigation@0.5', handoffs: '2_continue@1' },
  },

  // Agents.
  connectAgents: { title: 'Connect Agents', icon: 'plug', views: { lanes: 'navigation@1' } },
  disconnectAgents: { title: 'Disconnect Agents', views: { lanes: '5_agents@1' } },
  copyEndpoint: { title: 'Copy Endpoint', views: { lanes: '5_agents@2' } },
  doctor: { title: 'Doctor: Check the Desk and Agents', views: { lanes: '5_agents@3' } },
  showLaneTerminal: {
    title: 'Show Terminal',
    icon: 'terminal',
    row: { tag: 'agent:show_terminal', inline: 2, group: '1_agent@2' },
    palette: false,
  },
  continueInChat: {
    title: 'Continue in Chat',
    icon: 'comment-discussion',
    row: { tag: 'agent:continue_in_chat', inline: 1, group: '1_agent@1' },
    palette: false,
  },
  chooseAgent: { title: 'Choose Agent…', row: { tag: 'lane:start', group: '1_agent@3' }, palette: false },
  startAutomatically: {
    title: 'Start by Itself on Accept',
    row: { tag: 'agent:enable_autostart', group: '1_agent@4' },
    palette: false,
  },
  stopStartingAutomatically: {
    title: 'Stop Starting by Itself',
    row: { tag: 'agent:disable_autostart', group: '1_agent@4' },
    palette: false,
  },
  continueIn: {
    title: 'Continue In…',
    icon: 'arrow-swap',
    views: { lanes: 'navigation@0.6', handoffs: '2_continue@2' },
  },
  continueLane: {
    title: 'Continue In…',
    icon: 'arrow-swap',
    row: { tag: 'agent:continue', group: '1_agent@0.3', inline: 0, inlineTag: 'inline:continue' },
    palette: false,
  },
  resumeConversation: {
    title: 'Resume Conversation',
    icon: 'debug-continue',
    row: { tag: 'lane:resume_conversation', group: '1_agent@0.1' },
    palette: false,
  },
  startFresh: {
    title: 'Start Fresh',
    icon: 'debug-restart',
    row: { tag: 'lane:start', group: '1_agent@0.2' },
    palette: false,
  },

  // Tasks, records and claims.
  newTask: { title: 'New Task…', icon: 'add', views: { tasks: 'navigation@1' } },
  closeTask: {
    title: 'Close Task',
    icon: 'check',
    row: { tag: 'task:close', inline: 2, group: '1_task@2' },
    palette: false,
  },
  reopenTask: {
    title: 'Reopen Task',
    icon: 'issue-reopened',
    row: { tag: 'task:reopen', group: '1_task@2' },
    palette: false,
  },
  exportTask: { title: 'Export Task…', row: { tag: 'task', group: '7_transfer@1' }, palette: false },
  exportMarkdown: {
    title: 'Export Task as Markdown…',
    row: { tag: 'task', group: '7_transfer@2' },
    palette: false,
  },
  archiveTask: {
    title: 'Archive Task…',
    row: { tag: 'task:archive', group: '7_transfer@3' },
    palette: false,
  },
  addRecord: {
    title: 'Add Record…',
    icon: 'note',
    views: { tasks: 'navigation@2' },
    row: { tag: 'task:add_record', inline: 1, group: '1_task@1' },
  },
  answer: {
    title: 'Answer…',
    icon: 'reply',
    row: { tag: 'record:answer', inline: 1, group: '1_record@1' },
    palette: false,
  },
  settleDecision: {
    title: 'Settle…',
    icon: 'law',
    row: { tag: 'record:settle', inline: 1, group: '1_record@1' },
    palette: false,
  },
  resolveRecord: {
    title: 'Resolve',
    icon: 'check',
    row: { tag: 'record:resolve', inline: 1, group: '1_record@1' },
    palette: false,
  },
  correctRecord: {
    title: 'Correct…',
    icon: 'edit',
    row: { tag: 'record:correct', group: '1_record@2' },
    palette: false,
  },
  retractRecord: { title: 'Retract…', row: { tag: 'record:retract', group: '1_record@3' }, palette: false },
  openRecordText: { title: 'Open as Text', row: { tag: 'record', group: '2_open@1' }, palette: false },
  releaseClaim: {
    title: 'Release Claim',
    icon: 'unlock',
    row: { tag: 'claim:release', inline: 1, group: '1_claim@1' },
    palette: false,
  },

  // Workflows, runs and schedules.
  newWorkflow: { title: 'New Workflow…', icon: 'add', views: { workflows: 'navigation@1' } },
  runWorkflow: {
    title: 'Run Workflow…',
    icon: 'play',
    row: { tag: 'workflow:run', inline: 1, group: '1_run@1' },
  },
  editWorkflow: {
    title: 'Edit',
    icon: 'edit',
    row: { tag: 'workflow:edit', inline: 2, group: '2_edit@1' },
    palette: false,
  },
  compareWorkflow: { title: 'Show Changes', palette: false },
  deleteWorkflow: { title: 'Delete…', row: { tag: 'workflow:delete', group: '9_delete@1' }, palette: false },
  loadWorkflowFile: {
    title: 'Load Workflow from File…',
    icon: 'type-hierarchy-sub',
    views: { workflows: '1_files@1' },
    menus: {
      'explorer/context': ['handoffDesk@1', 'resourceFilename =~ /\\.workflow\\.json$/'],
      'editor/title': ['navigation@1', 'resourceFilename =~ /\\.workflow\\.json$/'],
    },
  },
  saveWorkflowFile: {
    title: 'Save to File…',
    row: { tag: ['workflow', 'draft'], group: '2_edit@2' },
    palette: false,
  },
  discardDraft: {
    title: 'Discard Draft',
    icon: 'discard',
    row: { tag: 'draft', inline: 1, group: '9_delete@1' },
    palette: false,
  },
  cancelRun: {
    title: 'Cancel Run',
    icon: 'debug-stop',
    row: { tag: 'run:cancel', inline: 1, group: '1_run@1' },
    palette: false,
  },
  retryRun: {
    title: 'Retry',
    icon: 'refresh',
    row: { tag: 'run:retry', inline: 1, group: '1_run@1' },
    palette: false,
  },
  newSchedule: {
    title: 'New Schedule…',
    icon: 'calendar',
    views: { workflows: 'navigation@2' },
    row: { tag: 'workflow:schedule', group: '1_run@2' },
  },
  editSchedule: { title: 'Edit…', row: { tag: 'schedule:edit', group: '2_edit@1' }, palette: false },
  pauseSchedule: {
    title: 'Pause',
    icon: 'debug-pause',
    row: { tag: 'schedule:pause', inline: 2, group: '1_run@2' },
    palette: false,
  },
  resumeSchedule: {
    title: 'Resume',
    icon: 'debug-continue',
    row: { tag: 'schedule:resume', inline: 2, group: '1_run@2' },
    palette: false,
  },
  runSchedule: {
    title: 'Run Now',
    icon: 'play',
    row: { tag: 'schedule:run', inline: 1, group: '1_run@1' },
    palette: false,
  },
  deleteSchedule: { title: 'Delete…', row: { tag: 'schedule:delete', group: '9_delete@1' }, palette: false },

  // The desk.
  search: { title: 'Search Desk…', icon: 'search', views: { handoffs: 'navigation@5' } },
  showDashboard: { title: 'Show Dashboard', icon: 'graph', views: { handoffs: 'navigation@6' } },
  setBudgets: { title: 'Set Token Budgets…', views: { handoffs: '8_settings@1' } },
  trust: { title: 'Trust Desk…' },
  exportDesk: { title: 'Export Desk…', views: { tasks: '7_transfer@1' } },
  import: { title: 'Import…', views: { tasks: '7_transfer@2' } },
  archive: { title: 'Archive Closed Tasks…', views: { tasks: '7_transfer@3' } },
  joinTeam: { title: 'Join Team Desk…', views: { handoffs: '8_team@1' } },
  leaveTeam: {
    title: 'Leave Team Desk',
    views: { handoffs: '8_team@2' },
    viewWhen: 'handoffDesk.hasTeam',
    palette: 'handoffDesk.hasTeam',
  },
  showWalkthrough: { title: 'Get Started', views: { handoffs: '9_help@0' } },
  openDemo: { title: 'Open the Demo' },
  showLog: { title: 'Show Log', views: { handoffs: '9_help@1' } },
};
