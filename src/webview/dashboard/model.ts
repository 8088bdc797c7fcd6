import type { InputOf, OutputOf } from '../../core/api.ts';
import type { Period } from '../../protocol/metrics.ts';

export type Metrics = OutputOf<'metrics'>;
export type Figures = Metrics['totals'];
export type Bucket = Metrics['buckets'][number];
export type ItemQuery = InputOf<'metrics_items'>;

export interface DashboardModel {
  name: string;
  metrics: Metrics;
}

export type DashboardAction =
  | { type: 'period'; period: Period }
  | { type: 'list'; title: string; query: ItemQuery }
  | { type: 'open'; id: string };

/** Lists what is behind a figure. By default that is within the whole period. */
export type ListItems = (title: string, query: Pick<ItemQuery, 'selection'> & Partial<ItemQuery>) => void;
