import { typeText } from '../../sql/metadata.ts';
import { quoteName, quoteString } from '../../sql/syntax/names.ts';
import {
  Args,
  asBoolean,
  asDict,
  asText,
  Builtin,
  each,
  type Methods,
  Namespace,
  PyObject,
  refuse,
  str,
  type Value,
} from '../python/values.ts';
import { pathName, propertyList } from '../sql-text.ts';
import { column, expression, ORIGIN } from './column.ts';
import { DataFrame, frameOf } from './dataframe.ts';
import { type Frame, qualified } from './frame.ts';
import { TableExists } from './results.ts';
import type { Script } from './script.ts';
import { asSchema, asType } from './types.ts';
import { relationOf } from './views.ts';

export class DeltaTable extends PyObject {
  readonly label = 'DeltaTable';
  override readonly hasEffects = true;
  readonly script: Script;
  /** As SQL names it. */
  readonly name: string;
  readonly alias: string | undefined;

  constructor(script: Script, name: string, alias?: string) {
    super();
    this.script = script;
    this.name = name;
    this.alias = alias;
  }

  get target(): string {
    return this.alias === undefined ? this.name : `${this.name} ${quoteName(this.alias)}`;
  }

  override attribute(name: string): Value {
    return this.method(TABLE, name);
  }
}

const conditionOf = (value: Value, word: string) =>
  value === null ? '' : ` ${word} ${expression(value).sql}`;

/** In these dicts, text is SQL on both sides. */
const assignmentsOf = (value: Value) =>
  [...asDict(value)].map(
    ([name, assigned]) =>
      [
        column(name).sql,
        typeof assigned === 'object' || typeof assigned === 'string'
          ? expression(assigned).sql
          : str(assigned),
      ] as const,
  );

const listed = (items: readonly string[]) =>
  items.join().length > 60 ? `\n  ${items.join(',\n  ')}` : ` ${items.join(', ')}`;
const setClause = (value: Value) => `SET${listed(assignmentsOf(value).map((pair) => pair.join(' = ')))}`;
const emitting = (sql: (table: DeltaTable, args: Args) => string) => (table: DeltaTable, args: Args) => (
  table.script.emit(sql(table, args).replace(ORIGIN, '')),
  null
);

const TABLE: Methods<DeltaTable> = {
  alias: ({ script, name }, args) => new DeltaTable(script, name, args.text(0, 'aliasName')),
  toDF({ script, name, alias }) {
    const rows = relationOf(script, name);
    return new DataFrame(alias === undefined ? rows : rows.nested(alias));
  },
  merge: (table, args) => {
    const source = frameOf(args.get(0, 'source'));
    return new MergeBuilder({ table, source, on: expression(args.get(1, 'condition')).sql, clauses: [] });
  },
  delete: emitting(
    ({ target }, args) => `DELETE FROM ${target}${conditionOf(args.get(0, 'condition'), 'WHERE')}`,
  ),
  update: emitting(
    ({ target }, args) =>
      `UPDATE ${target} ${setClause(args.get(1, 'set'))}${conditionOf(args.get(0, 'condition'), 'WHERE')}`,
  ),
  restoreToVersion: emitting(
    ({ name }, args) => `RESTORE TABLE ${name} TO VERSION AS OF ${str(args.get(0, 'version'))}`,
  ),
  restoreToTimestamp: emitting(
    ({ name }, args) => `RESTORE TABLE ${name} TO TIMESTAMP AS OF ${quoteString(args.text(0, 'timestamp'))}`,
  ),
  // These only report on a table or rearrange its files.
  ...each('history detail optimize vacuum generate', () => new Namespace('a report on a table')),
};

interface Merge {
  readonly table: DeltaTable;
  readonly source: Frame;
  readonly on: string;
  readonly clauses: readonly string[];
  readonly evolves?: boolean;
}

class MergeBuilder extends PyObject {
  readonly label = 'DeltaMergeBuilder';
  override readonly hasEffects = true;
  readonly merge: Merge;

  constructor(merge: Merge) {
    super();
    this.merge = merge;
  }

  override attribute(name: string): Value {
    return this.method(MERGE, name);
  }
}

const WHENS = ['MATCHED', 'NOT MATCHED', 'NOT MATCHED BY SOURCE'] as const;

const clause =
  (when: (typeof WHENS)[number], action: (args: Args) => string) =>
  ({ merge }: MergeBuilder, args: Args) => {
    const added = `WHEN ${when}${conditionOf(args.get(0, 'condition'), 'AND')} THEN ${action(args)}`;
    return new MergeBuilder({ ...merge, clauses: [...merge.clauses, added] });
  };

const updating = (args: Args) => `UPDATE ${setClause(args.get(1, 'set'))}`;

const MERGE: Methods<MergeBuilder> = {
  whenMatchedUpdate: clause('MATCHED', updating),
  whenMatchedUpdateAll: clause('MATCHED', () => 'UPDATE SET *'),
  whenMatchedDelete: clause('MATCHED', () => 'DELETE'),
  whenNotMatchedInsertAll: clause('NOT MATCHED', () => 'INSERT *'),
  whenNotMatchedInsert: clause('NOT MATCHED', (args) => {
    const pairs = assignmentsOf(args.get(1, 'values'));
    return `INSERT (${pairs.map(([name]) => name).join(', ')})\n  VALUES (${pairs.map(([, value]) => value).join(', ')})`;
  }),
  whenNotMatchedBySourceUpdate: clause('NOT MATCHED BY SOURCE', updating),
  whenNotMatchedBySourceDelete: clause('NOT MATCHED BY SOURCE', () => 'DELETE'),
  withSchemaEvolution: ({ merge }) => new MergeBuilder({ ...merge, evolves: true }),
  execute({ merge: { table, source, on, clauses, evolves } }) {
    const { script } = table;
    const alias = source.facts.alias ?? 'source';
    // The builder takes its clauses in any order, and SQL by kind.
    const rank = (text: string) => WHENS.findLastIndex((when) => text.startsWith(`WHEN ${when}`));
    const rest = [`ON ${on}`, ...clauses.toSorted((a, b) => rank(a) - rank(b))].join('\n');
    const ofTarget = (mark: string, id: string) =>
      source.lineage.has(Number(id))
        ? mark
        : `${quoteName(table.alias ?? refuse('A column of a DeltaTable that has no alias'))}.`;
    const resolved = qualified(rest.replace(ORIGIN, ofTarget), [{ frame: source, alias }]);
    script.emit(
      `MERGE ${evolves ? 'WITH SCHEMA EVOLUTION ' : ''}INTO ${table.target}\nUSING ${source.source()} ${quoteName(alias)}\n${resolved}`,
      { pins: source.facts.pins },
    );
    if (evolves) script.tables.set(script.key(table.name), {});
    return null;
  },
};

/** `DeltaTable.create` and its kind. */
function tableBuilder(script: Script, verb: string): Value {
  const [columns, properties] = [[] as string[], new Map<string, string>()];
  const names: { name: string }[] = [];
  let [name, path, partitions] = ['', '', ''];
  const addColumn = (args: Args) => {
    const generated = args
      .only('colName', 'dataType', 'nullable', 'generatedAlwaysAs', 'comment')
      .get(3, 'generatedAlwaysAs');
    const rules = `${asBoolean(args.get(2, 'nullable') ?? true) ? '' : ' NOT NULL'}${generated === null ? '' : ` GENERATED ALWAYS AS (${asText(generated)})`}`;
    names.push({ name: args.text(0, 'colName') });
    columns.push(
      `${quoteName(args.text(0, 'colName'))} ${typeText(asType(args.get(1, 'dataType')))}${rules}`,
    );
  };
  const steps: Record<string, (args: Args) => unknown> = {
    tableName: (args) => (name = args.text(0)),
    location: (args) => (path = args.text(0)),
    comment: () => undefined,
    property: (args) => properties.set(args.text(0), args.text(1)),
    partitionedBy: ({ flat }) =>
      (partitions = ` PARTITIONED BY (${flat.map(asText).map(quoteName).join(', ')})`),
    addColumn,
    addColumns: (args) =>
      asSchema(args.get(0)).forEach((field) => addColumn(new Args([field.name, typeText(field.type)]))),
  };
  const execute = () => {
    const table = name || pathName('delta', path);
    const location = name && path ? ` LOCATION ${quoteString(path)}` : '';
    script.emit(
      `${script.isFirstLoad ? 'CREATE TABLE IF NOT EXISTS' : verb} ${table} (${columns.join(', ')})\nUSING delta${partitions}${location}${propertyList(properties)}`,
    );
    script.tables.set(script.key(table), { columns: names });
    return new DeltaTable(script, table);
  };
  return new (class extends PyObject {
    readonly label = 'DeltaTableBuilder';
    override readonly hasEffects = true;
    override readonly isMutable = true;
    override attribute(step: string): Value {
      const methods = Object.entries(steps).map(
        ([key, run]) => [key, (self: this, args: Args) => (run(args), self)] as const,
      );
      return this.method({ ...Object.fromEntries(methods), execute }, step);
    }
  })();
}

export function tableExists(script: Script, name: string): Value {
  return script.tables.has(script.key(name)) || new TableExists(script);
}

/** A member of the class `DeltaTable`. */
export function deltaTableMember(script: Script, name: string): Value | undefined {
  const path = (args: Args) =>
    pathName('delta', args.text(1, name === 'forPath' ? 'path' : 'identifier').replace(/(?<=.)\/+$/, ''));
  const open = (table: string) => {
    if (!script.tables.has(script.key(table))) script.tablesAssumed++;
    script.reserve(table);
    return new DeltaTable(script, table);
  };
  const member = new Map<string, (args: Args) => Value>([
    ['forPath', (args) => open(path(args))],
    ['forName', (args) => open(args.text(1, 'tableOrViewName'))],
    ['isDeltaTable', (args) => tableExists(script, path(args))],
    ['create', () => tableBuilder(script, 'CREATE TABLE')],
    ['createIfNotExists', () => tableBuilder(script, 'CREATE TABLE IF NOT EXISTS')],
    ['createOrReplace', () => tableBuilder(script, 'CREATE OR REPLACE TABLE')],
  ]).get(name);
  return member && new Builtin(`DeltaTable.${name}`, member, true);
}
