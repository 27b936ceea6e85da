import { useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import {
  asHeadpondError,
  type Cell,
  type CellContent,
  givesEvents,
  isRuleCell,
} from '../../../engine/browser.ts';
import { api } from '../../host/index.ts';
import { createStore, useSettled, useStore } from '../../ui/index.ts';
import { notebookInput, useNotebook, useNotebookInput } from '../notebook/index.ts';
import { bodyIn, keyNames, ruleIn, sourceCell, targetParts } from './cells.ts';

/* Previews that follow a rule and its events as they are edited. None of them writes. */

type RuleInput = Parameters<typeof api.lab.check>[0];

/** A larger source is previewed only on request. So is one that names a server, which a notebook's author chose. */
const MOST_UNASKED = 250_000;
const REMOTE = /\bread_(kafka|postgres)\b|s3[an]?:\/\//i;

const ERROR_MILLIS = 500;

const requested = createStore<ReadonlySet<string>>(new Set());

function mayDefineView({ kind, text }: CellContent): boolean {
  return kind === 'sql' ? /\bVIEW\b/i.test(text) : givesEvents({ kind });
}

/** The cells that a rule may read. A cell of events counts only if the rule, or some view, has its name. */
function viewsFor(rule: string, cells: readonly CellContent[]): CellContent[] {
  const views = cells.filter(mayDefineView);
  const sql = [rule, ...views.flatMap(({ kind, text }) => (kind === 'sql' ? text : []))]
    .join(' ')
    .toLowerCase();
  return views.filter(({ kind, name = '' }) => kind === 'sql' || sql.includes(name.toLowerCase()));
}

export function requestPreview({ id }: Cell): void {
  requested.set(new Set([...requested.get(), id]));
}

export function useAwaitsRequest(rule: Cell | undefined): boolean {
  const { cells } = useNotebook();
  const isRequested = useStore(requested, (ids) => ids.has(rule?.id ?? ''));
  return (
    !isRequested &&
    cells.some(
      (cell) =>
        (cell.id === rule?.id || mayDefineView(cell)) && cell.kind === 'sql' && REMOTE.test(cell.text),
    )
  );
}

/** What the API needs to know of a rule cell. Undefined while it cannot, or may not, be previewed. */
export function useRuleInput(rule: Cell | undefined): RuleInput | undefined {
  const notebook = useNotebookInput();
  const isRequested = useStore(requested, (ids) => rule !== undefined && ids.has(rule.id));
  const awaits = useAwaitsRequest(rule);
  if (!rule || awaits || !bodyIn(rule)) return undefined;
  return { notebook, rule: rule.text, most: isRequested ? undefined : MOST_UNASKED };
}

interface LiveOptions<Extra> {
  readonly extra?: Extra;
  /** How long to let typing pause. Quick previews of a cell's own events need no wait. */
  readonly wait?: number;
  /** Set where the answer does not depend on any table's rows. */
  readonly outlastsWrites?: boolean;
}

/** The last answer stays on show until the next is in, and `isCurrent` says which it is. */
export function useLive<Extra extends object, Output>(
  name: string,
  method: (input: RuleInput & Extra, options: { signal: AbortSignal }) => Promise<Output>,
  rule: Cell | undefined,
  { extra, wait = 0, outlastsWrites }: LiveOptions<Extra> = {},
) {
  const { cells } = useNotebook();
  const input = useRuleInput(rule);
  // Typing in another cell must not check a large source all over again.
  const views = input && viewsFor(input.rule, input.notebook.cells);
  const wanted =
    input && JSON.stringify({ ...input, ...extra, notebook: { ...input.notebook, cells: views } });
  const source = rule && sourceCell(cells, rule);
  // Events change a value at a time, but a source database's statements change at every letter.
  const asked = useSettled(wanted, Math.max(wait, source?.kind === 'source' ? 150 : source ? 0 : 400));
  const query = useQuery({
    queryKey: [outlastsWrites ? 'events' : 'tables', 'lab', name, asked],
    queryFn: async ({ signal }) => {
      const question = JSON.parse(asked ?? '') as RuleInput & Extra;
      return {
        rule: question.rule,
        value: await method({ ...question, notebook: notebookInput() }, { signal }),
      };
    },
    enabled: asked !== undefined,
    gcTime: 5000,
  });
  const { data: answer, error } = query;
  const [last, setLast] = useState<{ rule?: string; value?: Output; error?: Error }>({});
  useEffect(() => {
    // Half a column's name is an error too, and should not make the page jump at every letter.
    const timer =
      (error ?? answer) &&
      setTimeout(() => setLast(error ? { error } : { ...answer }), error ? ERROR_MILLIS : 0);
    return () => clearTimeout(timer);
  }, [answer, error]);
  const shown: typeof last = query.isSuccess ? query.data : last;
  return {
    data: shown.value,
    error: shown.error,
    isCurrent: asked === wanted && query.isSuccess,
    /** Whether `data` is about the rule as it is now written, though its events may have changed since. */
    fitsText: shown.rule === rule?.text,
    /** An error whose span points into the text as it is now. */
    currentError: asked === wanted && error && error === shown.error ? asHeadpondError(error) : undefined,
  };
}

export function useVerdicts(rule: Cell | undefined) {
  return useLive('verdicts', api.lab.verdicts, rule);
}

export function useTableAgainstTruth(rule: Cell | undefined) {
  return useLive('table', api.lab.table, rule, { extra: { baseline: 'truth' as const }, wait: 100 });
}

export function useReport(rule: Cell | undefined) {
  return useLive('check', api.lab.check, rule && isRuleCell(rule) ? rule : undefined, { wait: 200 });
}

/** A job's search takes seconds, so it waits for a longer pause. Over a cell's events, no write but a redefinition repeats it. */
export function useJobReport(job: Cell) {
  const outlastsWrites = sourceCell(useNotebook().cells, job) !== undefined;
  const outline = useLive('outline', api.lab.jobOutline, job);
  const extra = { definitions: outline.data?.definitions };
  const report = useLive('check-job', api.lab.checkJob, outline.data && job, {
    extra,
    wait: 700,
    outlastsWrites,
  });
  return outline.error ? { ...report, error: outline.error, currentError: outline.currentError } : report;
}

/** The key's columns, and the parts of the table's name. APPLY CHANGES states them, and the engine works out a job's. */
export function useOutline(rule: Cell | undefined): { key: readonly string[]; table?: readonly string[] } {
  const job = rule && !isRuleCell(rule) ? rule : undefined;
  const { data } = useLive('outline', api.lab.jobOutline, job);
  const parsed = rule && ruleIn(rule);
  return (job && data) ?? { key: parsed ? keyNames(parsed) : [], table: rule && targetParts(rule) };
}
