import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Cell, SourcePreview } from '../../../engine/browser.ts';
import { Badge, Button, count, Loading, useLastKnown } from '../../ui/index.ts';
import { useJudge } from '../events/judged-events.tsx';
import { addCell, RULE_TEMPLATE } from '../notebook/actions.ts';
import { useChosenKey } from '../rule/choose.ts';
import { useRuleInput, useTableAgainstTruth } from '../rule/live.ts';
import { EventList } from './event-list.tsx';
import { lakeRows, sourceRows } from './marked-rows.ts';
import { RowTable } from './row-table.tsx';

interface PanesProps {
  readonly cell: Cell;
  readonly preview: SourcePreview;
  readonly isCurrent: boolean;
}

/** The source table, its events, and the table that the cell's rule would make of them. */
export function Panes({ cell, preview, isCurrent }: PanesProps) {
  const rule = useJudge(cell);
  const live = useTableAgainstTruth(rule);
  const last = useLastKnown(live.data);
  // Half a statement in this cell fails the rule too, and that is not worth saying twice.
  const failure = isCurrent ? live.error : undefined;
  const lake = rule && !failure ? last : undefined;
  const canPreview = useRuleInput(rule) !== undefined;
  const { explain } = useChosenKey(rule);
  const { table, rows, events, missed } = preview;

  const addRule = (
    <div className="source-note">
      <p className="muted">No rule reads these events yet.</p>
      <Button size="small" icon={Plus} onPress={() => addCell(RULE_TEMPLATE, { after: cell.id }, 'select')}>
        Add a rule
      </Button>
    </div>
  );
  const verdict = lake?.against?.kind === 'source' && (
    <Badge tone={lake.differing === 0 ? 'success' : 'danger'}>
      {lake.differing === 0 ? 'matches' : count(lake.differing, 'row differs', 'rows differ')}
    </Badge>
  );
  return (
    <div className="source-panes">
      <div>
        <Pane title="Source table" detail={count(rows.length, 'row')} isCurrent={isCurrent}>
          <RowTable
            label={`Rows of ${table.name} in the source`}
            {...sourceRows(preview, lake)}
            onExplain={explain}
          />
        </Pane>
        <Pane
          title="Events"
          detail={`${events.length} arrived${missed.length > 0 ? `, ${missed.length} missed` : ''}`}
          isCurrent={isCurrent}
        >
          <EventList preview={preview} rule={rule} />
        </Pane>
        <Pane title="Lake table" detail={verdict} isCurrent={!lake || live.isCurrent}>
          {lake && (
            <RowTable label="Rows of the lake table" {...lakeRows(preview, lake)} onExplain={explain} />
          )}
          {!rule && addRule}
          {rule && failure && <p className="source-note muted">No preview: {failure.message}</p>}
          {rule &&
            !failure &&
            !lake &&
            (canPreview ? <Loading /> : <p className="source-note muted">The rule has no preview yet.</p>)}
        </Pane>
      </div>
    </div>
  );
}

function Pane(props: { title: string; detail: ReactNode; isCurrent: boolean; children: ReactNode }) {
  return (
    <div className="source-pane" role="group" aria-label={props.title}>
      <div className="row">
        <strong className="grow">{props.title}</strong>
        <span className="muted small truncate">{props.detail}</span>
      </div>
      <div data-outdated={!props.isCurrent || undefined}>{props.children}</div>
    </div>
  );
}
