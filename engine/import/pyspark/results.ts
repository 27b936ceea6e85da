import { BOOLEAN } from '../../core/types.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import {
  asInteger,
  Builtin,
  type Fork,
  mismatch,
  own,
  PyObject,
  refuse,
  type Value,
} from '../python/values.ts';
import { bracketed, statementList } from '../sql-text.ts';
import type { Frame } from './frame.ts';
import { Constant, literal } from './literals.ts';
import { isDefinition, type Script } from './script.ts';
import { requireColumns } from './transformations.ts';

type Kind = 'condition' | 'count' | 'value';

/** A value that the job fetches from Spark, such as a count or a watermark. In SQL it is a subquery. */
export class Fetched extends Constant {
  private readonly script: Script;
  private readonly kind: Kind;
  private readonly opposite: Fetched | undefined;

  constructor(script: Script, sql: string, kind: Kind) {
    super('a fetched value', sql, kind === 'condition' ? BOOLEAN : undefined, sql);
    this.script = script;
    this.kind = kind;
  }

  static from(frame: Frame, query: (rows: string) => string, kind: Kind): Fetched {
    const { script } = frame;
    return new Fetched(script, script.result(query(frame.source()), frame.pinned()), kind);
  }

  /** Python's truth of a value that may be None. A watermark is never 0 or empty text. */
  private get condition(): string {
    return { condition: this.sql, count: `${this.sql} > 0`, value: `${this.sql} IS NOT NULL` }[this.kind];
  }

  private get negated(): string {
    return this.opposite?.condition ?? `NOT (${this.condition})`;
  }

  private derived(sql: string, kind: Kind): Fetched {
    return new Fetched(this.script, this.script.result(sql, new Map()), kind);
  }

  override operate(operator: string, other?: Value, isRight = false): Value {
    if (operator === 'not') return Object.assign(this.derived(this.negated, 'condition'), { opposite: this });
    if (other === undefined || (other instanceof PyObject && !(other instanceof Constant)))
      return super.operate(operator, other, isRight);
    if (other === null)
      return this.derived(`${this.sql} IS ${['is', '=='].includes(operator) ? '' : 'NOT '}NULL`, 'condition');
    const sign =
      own({ '==': '<=>', is: '<=>', '!=': 'IS DISTINCT FROM' }, operator) ??
      (/^([<>]=?|[-+*])$/.test(operator) ? operator : refuse(`${operator} on ${this.label}`));
    const sql = (isRight ? [literal(other), this.sql] : [this.sql, literal(other)]).join(` ${sign} `);
    return /^[-+*]$/.test(sign) ? this.derived(`(${sql})`, this.kind) : this.derived(sql, 'condition');
  }

  override truth(): Fork {
    const { script } = this;
    return {
      run: (yes, no) => {
        const start = script.statement();
        const [condition, negated] = [this.condition, this.negated].map((sql) => script.expand(sql));
        // A table that is made under the condition is made before it, empty, since a job may not define tables.
        const [first = [], second = []] = [yes, no]
          .map((branch) => script.capture(branch))
          .map((steps) => {
            script.steps.push(...steps.filter(isDefinition));
            return steps.filter((step) => !isDefinition(step));
          });
        if (first.length + second.length === 0) return;
        const clause = (steps: typeof first) => statementList(steps.map(({ sql }) => sql));
        const branches =
          first.length === 0
            ? `${negated} THEN\n${clause(second)}`
            : `${condition} THEN\n${clause(first)}${second.length > 0 ? `ELSE\n${clause(second)}` : ''}`;
        const lastLine = Math.max(...[...first, ...second].map((step) => step.lastLine));
        script.steps.push({ sql: `IF ${branches}END IF`, line: start?.line ?? lastLine, lastLine });
      },
      choose: (yes, no) => {
        if (yes instanceof Chooser) return yes.orElse(this.condition, no);
        const kind = [yes, no].every(
          (value) => typeof value === 'boolean' || (value instanceof Fetched && value.kind !== 'value'),
        )
          ? 'condition'
          : 'value';
        const [a, b] = [yes, no].map((value) =>
          kind === 'condition' && value instanceof Fetched ? value.condition : literal(value),
        );
        return this.derived(`CASE WHEN ${this.condition} THEN ${a} ELSE ${b} END`, kind);
      },
    };
  }
}

/** A value of which SQL can pick one of two by a condition. */
export abstract class Chooser extends PyObject {
  abstract orElse(condition: string, other: Value): Value;
}

/** What `collect`, `head(n)` and `take` give. Only its first row, and whether it has any, are followed. */
export class FetchedRows extends PyObject {
  readonly label = 'collected rows';
  private readonly frame: Frame;

  constructor(frame: Frame) {
    super();
    this.frame = frame;
  }

  override item(key: Value): Value {
    return key === 0n ? firstRow(this.frame) : super.item(key);
  }

  override length(): Value {
    return count(this.frame);
  }

  override truth(): Fork {
    return exists(this.frame).truth();
  }

  override operate(operator: string, other?: Value): Value {
    const isEmpty = operator === 'not' || (operator === '==' && Array.isArray(other) && other.length === 0);
    return isEmpty ? exists(this.frame).operate('not') : super.operate(operator);
  }
}

export const count = (frame: Frame) =>
  Fetched.from(frame, (rows) => bracketed(`SELECT count(*) FROM ${rows}`), 'count');
export const exists = (frame: Frame) =>
  Fetched.from(frame, (rows) => `EXISTS ${bracketed(`SELECT 1 FROM ${rows}`)}`, 'condition');

export function firstRow(frame: Frame): Value {
  const { script, select } = frame;
  const pins = frame.pinned();
  const isOneRow = select.groupBy?.length === 0;
  const value = (key: Value): Value => {
    const isOnly = select.items?.length === 1 && !select.items.join().endsWith('*');
    const name = () =>
      typeof key === 'string'
        ? key
        : (requireColumns(frame, 'This value').at(asInteger(key))?.name ?? mismatch(key, 'a column'));
    const query =
      isOnly && isOneRow
        ? frame.sql()
        : `SELECT ${isOnly ? '*' : quoteName(name())} FROM ${frame.source()} LIMIT 1`;
    return new Fetched(script, script.result(bracketed(query), pins), 'value');
  };
  return new (class extends PyObject {
    readonly label = 'a fetched row';
    override item = value;
    override attribute = (name: string) => (name === 'asDict' ? new Builtin(name, () => this) : value(name));
    override truth = () => isOneRow || exists(frame).truth();
    override operate = (operator: string, other?: Value) =>
      other === null || operator === 'not'
        ? operator === 'is not' || operator === '!='
          ? exists(frame)
          : exists(frame).operate('not')
        : super.operate(operator);
  })();
}

/** `DeltaTable.isDeltaTable` or `tableExists`, of a table that the job has not made. SQL cannot ask that. */
export class TableExists extends PyObject {
  readonly label = 'whether a table exists';
  private readonly script: Script;
  private readonly isNegated: boolean;

  constructor(script: Script, isNegated = false) {
    super();
    this.script = script;
    this.isNegated = isNegated;
  }

  override operate(operator: string, other?: Value): Value {
    if (operator !== 'not' && !(typeof other === 'boolean' && /^(==|is)$/.test(operator)))
      return super.operate(operator);
    return other === true ? this : new TableExists(this.script, !this.isNegated);
  }

  /** A job that brings all its own rows is taken on its first run, and any other on a later one. */
  override truth(): Fork {
    const { script, isNegated } = this;
    const isMissing = script.hasOwnRows && !script.hasInputs && !script.options.isLaterRun;
    return {
      assumed: isMissing === isNegated,
      run(yes, no) {
        const [present, missing] = isNegated ? [no, yes] : [yes, no];
        if (isMissing) {
          script.note('The SQL is for the first run, when the table does not exist.');
          return script.with({ expectsNoTable: true }, missing);
        }
        script.with({ isFirstLoad: true }, missing);
        present();
      },
      choose: (yes) => yes,
    };
  }
}
