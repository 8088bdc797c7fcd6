export const SCHEDULE_HOST_NOTICE =
  'Schedules fire only while the desk is running: an editor window is open on it, or "handoff-desk serve".';
