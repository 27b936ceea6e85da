import { HeadpondError } from '../core/errors.ts';
import { field, STRING, structOf } from '../core/types.ts';
import type { Relation } from '../duck/relation.ts';
import type { Snapshot } from '../table/format.ts';
import type { FeedState, SourceTable } from '../table/sidecar.ts';
import { textOf } from './syntax/place.ts';
import { TABLE_PARTS, type TablePart, tablePartOf } from './syntax/table-filter.ts';
import type { Expression, FunctionSource, Join, Query } from './syntax/tree.ts';
import { partsOf } from './syntax/walk.ts';
import { type Environment, type Readable, translateCondition } from './translate/index.ts';

/** What a read of a change feed, such as Debezium's, tells the statement that writes its events. */
export interface Feed {
  /** The tables that its events came from. */
  readonly tables: readonly SourceTable[];
  /** The parts of a table's name that its filter mentions. */
  readonly filteredBy: readonly TablePart[];
  /** The logs that it read, for the target to save with the events. */
  readonly logs: NonNullable<FeedState['logs']>;
  /** True when some events come from after a failover, or a restart of the log. */
  readonly hasRestarted?: boolean;
  /** True when some updates came from PostgreSQL without their old row, and so without unchanged TOAST values. */
  readonly omitsToast?: boolean;
  /** True when its events have no place in a log, so that `_position` is their order of arrival. */
  readonly isByArrival?: boolean;
  /** The columns that some updates lack because they did not change. Its rows then have the hidden column SENT. */
  readonly leftOut?: readonly string[];
  /** True when those updates have no old values but their key, as under MySQL's binlog_row_image=MINIMAL. */
  readonly isMinimal?: boolean;
}

/** The columns that an update has, in lower case. Null for other events. */
export const SENT = '_sent_columns';

/** What a rule tells the change feeds that it reads, and where they report back. */
export interface Feeding {
  /** The source's columns that make up the key. */
  readonly key: readonly string[];
  /** The source's column that leads the sequence. */
  readonly sequence?: string;
  target(): Promise<Snapshot | undefined>;
  readonly feeds: (Feed & { readonly rows: Relation })[];
  /** Whatever else the rule's query read: tables, views, files and topics. */
  readonly others: Readable[];
  /** The queries of the views among those, each with the text that its spans point into. */
  readonly views: { readonly name: string; readonly text: string; readonly query: Query }[];
  /** The columns that each NATURAL join, or join with USING, compares. */
  readonly joins: Map<Join, readonly string[]>;
}

/** A condition over a struct `_source`, and the parts of it that the condition mentions. */
export interface TableFilter {
  readonly sql: string;
  /** As Spark SQL. */
  readonly text: string;
  readonly parts: readonly TablePart[];
}

export const SOURCE_TABLE = structOf(TABLE_PARTS.map((part) => field(part, STRING)));

export async function tableFilterOf(
  tableFilter: FunctionSource['tableFilter'],
  statement: string,
  environment: Environment,
): Promise<TableFilter | undefined> {
  if (!tableFilter) return undefined;
  const conditions: string[] = [];
  for (const condition of tableFilter) {
    const qualifier = partsOf(condition, 'column')
      .find(({ parts }) => parts.length > 2)
      ?.parts.slice(0, -2);
    const scope = { schema: [field('_source', SOURCE_TABLE)], qualifier };
    try {
      conditions.push(`(${await translateCondition(condition, [scope], environment)})`);
    } catch (error) {
      // Plain data may have a `_source` of other types. The WHERE itself reports any real mistake.
      if (error instanceof HeadpondError) return undefined;
      throw error;
    }
  }
  const typed = tableFilter.map((condition) => `(${textOf(statement, condition)})`).join(' AND ');
  const text = typed.replace(/[\w`]+\.(?=`?_source`?\.)/gi, '');
  return { sql: conditions.join(' AND '), text, parts: tablePartsIn(tableFilter) };
}

export function tablePartsIn(expressions: readonly Expression[]): TablePart[] {
  return partsOf(expressions, 'column').flatMap((column) => tablePartOf(column) ?? []);
}
