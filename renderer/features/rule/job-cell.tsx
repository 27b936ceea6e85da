import { useMemo } from 'react';
import type { Cell } from '../../../engine/browser.ts';
import { Loading } from '../../ui/index.ts';
import { SqlEditor } from '../editor/index.ts';
import { sharedDay } from '../events/days.ts';
import { CellFrame, CellOutput, typingInto, useNotebook, useRun } from '../notebook/index.ts';
import { RuleActions } from './actions.tsx';
import { bodyIn, sourceCell } from './cells.ts';
import { Counts } from './counts.tsx';
import { JobFindings } from './job-findings.tsx';
import { useJobReport, useOutline } from './live.ts';
import { RuleMenu } from './menu.tsx';
import { useObstacle } from './obstacle.tsx';
import { Outcome } from './outcome.tsx';

/** A MERGE, an INSERT or a block, with all that APPLY CHANGES has but its form. */
export function JobCell({ cell }: { cell: Cell }) {
  const source = sourceCell(useNotebook().cells, cell);
  const job = useMemo(() => bodyIn(cell), [cell]);
  const day = useMemo(() => sharedDay([source?.text]), [source?.text]);
  const { table } = useOutline(cell);
  const { data, error, currentError, isCurrent, fitsText } = useJobReport(cell);
  const obstacle = useObstacle(cell, error);
  const run = useRun(cell.id);

  // A failure goes above the findings, which could push it out of sight.
  const hasFailed = run?.status === 'failed';
  const output = <CellOutput cell={cell} Result={source && Counts} />;
  return (
    <CellFrame
      cell={cell}
      title="Rule"
      runLabel="Apply"
      menu={job && <RuleMenu cell={cell} rule={job} />}
      actions={<RuleActions cell={cell} />}
    >
      <SqlEditor
        label="SQL"
        value={cell.text}
        error={(run?.text === cell.text ? run.error : undefined) ?? currentError}
        onChange={typingInto(cell)}
      />
      {hasFailed && output}
      {obstacle ??
        (data ? (
          <JobFindings cell={cell} report={data} isCurrent={isCurrent} fitsText={fitsText} day={day} />
        ) : (
          <Loading>Trying every short history of a key…</Loading>
        ))}
      {!hasFailed && output}
      {table && <Outcome cell={cell} source={source} name={table.join('.')} />}
    </CellFrame>
  );
}
