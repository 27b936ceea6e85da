import { ListChecks } from 'lucide-react';
import { useMemo, useState } from 'react';
import { attempt, type Cell, isRuleCell, parseEvents } from '../../../engine/browser.ts';
import { Banner, Button, Loading, useLastKnown } from '../../ui/index.ts';
import { SqlEditor } from '../editor/index.ts';
import { unknownOperation } from '../events/bad-values.ts';
import { sharedDay } from '../events/days.ts';
import { CellFrame, CellOutput, typingInto, useNotebook, useRun } from '../notebook/index.ts';
import { RuleActions } from './actions.tsx';
import { ruleIn, sourceCell } from './cells.ts';
import { Counts } from './counts.tsx';
import { Findings } from './findings.tsx';
import { RuleForm } from './form.tsx';
import { JobCell } from './job-cell.tsx';
import { useReport } from './live.ts';
import { RuleMenu } from './menu.tsx';
import { useObstacle } from './obstacle.tsx';
import { Outcome } from './outcome.tsx';
import { RebuildButton } from './rebuild.tsx';
import './rule.css';

export function RuleCell({ cell }: { cell: Cell }) {
  return isRuleCell(cell) ? <ApplyChangesCell cell={cell} /> : <JobCell cell={cell} />;
}

function ApplyChangesCell({ cell }: { cell: Cell }) {
  const { cells } = useNotebook();
  const [showsForm, setShowsForm] = useState(false);
  const rule = useMemo(() => ruleIn(cell), [cell]);
  // While the text is half typed, the form and the table show it as it last stood.
  const lastRule = useLastKnown(rule);
  const source = sourceCell(cells, cell);
  const name = lastRule?.apply.target.parts.join('.');

  const isSnapshot = lastRule?.apply.from.snapshot;
  const report = useReport(isSnapshot ? undefined : cell);
  const run = useRun(cell.id);
  // A table that refuses a new sequence is no fault in the rule, so it is neither red nor underlined.
  const refusal = run?.status === 'failed' && run.error?.code === 'sequence-changed' ? run.error : undefined;
  const fault = (run?.text === cell.text && !refusal ? run.error : undefined) ?? report.currentError;

  // A failure goes above the findings, which could push it out of sight.
  const hasFailed = run?.status === 'failed' && !refusal;
  const output = <CellOutput cell={cell} Result={lastRule && Counts} />;
  const actions = (
    <>
      <Button
        icon={ListChecks}
        aria-expanded={showsForm}
        isDisabled={!lastRule}
        onPress={() => setShowsForm(!showsForm)}
      >
        {showsForm ? 'Hide the form' : 'Edit as a form'}
      </Button>
      <RuleActions cell={cell} canCompare={!isSnapshot} />
    </>
  );
  return (
    <CellFrame
      cell={cell}
      title="Rule"
      runLabel="Apply"
      menu={rule && <RuleMenu cell={cell} rule={{ text: rule.text, body: rule.apply }} />}
      actions={actions}
    >
      {showsForm && lastRule && (
        <div inert={!rule} data-outdated={!rule || undefined}>
          <RuleForm cell={cell} rule={lastRule} />
        </div>
      )}
      <SqlEditor label="SQL" value={cell.text} error={fault} onChange={typingInto(cell)} />
      {hasFailed && output}
      {!isSnapshot && <Checked cell={cell} source={source} report={report} />}
      {refusal
        ? run?.text === cell.text && (
            <Banner title="One more step." actions={<RebuildButton cell={cell} />}>
              {refusal.message} Nothing was written. To use this rule, build the table again from its events.
            </Banner>
          )
        : !hasFailed && output}
      {name !== undefined && !isSnapshot && <Outcome cell={cell} source={source} name={name} />}
    </CellFrame>
  );
}

/** What the checker makes of the rule, or why it cannot say. */
function Checked({
  cell,
  source,
  report,
}: {
  cell: Cell;
  source: Cell | undefined;
  report: ReturnType<typeof useReport>;
}) {
  const { data, error, isCurrent, fitsText } = report;
  const day = useMemo(() => sharedDay([source?.text]), [source?.text]);
  const slip = useMemo(
    () => source?.kind === 'events' && attempt(() => unknownOperation(parseEvents(source.text), cell.text)),
    [source, cell.text],
  );
  const obstacle = useObstacle(cell, error);

  if (obstacle) return obstacle;
  if (slip && data?.findings.length === 0) {
    return (
      <Banner tone="warning" title={`Event ${slip.id} has an operation that this rule does not know.`}>
        {slip.reason}, so it is stored like an update.
      </Banner>
    );
  }
  return data ? (
    <Findings cell={cell} report={data} isCurrent={isCurrent} fitsText={fitsText} day={day} />
  ) : (
    <Loading>Checking the rule…</Loading>
  );
}
