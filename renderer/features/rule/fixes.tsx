import {
  type Cell,
  isRuleCell,
  type JobFix,
  type ReportedFinding,
  requireBody,
} from '../../../engine/browser.ts';
import { api } from '../../host/index.ts';
import { confirm, toast } from '../../ui/index.ts';
import { SqlText } from '../editor/index.ts';
import { cellsNow } from '../notebook/cells.ts';
import { beginEdit, focusCell, insertCell, notebookInput, runCell } from '../notebook/index.ts';
import { targetParts } from './cells.ts';
import { originalOf } from './example.ts';
import { confirmRebuild } from './rebuild.tsx';

/** The fix of a smallest example also mends the rule that it came from. */
export async function applyFix(cell: Cell, { kind, fix }: ReportedFinding): Promise<void> {
  const original = originalOf(cellsNow(), cell);
  if (!(await mend(cell, fix)) || !original) return;
  // What suits the example's few events may not suit them all, so the original gets its own fix.
  const { findings } = await api.lab.check({ notebook: notebookInput(), rule: original.text });
  await mendOriginal(original, findings.find((finding) => finding.kind === kind)?.fix, mend);
}

export async function applyJobFix(cell: Cell, fix: JobFix): Promise<void> {
  const original = originalOf(cellsNow(), cell);
  if (!(await mendJob(cell, fix, { asks: !original })) || !original || isRuleCell(original)) return;
  const { fix: own } = await api.lab.checkJob({ notebook: notebookInput(), rule: original.text });
  await mendOriginal(original, own, mendJob);
}

async function mendOriginal<Fix extends { readonly label: string }>(
  original: Cell,
  fix: Fix | undefined,
  apply: (cell: Cell, fix: Fix) => Promise<boolean>,
): Promise<void> {
  const isUnedited = cellsNow().some(({ id, text }) => id === original.id && text === original.text);
  if (fix && isUnedited && (await apply(original, fix)))
    toast('The original rule is mended too.', { tone: 'success', detail: fix.label });
}

/** The statements that the fix needs go in a cell above the job, and run first. False if they did not. */
async function mendJob(cell: Cell, { cell: text, job }: JobFix, { asks = true } = {}): Promise<boolean> {
  const edit = beginEdit(cell);
  if (text) {
    const question = {
      title: `Change ${targetParts(cell)?.join('.') ?? 'the table'} too?`,
      body: (
        <>
          <p>The fix needs this to run first.</p>
          <div className="frame">
            <SqlText>{text}</SqlText>
          </div>
        </>
      ),
      action: 'Run it and fix the job',
      isSafe: true,
    };
    if (asks && !(await confirm(question))) return false;
    const run = await runCell(insertCell({ kind: 'sql', text }, { before: cell.id }));
    if (run?.status !== 'done') return false;
  }
  edit(cell.text.slice(0, requireBody(cell.text).body.span.start) + job);
  focusCell(cell.id);
  return true;
}

/** False if the user would not have the table rebuilt. */
async function mend(cell: Cell, { rule, rebuilds, statement }: ReportedFinding['fix']): Promise<boolean> {
  const edit = beginEdit(cell);
  if (rebuilds && !(await confirmRebuild(cell))) return false;
  edit(rule);
  if (rebuilds) await runCell(cell.id, { rebuild: true });
  if (statement) await runCell(insertCell({ kind: 'sql', text: statement }, { after: cell.id }));
  return true;
}
