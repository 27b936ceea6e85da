import { slicesOf } from '../../../core/collections.ts';
import { STRING } from '../../../core/types.ts';
import type { Between, Exists, InList, InQuery, Is, Like, Logical } from '../../syntax/tree.ts';
import { cast } from '../cast/cast.ts';
import { like, rlike } from '../regex/match.ts';
import type { Scope } from '../scope.ts';
import { share, shareValues } from '../share.ts';
import { choose, truth, type Value } from '../value.ts';
import { argumentOf } from './call.ts';
import { compare, comparisonType, padded, unpadded } from './comparison.ts';
import { booleanOperand, comparands, translate } from './expression.ts';
import { exists, inQuery } from './subquery.ts';

type Test = Is | Between | InList | InQuery | Like;

export function predicateValue(node: Logical | Exists | Test, scope: Scope): Value {
  if (node.kind === 'exists') return exists(node, scope);
  if (node.kind === 'logical')
    return truth(
      connect(
        node.operator,
        node.operands.map((operand) => booleanOperand(operand, scope)),
      ),
    );
  if (node.kind === 'like') return likeValue(node, scope);
  // Spark turns the subquery into a join, which has no unknown: where SQL says null, it says false.
  if (node.kind === 'in-query')
    return truth(`${inQuery(node, scope).sql} IS ${node.negated ? 'FALSE' : 'TRUE'}`);
  const { sql } = testValue(node, scope);
  return truth(node.negated ? `NOT ${sql}` : sql);
}

const MAX_GUARDS = 16;
/** An error of ours, or arithmetic that can overflow. */
const MAY_FAIL = /error\(| [-+*] /;

/** Spark stops at the operand that decides, so `b <> 0 AND a / b > 1` is safe. DuckDB works them all out. */
function connect(operator: 'and' | 'or', operands: readonly string[], guards = 0): string {
  const join = (parts: readonly string[]) => (operator === 'or' ? anyOf(parts) : `(${parts.join(' AND ')})`);
  const risky = operands.findIndex((sql, i) => i > 0 && MAY_FAIL.test(sql));
  if (risky < 0 || guards === MAX_GUARDS) return join(operands);
  const rest = connect(operator, operands.slice(risky), guards + 1);
  const decisive = String(operator === 'or');
  return share([join(operands.slice(0, risky))], (first) =>
    choose(`${first} = ${decisive}`, decisive, join([first, rest])),
  );
}

const ALTERNATIVES_AT_ONCE = 100;

/** DuckDB plans a long OR of ANDs in quadratic time. Comparing each slice with true keeps the slices apart. */
function anyOf(conditions: readonly string[]): string {
  if (conditions.length <= ALTERNATIVES_AT_ONCE) return `(${conditions.join(' OR ')})`;
  return anyOf(slicesOf(conditions, ALTERNATIVES_AT_ONCE).map((some) => `(${anyOf(some)} = true)`));
}

function testValue(node: Is | Between | InList, scope: Scope): Value {
  const { timeZone } = scope.context;
  switch (node.kind) {
    case 'is':
      if (node.test === 'null') return truth(`${translate(node.operand, scope).sql} IS NULL`);
      return truth(
        `${booleanOperand(node.operand, scope)} IS ${node.test === 'unknown' ? 'NULL' : node.test.toUpperCase()}`,
      );
    case 'between': {
      const [low, high] = [unpadded(translate(node.low, scope)), unpadded(translate(node.high, scope))];
      return shareValues([unpadded(translate(node.operand, scope))], (value) =>
        truth(`${compare('>=', value, low, timeZone).sql} AND ${compare('<=', value, high, timeZone).sql}`),
      );
    }
    case 'in-list': {
      const values = padded(comparands([node.operand, ...node.values], scope));
      const type = comparisonType(values.map((value) => value.type));
      const [subject, ...choices] = values.map((value) => cast(value, type, { timeZone }).sql);
      return truth(choices.length > 0 ? `${subject} IN (${choices.join(', ')})` : 'false');
    }
  }
}

function likeValue({ operand, operator, patterns, quantifier, negated, escape }: Like, scope: Scope): Value {
  const text = (node: Like['operand']) => argumentOf(node, scope, STRING, operator.toUpperCase());
  return shareValues([text(operand)], ({ sql }) => {
    const tests = patterns.map((pattern) => {
      const test =
        operator === 'rlike'
          ? rlike(sql, text(pattern))
          : like(sql, text(pattern), operator === 'ilike', escape);
      return negated ? `NOT ${test}` : test;
    });
    return truth(tests.join(quantifier === 'all' ? ' AND ' : ' OR '));
  });
}
