/** A call of a function that a user wrote in SQL becomes that function's body. */
import { HeadpondError, unsupported } from '../../../core/errors.ts';
import { sameName } from '../../../core/schema.ts';
import { count } from '../../../core/words.ts';
import type { Call } from '../../syntax/tree.ts';
import { partsOf } from '../../syntax/walk.ts';
import { cast } from '../cast/cast.ts';
import type { Context } from '../context.ts';
import type { SqlFunction } from '../environment.ts';
import { emptyScope, type Scope, withColumns } from '../scope.ts';
import { shareValues } from '../share.ts';
import { invalid, type Value, zip } from '../value.ts';
import { hasAggregateClauses } from './call.ts';
import { isRandom } from './constant.ts';
import { translate } from './expression.ts';

/** Undefined if there is no such function. */
export function sqlFunctionValue(node: Call, scope: Scope): Value | undefined {
  const { context } = scope;
  const caller = context.calling?.at(-1);
  const called = context.waitFor(JSON.stringify(['function', node.name, caller?.id]), async () =>
    context.environment.sqlFunction?.(node.name, caller),
  );
  if (!called) return undefined;
  if (hasAggregateClauses(node)) throw invalid(`${node.name} is not an aggregate or window function.`);
  const args = argumentsFor(node, called, scope);
  try {
    return shareValues(args, (...shared) => bodyValue(called, shared, context));
  } catch (error) {
    if (!(error instanceof HeadpondError)) throw error;
    // Its span points into the function's own text.
    throw error.reworded(`In the function ${node.name}: ${error.message}`);
  }
}

function argumentsFor({ name, args, named }: Call, called: SqlFunction, scope: Scope): Value[] {
  const { parameters } = called.definition;
  if (args.length > parameters.length)
    throw invalid(`${name} takes ${count(parameters.length, 'argument')}, not ${args.length}.`);
  const unnamed = parameters.slice(args.length);
  const stray = named.find(
    (own, i) =>
      !unnamed.some((parameter) => sameName(parameter.name, own.name)) ||
      named.slice(0, i).some((earlier) => sameName(earlier.name, own.name)),
  );
  if (stray) throw invalid(`${name} has no parameter ${stray.name} that still needs a value.`);
  return parameters.map((parameter, i) => {
    const given = args[i] ?? named.find((own) => sameName(own.name, parameter.name))?.value;
    const node = given ?? parameter.fallback;
    if (!node) throw invalid(`${name} needs a value for ${parameter.name}.`);
    const value = translate(node, given ? scope : emptyScope(inside(called, scope.context)));
    return cast(value, parameter.type, scope.context);
  });
}

function inside(called: SqlFunction, context: Context): Context {
  const { calling = [] } = context;
  if (calling.some(({ id }) => id === called.id)) throw invalid('A function cannot call itself.');
  return { ...context, calling: [...calling, called] };
}

/** The function's result for arguments of its parameters' types. */
export function bodyValue(called: SqlFunction, args: readonly Value[], outer: Context): Value {
  const { parameters, body, returns } = called.definition;
  const context = inside(called, outer);
  const fallbacks = parameters.flatMap(({ fallback }) => fallback ?? []);
  // A call with constant arguments counts as a constant.
  if (partsOf([body, fallbacks], 'query').length > 0)
    throw unsupported('A query in a function', { span: body.span });
  if ([body, ...fallbacks].some(isRandom))
    throw unsupported('A function that gives random values', { span: body.span });
  const qualifier = called.definition.name.parts.slice(-1);
  const columns = zip(parameters, args).map(([{ name, type }, { sql }]) => ({ name, sql, type, qualifier }));
  const value = translate(body, withColumns(emptyScope(context), columns));
  const { sql, type } = returns ? cast(value, returns, context) : value;
  return { sql, type };
}
