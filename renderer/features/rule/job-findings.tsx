import { Wrench } from 'lucide-react';
import type { JobFinding, JobReport } from '../../../engine/browser.ts';
import { Badge, Banner, Button, toastError, useOneAtATime } from '../../ui/index.ts';
import { withoutDay } from '../events/days.ts';
import { openJobExample } from './example.ts';
import { FindingList, type FindingsProps } from './findings.tsx';
import { applyJobFix } from './fixes.tsx';

/** A longer button would leave the finding no room. */
const LONGEST_LABEL = 30;

export function JobFindings(props: FindingsProps<JobReport>) {
  const { report, isCurrent } = props;
  const { remarks } = report;
  return (
    <>
      {remarks.length > 0 && (
        <div className="findings" data-outdated={!isCurrent || undefined}>
          {remarks.map((remark) => (
            <Banner key={remark} tone="warning" title={remark} />
          ))}
        </div>
      )}
      <FindingList
        findings={report.findings}
        isCurrent={isCurrent}
        none={{ title: `No ${remarks.length > 0 ? 'other ' : ''}problems found.`, detail: report.tried }}
        render={(finding) => <JobFindingBanner {...props} finding={finding} />}
      />
    </>
  );
}

function JobFindingBanner({
  cell,
  report,
  finding,
  fitsText,
  day,
}: FindingsProps<JobReport> & { finding: JobFinding }) {
  const opening = useOneAtATime(toastError);
  const { kind, headline, detail, example } = finding;
  // One fix mends every finding.
  const fix = finding === report.findings[0] ? report.fix : undefined;

  const isLong = fix !== undefined && fix.label.length > LONGEST_LABEL;

  const open = () => example && fitsText && opening.run(() => openJobExample(cell, example.events));

  return (
    <Banner
      tone="warning"
      title={withoutDay(headline, day)}
      actions={
        fix && (
          <Button
            icon={Wrench}
            isDisabled={!fitsText}
            onPress={() => void applyJobFix(cell, fix).catch(toastError)}
          >
            {isLong ? 'Fix the job' : fix.label}
          </Button>
        )
      }
    >
      {withoutDay(detail, day)}
      {isLong && <div className="small">The fix: {fix.label}.</div>}
      <div className="finding-links row wrap small">
        {example && (
          <button type="button" aria-busy={opening.isPending} onClick={open}>
            Open the smallest example
          </button>
        )}
        <Badge>{kind}</Badge>
      </div>
    </Banner>
  );
}
