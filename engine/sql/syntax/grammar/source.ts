import { unsupported } from '../../../core/errors.ts';
import type { Derived, FunctionSource, Join, Source, TableAlias, TableSource, TimeTravel } from '../tree.ts';
import { call, callArguments } from './call.ts';
import { alias, type Cursor, identifier, lowerCase, qualifiedName } from './cursor.ts';
import { expression, valueExpression } from './expression.ts';
import { pivot, unpivot } from './pivot.ts';
import { atBracketedQuery, atQuery, everythingFrom, query, queryOf, values } from './query.ts';
import { RESERVED } from '../names.ts';

/** A comma binds like any other join, as in Spark. */
export function fromClause(c: Cursor): Source {
  const { start } = c;
  let source = singleSource(c);
  for (;;) {
    const next = join(c, source) ?? lateralView(c, source) ?? pivot(c, source) ?? unpivot(c, source);
    if (!next) return source;
    source = { ...next, span: c.since(start) };
  }
}

function join(c: Cursor, left: Source): Join | undefined {
  const { span } = left;
  if (c.take(',')) return { kind: 'join', type: 'cross', left, right: singleSource(c), natural: false, span };
  const natural = c.take('NATURAL');
  const type = joinType(c);
  if (!type && !natural && !c.at('JOIN')) return undefined;
  c.expect('JOIN');
  const right = singleSource(c);
  const on = natural ? undefined : c.after('ON', expression);
  const using = natural || on ? undefined : c.after('USING', () => c.bracketedList(identifier));
  return { kind: 'join', type: type ?? 'inner', left, right, natural, on, using, span };
}

function joinType(c: Cursor): Join['type'] | undefined {
  if (c.take('LEFT SEMI', 'SEMI')) return 'semi';
  if (c.take('LEFT ANTI', 'ANTI')) return 'anti';
  const outer = c.choose('LEFT', 'RIGHT', 'FULL');
  if (outer) c.take('OUTER');
  const word = outer ?? c.choose('INNER', 'CROSS');
  return word && lowerCase(word);
}

function lateralView(c: Cursor, source: Source): Source | undefined {
  if (!c.take('LATERAL VIEW')) return undefined;
  const outer = c.take('OUTER');
  const generator = call(c, c.start, identifier(c).name.toLowerCase());
  const table = c.atAlias() ? identifier(c) : undefined;
  const columns = c.take('AS') || c.atAlias() ? c.list(identifier) : [];
  return { kind: 'lateral-view', source, outer, generator, table, columns, span: source.span };
}

/** One table, function or bracketed source, with its alias. */
export function singleSource(c: Cursor): Source {
  const { start } = c;
  const lateral = c.take('LATERAL');
  if (c.at('VALUES') && atQuery(c)) return inlineTable(c);
  if (atBracketedQuery(c)) {
    return {
      kind: 'derived',
      query: c.bracketed(query),
      lateral,
      alias: tableAlias(c),
      span: c.since(start),
    };
  }
  if (c.at('(')) {
    const inner = c.bracketed(() => c.nested(fromClause));
    const name = tableAlias(c);
    const span = c.since(start);
    return name
      ? { kind: 'derived', query: queryOf(everythingFrom(inner)), lateral, alias: name, span }
      : { ...inner, span };
  }
  if (!((c.at('(', 1) || c.atAlias(1)) && c.take('STREAM'))) {
    return { ...named(c, lateral), alias: tableAlias(c), span: c.since(start) };
  }
  const streamed = c.at('(') ? c.bracketed(() => named(c, lateral)) : named(c, lateral);
  return { ...streamed, stream: c.since(start), alias: tableAlias(c), span: c.since(start) };
}

function named(c: Cursor, lateral: boolean): TableSource | FunctionSource {
  if (!c.atName() || (RESERVED.has(c.spelling()) && !c.at('.', 1)) || c.at('BY', 1)) {
    c.fail('a table', c.atString() ? "To read files, use read_files('/path')." : undefined);
  }
  const name = qualifiedName(c);
  const { span } = name;
  if (!c.at('(')) return { kind: 'table', name, asOf: timeTravel(c), span };
  return {
    kind: 'function',
    name: name.parts.join('.').toLowerCase(),
    ...c.bracketed(callArguments),
    lateral,
    span,
  };
}

export function timeTravel(c: Cursor): TimeTravel | undefined {
  const { start } = c;
  if (c.peek()?.text === '@')
    throw unsupported('Time travel with @', {
      span: c.here,
      hint: 'Write VERSION AS OF or TIMESTAMP AS OF.',
    });
  if (!c.at('AS OF', c.at('FOR') ? 2 : 1)) return undefined;
  c.take('FOR');
  const word = c.expect('VERSION', 'TIMESTAMP', 'SYSTEM_VERSION', 'SYSTEM_TIME');
  c.expect('AS OF');
  return {
    kind: word.endsWith('VERSION') ? 'version' : 'timestamp',
    value: valueExpression(c),
    span: c.since(start),
  };
}

export function inlineTable(c: Cursor): Derived {
  return c.placed(() => ({
    kind: 'derived',
    query: queryOf(values(c)),
    lateral: false,
    alias: tableAlias(c),
  }));
}

export function tableAlias(c: Cursor): TableAlias | undefined {
  c.refuse('TABLESAMPLE', 'Use LIMIT, or WHERE rand() < 0.1.');
  const name = alias(c);
  return name && { name, columns: c.at('(') ? c.bracketedList(identifier) : [] };
}
