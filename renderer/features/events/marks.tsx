import { operationOf } from '../../../engine/lab/preview/operations.ts';
import type { Verdict } from '../../../engine/merge/rule.ts';
import { Badge, type Tone } from '../../ui/index.ts';
import './events.css';

const TONES: Readonly<Record<string, Tone>> = {
  insert: 'success',
  update: 'info',
  upsert: 'info',
  delete: 'danger',
  truncate: 'danger',
};

export function OperationBadge({ op }: { op: string }) {
  return <Badge tone={TONES[operationOf(op) ?? op]}>{op}</Badge>;
}

export const VERDICT_MEANINGS: Readonly<Record<Verdict, string>> = {
  inserted: 'It added a row.',
  updated: 'It changed the stored row.',
  deleted: 'It removed the stored row.',
  superseded: 'It lost to another event in its batch.',
  stale: 'It lost to the stored row, or to a tombstone.',
  ignored: 'It won, and changed no row.',
  rejected: 'It cannot be used, and would fail the statement.',
};

export function VerdictMark({ verdict }: { verdict: Verdict }) {
  return (
    <span className="verdict" data-verdict={verdict} title={VERDICT_MEANINGS[verdict]}>
      {verdict}
    </span>
  );
}
