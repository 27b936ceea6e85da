import { asHeadpondError, attempt, HeadpondError } from '../../core/errors.ts';
import { requireUniqueNames } from '../../core/schema.ts';
import { field, INT, LONG } from '../../core/types.ts';
import { materialized } from '../../duck/relation.ts';
import type { View } from '../../workspace/session.ts';
import { parseDataType } from '../../sql/syntax/parse.ts';
import { simulationViews } from '../simulate/view.ts';
import { sourceViews } from '../source/view.ts';
import { readEvents } from './events.ts';
import { BATCH, type CellContent, definesView, POSITION } from './notebook.ts';
import { typedRows } from './typed-rows.ts';

/** The temporary views that cells define, by lower-case name. A cell that is wrong fails when it is read. */
export function cellViews(cells: readonly CellContent[]): Map<string, View> {
  const views = new Map<string, View>();
  for (const cell of cells.filter(definesView)) {
    for (const [name, view] of Object.entries(viewsOf(cell))) {
      const key = name.toLowerCase();
      const clash = new HeadpondError('invalid', `Two cells are named ${name}.`, {
        hint: 'Rename one of them.',
      });
      views.set(key, views.has(key) ? () => Promise.reject(clash) : view);
    }
  }
  return views;
}

function viewsOf({ kind, name, text }: CellContent & { name: string }): Record<string, View> {
  if (kind === 'events') return { [name]: eventsView(text) };
  if (kind === 'source') return sourceViews(name, text);
  try {
    return simulationViews(name, text);
  } catch (error) {
    return { [name]: () => Promise.reject(asHeadpondError(error)) };
  }
}

export function eventsView(text: string): View {
  return async ({ job }) => {
    const { columns, batches, header } = readEvents(text);
    const own = columns.map(({ name, type }) => {
      const parsed = attempt(() => parseDataType(type));
      if (parsed) return field(name, parsed);
      throw new HeadpondError(
        'syntax',
        `The column ${name} has the type ${type}, which is not a Spark type.`,
        {
          hint: 'Use STRING, INT, BIGINT, DOUBLE, DECIMAL(10,2), BOOLEAN, DATE, TIMESTAMP or another Spark type.',
          span: header,
        },
      );
    });
    const schema = [...own, field(BATCH, INT), field(POSITION, LONG)];
    requireUniqueNames(schema, header);
    const rows = batches
      .flatMap((batch, i) => batch.map((row) => [...row, String(i + 1)]))
      .map((row, i) => [...row, String(i + 1)]);
    return materialized(job.duck, { ...typedRows(job, schema, rows), hidden: [BATCH, POSITION] });
  };
}
