import { DeskError } from '../../protocol/errors.ts';
import { TEAM_ROLES } from '../../protocol/team.ts';
import type { Member, TeamRole } from '../../protocol/team.ts';
import type { Operation } from './operation.ts';

/** The least role that may call an operation on a team desk. */
export function getRequiredRole({ access, effect, teamRole }: Operation): TeamRole {
  if (teamRole) return teamRole;
  if (access === 'agent') return 'agent';
  if (effect === 'read') return 'reader';
  return access === 'person' ? 'reviewer' : 'agent';
}

export function requireRole(member: Member, requiredRole: TeamRole, action: string): void {
  if (TEAM_ROLES.indexOf(member.role) >= TEAM_ROLES.indexOf(requiredRole)) return;
  throw new DeskError(
    'forbidden',
    `${action} needs the ${requiredRole} role, and this token has the ${member.role} role. Ask a teammate who has it.`,
  );
}

export function requireLaneAccess({ lanes }: Member, lane: string): void {
  if (!lanes || lanes.includes(lane)) return;
  throw new DeskError(
    'forbidden',
    `This token cannot act as ${lane}. Call again with one of its lanes: ${lanes.join(', ')}.`,
  );
}
