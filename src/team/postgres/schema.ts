export const SCHEMA_VERSION = 1;

const DESK_COLUMN = 'desk text NOT NULL REFERENCES handoff_desk.desks ON DELETE CASCADE';

/** One implicit transaction. The lock is for servers that start at the same moment. */
export const POSTGRES_SCHEMA = `
  SELECT pg_advisory_xact_lock(hashtext('handoff_desk'));
  CREATE SCHEMA IF NOT EXISTS handoff_desk;
  CREATE TABLE IF NOT EXISTS handoff_desk.desks(
    name text PRIMARY KEY, created_at timestamptz NOT NULL DEFAULT now());
  -- The epoch is part of a key, so an append's key lock holds off a takeover and lets a renewal pass.
  CREATE TABLE IF NOT EXISTS handoff_desk.leases(
    ${DESK_COLUMN} PRIMARY KEY, epoch integer NOT NULL DEFAULT 0, holder text, address text,
    expires_at timestamptz NOT NULL DEFAULT now(), UNIQUE(desk, epoch));
  CREATE TABLE IF NOT EXISTS handoff_desk.journal(
    ${DESK_COLUMN}, seq bigint, epoch integer NOT NULL, transactions bytea NOT NULL, PRIMARY KEY(desk, seq));
  CREATE TABLE IF NOT EXISTS handoff_desk.checkpoints(
    ${DESK_COLUMN} PRIMARY KEY, epoch integer NOT NULL, seq bigint NOT NULL, bytes integer NOT NULL);
  CREATE TABLE IF NOT EXISTS handoff_desk.checkpoint_parts(
    ${DESK_COLUMN}, epoch integer, seq bigint, start integer, content bytea NOT NULL,
    PRIMARY KEY(desk, epoch, seq, start));
  CREATE TABLE IF NOT EXISTS handoff_desk.blobs(
    ${DESK_COLUMN}, hash text, content bytea NOT NULL, PRIMARY KEY(desk, hash));
  -- The journal is soon deleted, and a checkpoint is compressed already.
  ALTER TABLE handoff_desk.journal ALTER transactions SET STORAGE EXTERNAL;
  ALTER TABLE handoff_desk.checkpoint_parts ALTER content SET STORAGE EXTERNAL;
  CREATE TABLE IF NOT EXISTS handoff_desk.tokens(
    name text PRIMARY KEY, hash text NOT NULL UNIQUE, agent_hash text NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(), expires_at timestamptz NOT NULL, revoked_at timestamptz);
  CREATE TABLE IF NOT EXISTS handoff_desk.grants(
    token text REFERENCES handoff_desk.tokens ON DELETE CASCADE, ${DESK_COLUMN}, role text NOT NULL, lanes jsonb,
    PRIMARY KEY(token, desk));
  CREATE TABLE IF NOT EXISTS handoff_desk.format AS SELECT ${SCHEMA_VERSION} AS version`;

/** Returns a row only while desk `$1` is at epoch `$2`, and keeps it so until the statement has committed. */
export const FENCE_SQL =
  'SELECT desk, epoch FROM handoff_desk.leases WHERE desk=$1 AND epoch=$2 FOR KEY SHARE';
