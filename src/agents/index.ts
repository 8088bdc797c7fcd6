export {
  applyConnect,
  type ConnectOptions,
  applyDisconnect,
  type ConnectOutcome,
  planConnect,
  planDisconnect,
  formatChangePreview,
} from './connect.ts';
export { detectAgents, type InstalledAgent } from './detection.ts';
export { FIRST_PROMPT, formatLaunchPrompt, createResumeCommand, createLaunchCommand } from './launch.ts';
export { type Command, getCurrentMachine } from './machine.ts';
export type { Scope } from './product.ts';
export { type Agent, type AgentId, requireAgent, AGENTS } from './products/index.ts';
export type { ConnectTarget } from './setup.ts';
export { type AgentConnection, readAgentConnection, describeSwitches, watchConnections } from './state.ts';
