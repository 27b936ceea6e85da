import { HeadpondError } from '../../../core/errors.ts';
import { BOOLEAN, typeName } from '../../../core/types.ts';
import type { Binary, Case, Column, Expression, Row } from '../../syntax/tree.ts';
import { conjunctsOf } from '../../syntax/walk.ts';
import { cast } from '../cast/cast.ts';
import { bareFunction } from '../functions/table.ts';
import { pathValue } from '../json/path.ts';
import { findColumn, located, type Scope, unknownColumn, valueOf } from '../scope.ts';
import { shareValues } from '../share.ts';
import { invalid, invalidAt, nullOf, structValue, textValue, truth, type Value } from '../value.ts';
import { elementOf, expandStars, fieldOf } from './access.ts';
import { arithmetic, bitwise, complement, signed } from './arithmetic.ts';
import { callValue } from './call.ts';
import { compare, unify } from './comparison.ts';
import { constantText, isConstant } from './constant.ts';
import { intervalValue, literalValue, namedTime } from './literal.ts';
import { ownName } from './names.ts';
import { predicateValue } from './predicate.ts';
import { scalarSubquery } from './subquery.ts';
import { contains } from './tree.ts';

const MAX_SQL_LENGTH = 8_000_000;

export function translate(node: Expression, scope: Scope): Value {
  return located(node.span, () => {
    const value = scope.known?.(node) ?? translateNode(node, scope);
    if (value.sql.length <= MAX_SQL_LENGTH)
      return node.kind === 'column' ? value : { ...value, width: undefined };
    throw new HeadpondError('limit', 'This expression is too large.', {
      hint: 'Work out its parts in a subquery.',
    });
  });
}

function translateNode(node: Expression, scope: Scope): Value {
  const { timeZone } = scope.context;
  switch (node.kind) {
    case 'literal':
      return literalValue(node, scope.context);
    case 'interval':
      return intervalValue(node);
    case 'column':
      return columnValue(node, scope);
    case 'member':
      return fieldOf(translate(node.operand, scope), node.name, timeZone);
    case 'subscript':
      return elementOf(translate(node.operand, scope), translate(node.index, scope), timeZone);
    case 'json-path':
      return pathValue(translate(node.operand, scope), node.steps);
    case 'unary':
      if (node.operator === 'not') return negation(node.operand, scope);
      if (node.operator === '~') return complement(translate(node.operand, scope));
      return signed(node.operator, translate(node.operand, scope), timeZone);
    case 'binary': {
      const test = bareTest(node);
      return test ? translate(test, scope) : binaryValue(node, scope);
    }
    case 'case':
      return caseValue(node, scope);
    case 'cast': {
      const operand = namedTime(translate(node.operand, scope), node.type, scope.context);
      const { sql } = cast(operand, node.type, { timeZone, isTry: node.isTry });
      return { sql, type: node.type };
    }
    case 'call':
      return callValue(node, scope);
    case 'row':
      return rowValue(node, scope);
    case 'subquery':
      return scalarSubquery(node, scope);
    case 'star':
      throw invalid('A * cannot be used here.');
    case 'lambda':
      throw invalid('A lambda can only be the argument of a function that takes one, such as transform.');
    default:
      return predicateValue(node, scope);
  }
}

/** NOT is moved down to any IN with a subquery, as Spark moves it, because that IN is never null. */
function negation(given: Expression, scope: Scope): Value {
  const node = bareTest(given) ?? given;
  if (node.kind === 'in-query') return translate({ ...node, negated: !node.negated }, scope);
  if (node.kind === 'unary' && node.operator === 'not') return truth(booleanOperand(node.operand, scope));
  if (node.kind !== 'logical' || !contains(node, ({ kind }) => kind === 'in-query'))
    return truth(`NOT ${booleanOperand(node, scope)}`);
  const operands = node.operands.map((operand): Expression => ({
    kind: 'unary',
    operator: 'not',
    operand,
    span: operand.span,
  }));
  return translate({ ...node, operator: node.operator === 'and' ? 'or' : 'and', operands }, scope);
}

/** Spark reads `x IN (SELECT …) = false` as NOT IN, which a null in the subquery keeps from being true. */
function bareTest(node: Expression): Expression | undefined {
  if (node.kind !== 'binary' || (node.operator !== '=' && node.operator !== '<>')) return undefined;
  const [operand, flag] = node.left.kind === 'literal' ? [node.right, node.left] : [node.left, node.right];
  if (flag.kind !== 'literal' || flag.type.kind !== 'boolean') return undefined;
  const isTest = ['in-query', 'logical', 'unary'].includes(operand.kind);
  if (!isTest || !contains(operand, ({ kind }) => kind === 'in-query')) return undefined;
  const keeps = (flag.text === 'true') === (node.operator === '=');
  return keeps ? operand : { kind: 'unary', operator: 'not', operand, span: node.span };
}

function columnValue(node: Column, scope: Scope): Value {
  const found = findColumn(scope, node);
  if (found)
    return found.path.reduce(
      (value, name) => fieldOf(value, name, scope.context.timeZone),
      valueOf(found.column),
    );
  const name = bareFunction(node);
  if (!name) throw unknownColumn(scope, node.parts);
  return callValue({ kind: 'call', name, args: [], named: [], span: node.span }, scope);
}

const OPERATOR_FUNCTIONS = {
  '||': 'concat',
  '<<': 'shiftleft',
  '>>': 'shiftright',
  '>>>': 'shiftrightunsigned',
};

function binaryValue({ operator, left, right, span }: Binary, scope: Scope): Value {
  const { timeZone } = scope.context;
  const operands = () => [translate(left, scope), translate(right, scope), timeZone] as const;
  switch (operator) {
    case '||':
    case '<<':
    case '>>':
    case '>>>':
      return callValue(
        { kind: 'call', name: OPERATOR_FUNCTIONS[operator], args: [left, right], named: [], span },
        scope,
      );
    case '&':
    case '|':
    case '^':
      return bitwise(operator, ...operands());
    case '+':
    case '-':
    case '*':
    case '/':
    case '%':
    case 'div':
      return arithmetic(operator, ...operands());
    default:
      return compare(operator, ...comparands([left, right], scope), timeZone);
  }
}

/** Beside a CHAR column, constant text is worked out first, because its length decides the padding. */
export function comparands<const T extends readonly Expression[]>(nodes: T, scope: Scope) {
  const pairs = nodes.map((node) => ({ node, value: translate(node, scope) }));
  const hasChar = pairs.some(({ value }) => value.width !== undefined);
  return pairs.map(({ node, value }) => {
    if (!hasChar || value.type.kind !== 'string' || !isConstant(node, scope)) return value;
    const known = constantText(value, scope.context);
    return known === null ? nullOf(value.type) : textValue(known);
  }) as { readonly [I in keyof T]: Value };
}

function caseValue({ operand, branches, otherwise }: Case, scope: Scope): Value {
  const { timeZone } = scope.context;
  const results = branches.map(({ result }) => translate(result, scope));
  const fallback = otherwise ? translate(otherwise, scope) : nullOf({ kind: 'void' });
  const { type, values } = unify([...results, fallback], 'The results of CASE', timeZone);
  const build = (test: (when: Expression) => string): Value => {
    const arms = branches.map(({ when }, i) => `WHEN ${test(when)} THEN ${values[i]?.sql}`);
    return { sql: `CASE ${arms.join(' ')} ELSE ${values.at(-1)?.sql} END`, type };
  };
  if (!operand) return build((when) => condition(when, scope));
  return shareValues([translate(operand, scope)], (subject) =>
    build((when) => located(when.span, () => compare('=', subject, translate(when, scope), timeZone).sql)),
  );
}

function rowValue({ items }: Row, scope: Scope): Value {
  return structValue(
    expandStars(items, scope).map(({ expression, alias }, i) => [
      alias?.name ?? ownName(expression) ?? `col${i + 1}`,
      translate(expression, scope),
    ]),
  );
}

/** An operand of AND, OR or NOT, where text is read as a boolean. */
export function booleanOperand(node: Expression, scope: Scope): string {
  const value = translate(node, scope);
  return requireBoolean(value.type.kind === 'string' ? cast(value, BOOLEAN, scope.context) : value, node);
}

/** The condition of a WHERE, ON, HAVING or WHEN. */
export function condition(node: Expression, scope: Scope): string {
  return requireBoolean(translate(node, scope), node);
}

/** A condition that keeps rows. Its ANDs stay plain, so that DuckDB can find join keys among them. */
export function filter(node: Expression, scope: Scope): string {
  const conjuncts = conjunctsOf(node);
  return conjuncts.length > 1 && !scope.known
    ? `(${conjuncts.map((part) => booleanOperand(part, scope)).join(' AND ')})`
    : condition(node, scope);
}

function requireBoolean({ sql, type }: Value, { span }: Expression): string {
  if (type.kind === 'boolean') return sql;
  if (type.kind === 'void') return nullOf(BOOLEAN).sql;
  throw invalidAt(
    span,
    `A condition must be boolean, and this is ${typeName(type)}.`,
    'Compare it with something.',
  );
}
