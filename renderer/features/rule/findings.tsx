import { CircleCheck, Wrench } from 'lucide-react';
import { useState } from 'react';
import type { Report, ReportedFinding } from '../../../engine/lab/check/report.ts';
import { formatEvents } from '../../../engine/lab/notebook/events.ts';
import { type Cell, freeName } from '../../../engine/lab/notebook/notebook.ts';
import { withClauses, withExpectedOrder } from '../../../engine/lab/rules/edit.ts';
import { select } from '../../app/index.ts';
import { api } from '../../host/index.ts';
import { Badge, Banner, Button, count, figure, toast, toastError } from '../../ui/index.ts';
import { withoutDay } from '../events/days.ts';
import { focusCell, insertCell, runCell, updateCell, useNotebook } from '../notebook/index.ts';
import { ruleIn } from './cells.ts';
import { useChosenKey } from './choose.ts';
import { withTarget } from './form-edits.ts';
import { useRuleInput } from './live.ts';
import { confirmRebuild } from './rebuild.tsx';

interface FindingsProps {
  readonly cell: Cell;
  readonly report: Report;
  readonly isCurrent: boolean;
  /** False while the report is of an earlier text, whose fixes would undo the edits since. */
  readonly fitsText: boolean;
  readonly day: string | undefined;
}

export function Findings(props: FindingsProps) {
  const { report, isCurrent } = props;
  const [showsAll, setShowsAll] = useState(false);
  // Where a tie is the cause, the tie says it better.
  const findings = report.findings.filter(
    ({ kind, fix }) =>
      kind !== 'order-dependent' ||
      !report.findings.some((other) => other.kind === 'tie' && other.fix.rule === fix.rule),
  );
  if (findings.length === 0) {
    return (
      <div
        className="rule-sound row small"
        role="status"
        data-tone="success"
        data-outdated={!isCurrent || undefined}
      >
        <CircleCheck className="toned" aria-hidden />
        <span>
          <strong className="toned">No problems in {count(report.events, 'event')}.</strong>{' '}
          <span className="muted">
            Reordered, re-batched or repeated, they give one table
            {report.knowsTruth ? ', which fits the true order.' : '.'}
          </span>
        </span>
      </div>
    );
  }
  return (
    <div className="findings" data-outdated={!isCurrent || undefined}>
      {(showsAll ? findings : findings.slice(0, 1)).map((finding, i) => (
        <FindingBanner key={`${finding.kind}${i}`} {...props} finding={finding} />
      ))}
      {findings.length > 1 && (
        <button
          type="button"
          className="findings-more small"
          aria-expanded={showsAll}
          onClick={() => setShowsAll(!showsAll)}
        >
          {showsAll
            ? 'Show only the worst'
            : `${count(findings.length - 1, 'other finding')}: ${findings
                .slice(1)
                .map(({ kind }) => kind)
                .join(', ')}`}
        </button>
      )}
    </div>
  );
}

function FindingBanner({ cell, finding, fitsText, day }: FindingsProps & { finding: ReportedFinding }) {
  const { cells } = useNotebook();
  const input = useRuleInput(cell);
  const { choose, explain } = useChosenKey(cell);
  const [turns, setTurns] = useState(0);
  const [isShrinking, setShrinking] = useState(false);
  const { kind, fix, cases } = finding;
  const index = turns % cases.length;
  const shown = cases[index];
  if (!shown) return null;
  const { key } = shown;

  async function applyFix() {
    if (fix.rebuilds && !(await confirmRebuild(cell))) return;
    updateCell(cell.id, { text: fix.rule });
    if (key) choose(key);
    if (fix.rebuilds) await runCell(cell.id, { rebuild: true });
    if (fix.statement) await runCell(insertCell({ kind: 'sql', text: fix.statement }, { after: cell.id }));
  }

  async function openExample() {
    const rule = ruleIn(cell);
    if (!input || !rule) return;
    setShrinking(true);
    const events = await api.lab.example({ ...input, kind, index }).finally(() => setShrinking(false));
    if (!events) return toast('That finding has gone.');
    const name = freeName(cells, 'smallest');
    const moved =
      ruleIn({ kind: 'sql', text: withClauses(rule, { from: `FROM ${name}`, using: events.using }) }) ?? rule;
    const eventsId = insertCell(
      { kind: 'events', name, text: formatEvents(events.table) },
      { after: cell.id },
    );
    const text = withTarget(moved, `${name}_table`);
    const cellId = insertCell(
      { kind: 'sql', text: events.expected ? withExpectedOrder(text, events.expected) : text },
      { after: eventsId },
    );
    select({ cellId });
    focusCell(eventsId);
  }

  return (
    <Banner
      tone="warning"
      title={withoutDay(shown.headline, day)}
      actions={
        <Button icon={Wrench} isDisabled={!fitsText} onPress={() => void applyFix().catch(toastError)}>
          {fix.label}
        </Button>
      }
    >
      {withoutDay(shown.detail, day)}
      <div className="finding-links row wrap small">
        {key && (
          <button type="button" onClick={() => explain(key)}>
            Why this row?
          </button>
        )}
        <button
          type="button"
          aria-busy={isShrinking}
          onClick={() => isShrinking || void openExample().catch(toastError)}
        >
          {isShrinking ? 'Shrinking…' : 'Open the smallest example'}
        </button>
        {finding.count > 1 && (
          <button type="button" onClick={() => setTurns(index + 1)}>
            Next case ({index + 1} of {figure(finding.count)})
          </button>
        )}
        <Badge>{kind}</Badge>
      </div>
    </Banner>
  );
}
