import { startPage } from '../shared/page.tsx';
import { NewRecordPage } from './compose.tsx';
import type { RecordAction, RecordModel } from './model.ts';
import { RecordPage } from './record.tsx';
import './record.css';

startPage<RecordModel, RecordAction>(({ model, intent, dispatch }) =>
  'record' in model ? (
    <RecordPage model={model} intent={intent} dispatch={dispatch} />
  ) : (
    <NewRecordPage model={model} dispatch={dispatch} />
  ),
);
