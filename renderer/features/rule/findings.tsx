import { CircleCheck, Wrench } from 'lucide-react';
import { Fragment, type ReactNode, useState } from 'react';
import type { Cell, Report, ReportedFinding } from '../../../engine/browser.ts';
import { Badge, Banner, Button, count, figure, toastError, useOneAtATime } from '../../ui/index.ts';
import { withoutDay } from '../events/days.ts';
import { useChosenKey } from './choose.ts';
import { openExample } from './example.ts';
import { applyFix } from './fixes.tsx';

export interface FindingsProps<Of = Report> {
  readonly cell: Cell;
  readonly report: Of;
  readonly isCurrent: boolean;
  /** False while the report is of an earlier text, whose fixes would undo the edits since. */
  readonly fitsText: boolean;
  readonly day: string | undefined;
}

export function Findings(props: FindingsProps) {
  const { report, isCurrent } = props;
  // Where a tie is the cause, the tie says it better.
  const findings = report.findings.filter(
    ({ kind, fix }) =>
      kind !== 'order-dependent' ||
      !report.findings.some((other) => other.kind === 'tie' && other.fix.rule === fix.rule),
  );
  const sound = `Reordered, re-batched or repeated, they give one table${report.knowsTruth ? ', which fits the true order.' : '.'}`;
  return (
    <FindingList
      findings={findings}
      isCurrent={isCurrent}
      none={{ title: `No problems in ${count(report.events, 'event')}.`, detail: sound }}
      render={(finding) => <FindingBanner {...props} finding={finding} />}
    />
  );
}

interface FindingListProps<Finding> {
  readonly findings: readonly Finding[];
  readonly isCurrent: boolean;
  /** What to say when there are no findings. */
  readonly none: { readonly title: string; readonly detail: string };
  readonly render: (finding: Finding) => ReactNode;
}

/** The worst, and the others on request. */
export function FindingList<Finding extends { readonly kind: string }>(props: FindingListProps<Finding>) {
  const { findings, isCurrent, none, render } = props;
  const [showsAll, setShowsAll] = useState(false);
  const outdated = !isCurrent || undefined;
  if (findings.length === 0) {
    if (showsAll) setShowsAll(false);
    return (
      <div className="rule-sound row small" role="status" data-tone="success" data-outdated={outdated}>
        <CircleCheck className="toned" aria-hidden />
        <span>
          <strong className="toned">{none.title}</strong> <span className="muted">{none.detail}</span>
        </span>
      </div>
    );
  }
  const others = findings.slice(1).map(({ kind }) => kind);
  return (
    <div className="findings" data-outdated={outdated}>
      {(showsAll ? findings : findings.slice(0, 1)).map((finding, i) => (
        <Fragment key={`${finding.kind}${i}`}>{render(finding)}</Fragment>
      ))}
      {others.length > 0 && (
        <button
          type="button"
          className="findings-more small"
          aria-expanded={showsAll}
          onClick={() => setShowsAll(!showsAll)}
        >
          {showsAll
            ? 'Show only the worst'
            : `${count(others.length, 'other finding')}: ${others.join(', ')}`}
        </button>
      )}
    </div>
  );
}

function FindingBanner({ cell, finding, fitsText, day }: FindingsProps & { finding: ReportedFinding }) {
  const { choose, explain } = useChosenKey(cell);
  const [turns, setTurns] = useState(0);
  const shrinking = useOneAtATime(toastError);
  const { kind, fix, cases } = finding;
  const index = turns % cases.length;
  const shown = cases[index];
  if (!shown) return null;
  const { key } = shown;

  function mend() {
    if (key) choose(key);
    return applyFix(cell, finding);
  }

  return (
    <Banner
      tone="warning"
      title={withoutDay(shown.headline, day)}
      actions={
        <Button icon={Wrench} isDisabled={!fitsText} onPress={mend}>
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
          aria-busy={shrinking.isPending}
          onClick={() => fitsText && shrinking.run(() => openExample(cell, kind, index))}
        >
          {shrinking.isPending ? 'Shrinking…' : 'Open the smallest example'}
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
