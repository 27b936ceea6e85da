import { HeadpondError, required, unsupported } from '../../../core/errors.ts';
import { findField, sameName } from '../../../core/schema.ts';
import { type DataType, typeName, VOID } from '../../../core/types.ts';
import { INPUT_FILE_NAME } from '../../syntax/names.ts';
import type { Call as CallNode, Expression, Lambda } from '../../syntax/tree.ts';
import { cast } from '../cast/cast.ts';
import { type Argument, type Call, type Definition, run } from '../functions/define.ts';
import { chooseOverload, implicitType } from '../functions/signature.ts';
import { findFunction } from '../functions/table.ts';
import { findColumn, located, type Scope } from '../scope.ts';
import { cannotEnterLambda, shareValues } from '../share.ts';
import { invalid, invalidAt, nullOf, type Value, zip } from '../value.ts';
import { expandStars } from './access.ts';
import { aggregateValue } from './aggregate.ts';
import { constantText, isConstant } from './constant.ts';
import { translate } from './expression.ts';
import { ownName } from './names.ts';
import { sqlFunctionValue } from './sql-function.ts';
import { contains } from './tree.ts';

export function requireFunction(name: string): readonly [Definition, ...Definition[]] {
  const [first, ...others] = findFunction(name);
  if (first) return [first, ...others];
  throw new HeadpondError('unsupported', `The function ${name} is unknown, or not supported.`, {
    hint: 'Check the spelling. docs/functions.md lists the functions.',
  });
}

export function callValue(node: CallNode, scope: Scope): Value {
  if (node.name === INPUT_FILE_NAME && node.args.length === 0) return fileName(node, scope);
  const own = findFunction(node.name).length === 0 && sqlFunctionValue(node, scope);
  if (own) return own;
  const [{ kind }] = requireFunction(node.name);
  if (kind === 'aggregate' || kind === 'window') return aggregateValue(node, scope);
  if (kind === 'generator')
    throw invalid(
      `${node.name} gives rows, so it must be a whole item of SELECT, or be in FROM or LATERAL VIEW.`,
    );
  return plainCall(node, scope);
}

function fileName({ span }: CallNode, scope: Scope): Value {
  const path = { kind: 'column', parts: ['_metadata', 'file_path'], span } as const;
  const type = findColumn(scope, path)?.column.type;
  if (type?.kind === 'struct' && findField(type.fields, 'file_path')) return translate(path, scope);
  throw unsupported(`${INPUT_FILE_NAME} outside a query directly over files`, {
    hint: 'Select it in the query that calls read_files.',
  });
}

export function hasAggregateClauses({ over, distinct, filter, nulls, withinGroup }: CallNode): boolean {
  return Boolean(over ?? filter ?? nulls ?? withinGroup ?? distinct);
}

/** A call of a function that sees one row at a time. */
export function plainCall(node: CallNode, scope: Scope): Value {
  if (hasAggregateClauses(node)) {
    throw invalid(
      `${node.name} is not an aggregate or window function, so it takes no OVER, DISTINCT, FILTER, IGNORE NULLS or WITHIN GROUP.`,
    );
  }
  const { definition, args } = resolveCall(node, scope);
  const call: Call = { name: node.name, context: scope.context, timeZone: scope.context.timeZone };
  if (definition.kind === 'conditional') return run(definition, call, args);
  return shareValues(args, (...shared) => run(definition, call, shared));
}

/** Picks the overload, and casts the arguments to what it takes. */
export function resolveCall(node: CallNode, scope: Scope): { definition: Definition; args: Argument[] } {
  if (node.named[0])
    throw unsupported(`Naming an argument of ${node.name}`, {
      span: node.named[0].span,
      hint: 'Pass it by position.',
    });
  const nodes = expandStars(
    node.args.map((expression) => ({ expression })),
    scope,
  ).map((item) => item.expression);
  const values = nodes.map((arg) => (arg.kind === 'lambda' ? undefined : translate(arg, scope)));
  const { definition, types, defaults } = chooseOverload(
    node.name,
    requireFunction(node.name),
    values.map((value) => value?.type),
  );
  const given = nodes.map((arg, i) => {
    const value = cast(values[i] ?? nullOf(VOID), required(types[i], 'a type'), {
      ...scope.context,
      span: arg.span,
    });
    return toArgument(value, arg, scope, node.name);
  });
  return {
    definition,
    args: [...given, ...defaults.map((value) => toArgument(value, undefined, scope, node.name))],
  };
}

/** An operand that is treated as a function's argument of the type `to`. */
export function argumentOf(node: Expression, scope: Scope, to: DataType, user: string): Argument {
  const value = translate(node, scope);
  if (!implicitType(value.type, to))
    throw invalidAt(node.span, `${user} takes ${typeName(to)}, not ${typeName(value.type)}.`);
  return toArgument(cast(value, to, scope.context), node, scope, user);
}

function toArgument(value: Value, node: Expression | undefined, scope: Scope, user: string): Argument {
  const isFixed = () => !node || isConstant(node, scope);
  return {
    ...value,
    name: node && ownName(node),
    isConstant: isFixed,
    constant() {
      if (isFixed()) return constantText(value, scope.context);
      throw unsupported(`An argument of ${user} that differs from row to row, in this position,`, {
        span: node?.span,
        hint: 'Use a constant.',
      });
    },
    arity: node?.kind === 'lambda' ? node.parameters.length : 0,
    apply: (...parameters) => applyLambda(node as Lambda, parameters, scope),
  };
}

function applyLambda({ parameters, body, span }: Lambda, values: readonly Value[], scope: Scope): Value {
  return located(span, () => {
    if (parameters.length !== values.length)
      throw invalid(`This lambda must have ${values.length} parameters.`);
    const variables = zip(parameters, values).map(([name, { sql, type }]) => ({
      name,
      sql,
      type,
      qualifier: [],
    }));
    // A parameter hides a grouping key of the same name.
    const isParameter = (node: Expression) =>
      node.kind === 'column' && parameters.some((name) => sameName(name, node.parts[0] ?? ''));
    const known = (node: Expression) =>
      scope.known && !contains(node, isParameter) ? scope.known(node) : undefined;
    const value = translate(body, { ...scope, known, levels: [variables, ...scope.levels] });
    if (cannotEnterLambda(value.sql))
      throw unsupported('A subquery, or a column of an enclosing query, inside a lambda');
    return value;
  });
}
