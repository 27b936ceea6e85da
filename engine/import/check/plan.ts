import { sourcesOf } from '../../sql/syntax/jobs.ts';
import { textOf } from '../../sql/syntax/place.ts';
import type { CreateView, QualifiedName, Statement } from '../../sql/syntax/tree.ts';
import { partsOf } from '../../sql/syntax/walk.ts';
import type { Step } from '../draft.ts';
import { asBlock, keyOf, parseOpen, tablesWritten } from '../parsing.ts';
import type { NamedSource } from '../../sql/syntax/jobs.ts';

/** A step, parsed. Its spans point into its own `sql`. */
export interface Part extends Step {
  readonly statement: Statement;
}

/** Something that a job reads, and that the check has to stand in for. */
export interface Input {
  readonly key: string;
  /** As the SQL names it. */
  readonly text: string;
  /** Its rows, if the script spells them out. */
  readonly definition?: Part & { readonly statement: CreateView };
}

/** Which of a script's statements are its job. */
export interface Plan {
  readonly parts: readonly Part[];
  /** With the temporary views that it reads first. */
  readonly job: readonly Part[];
  readonly targets: readonly QualifiedName[];
  readonly batch: Input;
  /** Rows of the script's own that earlier writes gave the same table. */
  readonly earlier: readonly Input[];
  /** The batch first. */
  readonly inputs: readonly Input[];
}

/** The name of a table function's call, without its alias. */
export function sourceText(sql: string, source: NamedSource): string {
  if (source.kind === 'table') return textOf(sql, source.name);
  const end = source.stream?.end ?? source.alias?.name.span.start ?? source.span.end;
  return sql
    .slice(source.span.start, end)
    .replace(/^STREAM\s*/i, '')
    .replace(/\)[^)]*$/, ')');
}

export const sourceKey = (sql: string, source: NamedSource) =>
  source.kind === 'table' ? keyOf(source.name) : sourceText(sql, source).toLowerCase();
const writtenBy = ({ statement }: Part) => tablesWritten([statement]);
const has = ({ statement }: Part, kind: 'merge' | 'if') => partsOf(statement, kind).length > 0;

/** `isSource` tells the views that stand for a job's events, and so are not looked into. */
export function planOf(steps: readonly Step[], isSource: (name: string) => boolean): Plan | undefined {
  const parts = steps.flatMap((step) =>
    parseOpen(step.sql).map((statement): Part => ({ ...step, statement })),
  );

  /** What a part reads, through any views, and those views. */
  const trace = (part: Part, found = { inputs: new Map<string, Input>(), views: new Set<Part>() }) => {
    for (const source of sourcesOf(asBlock([part.statement]))) {
      const key = sourceKey(part.sql, source);
      const view = parts
        .slice(0, parts.indexOf(part))
        .findLast(
          (other): other is Part & { statement: CreateView } =>
            other.statement.kind === 'create-view' && keyOf(other.statement.name) === key,
        );
      const isLiteral =
        view && view.statement.body.kind === 'query' && sourcesOf(asBlock([view.statement])).length === 0;
      if (!view || isLiteral || view.statement.body.kind === 'files' || isSource(key))
        found.inputs.set(key, {
          key,
          text: sourceText(part.sql, source),
          definition: isLiteral ? view : undefined,
        });
      else if (!found.views.has(view)) trace(view, found).views.add(view);
    }
    return found;
  };
  const inputsOf = (part: Part) =>
    [...trace(part).inputs.values()].filter(
      ({ key }) => !writtenBy(part).some((table) => keyOf(table) === key),
    );

  const writes = parts.filter((part) => writtenBy(part).length > 0 && inputsOf(part).length > 0);
  const main =
    writes.findLast(({ batch }) => batch) ?? writes.findLast((part) => has(part, 'merge')) ?? writes.at(-1);
  const batch = main && (inputsOf(main).find(({ text }) => text === main.batch) ?? inputsOf(main)[0]);
  if (!main || !batch) return undefined;

  const isSameTable = (part: Part) =>
    writtenBy(part).some((table) => writtenBy(main).some((own) => keyOf(own) === keyOf(table)));
  const others = writes.filter(isSameTable);
  // A job may write its upserts and its deletes apart. A first load from the same rows is no part of it.
  const isFirstLoad = (part: Part) =>
    part !== main &&
    part === others[0] &&
    !has(part, 'merge') &&
    !has(part, 'if') &&
    !/operation = upsert/.test(part.sql);
  const together = main.batch
    ? [main]
    : others.filter((part) => inputsOf(part)[0]?.key === batch.key && !isFirstLoad(part));
  const [first = main, last = main] = [together[0], together.at(-1)];
  // An UPDATE or DELETE right after them, such as one that clears soft deletes, belongs to the job too.
  const isChange = (part: Part) => /^(update|delete)$/.test(part.statement.kind) && isSameTable(part);
  const end = parts.findIndex((part, i) => i > parts.indexOf(last) && !isChange(part));
  const own = parts
    .slice(parts.indexOf(first), end < 0 ? undefined : end)
    .filter((part) => together.includes(part) || (!main.batch && isChange(part)));

  // An earlier write's rows are events only if it did the same to them, or loaded the table that is merged into.
  const shapeOf = (part: Part) =>
    part.sql.replaceAll(inputsOf(part)[0]?.text ?? '', '').replace(/_\d+\b|\s+/g, '');
  const traces = own.map((part) => trace(part));
  const views = new Set(traces.flatMap((found) => [...found.views]));
  const targets = [...new Map(own.flatMap(writtenBy).map((table) => [keyOf(table), table])).values()];
  const lookups = new Map(traces.flatMap((found) => [...found.inputs]).filter(([key]) => key !== batch.key));
  return {
    parts,
    job: parts.filter((part) => own.includes(part) || views.has(part)),
    targets,
    batch,
    earlier: others
      .slice(0, others.indexOf(first))
      .filter((part) => has(main, 'merge') || shapeOf(part) === shapeOf(main))
      .flatMap((part) => inputsOf(part).slice(0, 1))
      .filter(({ key, definition }) => definition && key !== batch.key),
    inputs: [batch, ...lookups.values()].filter(({ key }) => !targets.some((table) => keyOf(table) === key)),
  };
}
