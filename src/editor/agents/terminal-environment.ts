import { listInheritedMarkers } from '../../agents/shell.ts';
import type { Feature } from '../shell/feature.ts';

/** An editor that an agent started would pass its markers on, and refuse the person in their own terminals. */
export const registerTerminalEnvironment: Feature = ({
  context: { environmentVariableCollection: variables },
}) => {
  variables.persistent = false;
  for (const name of listInheritedMarkers(process.env)) variables.replace(name, '');
};
