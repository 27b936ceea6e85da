import { attributeOf, callWith, MUTATORS } from './builtins.ts';
import { Scope } from './definitions.ts';
import type { Interpreter } from './interpreter.ts';
import { binary, formatted, isComparison, itemOf, sliceOf } from './operators.ts';
import { inBrackets, type Node, split, stringParts } from './syntax.ts';
import {
  Args,
  asBoolean,
  asDict,
  asText,
  each,
  itemsOf,
  mismatch,
  NotUnderstood,
  own,
  PyObject,
  refuse,
  repr,
  sized,
  spoiled,
  truthOf,
  tuple,
  Unknown,
  type Value,
} from './values.ts';

/** On any value, these lead to a write, or to code that is out of sight. */
export const WRITING =
  /^(write|writelines|writeStream|writeTo|mergeInto|foreach\w*|create\w*View|registerTempTable|save\w*|to_(sql|csv|json|parquet|delta|table)|sparkSession|sql_ctx|_j\w+|dump|execute|unlink|rmdir)$/;

export const hasEffects = (value: Value | undefined): boolean =>
  value instanceof PyObject && value.hasEffects;

/** Never throws for code that it does not understand: the value is then `Unknown`. */
export function evaluate(python: Interpreter, node: Node | undefined): Value {
  if (!node) return null;
  python.spend();
  try {
    const rule = own(EXPRESSIONS, node.kind) ?? refuse(`The expression ${node.text.slice(0, 40)}`);
    return python.adopt(rule(python, node));
  } catch (error) {
    // Whatever it holds could be what is missing from the result, so a later call on it is not trusted.
    return python.unknown(error, node.line, node.kind === 'VariableName');
  }
}

/** `a`, or `a, *b` as a tuple. */
export function evaluateAll(python: Interpreter, nodes: readonly Node[]): Value {
  return nodes.length <= 1 ? evaluate(python, nodes[0]) : tuple(elements(python, nodes));
}

function elements(python: Interpreter, nodes: readonly Node[]): Value[] {
  return sized(
    split(nodes).flatMap(([first, starred]) =>
      starred ? itemsOf(evaluate(python, starred)) : [evaluate(python, first)],
    ),
  );
}

function entries(python: Interpreter, nodes: readonly Node[]): [Value, Value][] {
  return split(nodes).flatMap(([first, second, value]): [Value, Value][] => {
    if (!value) return [...asDict(evaluate(python, second))];
    const key = evaluate(python, first);
    return key instanceof Unknown ? mismatch(key, 'a key') : [[key, evaluate(python, value)]];
  });
}

function comprehension<T>(
  python: Interpreter,
  nodes: readonly Node[],
  make: (python: Interpreter, head: readonly Node[]) => T[],
): T[] {
  const head = nodes.slice(
    0,
    nodes.findIndex(({ kind }) => kind === 'for'),
  );
  const from = (clauses: readonly Node[]): T[] => {
    if (clauses.length === 0) return make(python, head);
    if (clauses[0]?.kind === 'if')
      return asBoolean(evaluate(python, clauses[1])) ? from(clauses.slice(2)) : [];
    const at = clauses.findIndex(({ kind }) => kind === 'in');
    return itemsOf(evaluate(python, clauses[at + 1])).flatMap((item) => {
      python.assign(clauses.slice(1, at), item);
      return from(clauses.slice(at + 2));
    });
  };
  return python.within(new Scope(python.scope), () => from(nodes.slice(head.length)));
}

function text(python: Interpreter, node: Node): string {
  if (/^r?b/i.test(node.text)) refuse('A bytes literal');
  const field = ({ children }: Node) => {
    const part = (kind: string) => children.find((child) => child.kind === kind)?.text.slice(1);
    const value = evaluate(python, children[1]);
    return part('FormatConversion') === 'r' ? repr(value) : formatted(value, part('FormatSpec') ?? '');
  };
  return sized(
    stringParts(node)
      .map((part) => (typeof part === 'string' ? part : field(part)))
      .join(''),
  );
}

function member(python: Interpreter, owner: Value, { children: [, selector, property] }: Node): Value {
  const name = property?.text ?? '';
  try {
    if (property) return attributeOf(owner, name);
    const inner = selector ? inBrackets(selector) : [];
    if (inner[0]?.kind !== 'Slice') return itemOf(owner, evaluateAll(python, inner));
    const [first, ...others] = inner[0].children;
    const [from, rest] = first?.kind === ':' ? [undefined, others] : [first, others.slice(1)];
    if (rest.some(({ kind }) => kind === ':')) refuse('A slice with a step');
    return sliceOf(owner, evaluate(python, from), evaluate(python, rest[0]));
  } catch (error) {
    const holdsEffects =
      Array.isArray(owner) || owner instanceof Map ? [...owner.values()].some(hasEffects) : hasEffects(owner);
    return python.unknown(error, (property ?? selector)?.line ?? 0, holdsEffects || WRITING.test(name));
  }
}

function argumentsOf(python: Interpreter, list: Node): Args {
  const nodes = inBrackets(list);
  if (nodes.some(({ kind }) => kind === 'for')) return new Args([comprehension(python, nodes, elements)]);
  const [positional, named] = [[] as Value[][], new Map<string, Value>()];
  for (const run of split(nodes)) {
    const [first, second, third] = run;
    if (third) named.set(first?.text ?? '', evaluate(python, third));
    else if (first?.text === '**')
      for (const [key, value] of asDict(evaluate(python, second))) named.set(asText(key), value);
    else positional.push(elements(python, run));
  }
  return new Args(positional.flat(), named);
}

/** The one place where a line that could change rows is found to be beyond the importer. */
function call(python: Interpreter, node: Node): Value {
  const [target, list] = node.children as [Node, Node];
  const isMethod = target.kind === 'MemberExpression';
  const owner = isMethod ? evaluate(python, target.children[0]) : null;
  const callee = isMethod ? member(python, owner, target) : evaluate(python, target);
  const name = target.children[2]?.text ?? '';
  const isContainer = Array.isArray(owner) || owner instanceof Map;
  const mutates = isContainer ? MUTATORS.test(name) : owner instanceof PyObject && owner.isMutable;
  let args = new Args();
  try {
    args = argumentsOf(python, list);
    if (mutates) python.requireCertain(owner as object);
    return callWith(callee, args);
  } catch (error) {
    const isRisky =
      [callee, ...args.positional, ...args.named.values()].some(hasEffects) || WRITING.test(name);
    const unknown = python.unknown(
      callee instanceof Unknown && error instanceof NotUnderstood ? new NotUnderstood(callee) : error,
      list.line,
      isRisky,
    );
    if (mutates && isContainer) spoiled.set(owner, unknown);
    if (isRisky) python.host.report(unknown);
    return unknown;
  }
}

function operation(python: Interpreter, { children }: Node): Value {
  const operatorOf = (nodes: readonly Node[]) =>
    nodes
      .slice(1, -1)
      .map((part) => part.text)
      .join(' ');
  const [operator, first, last] = [operatorOf(children), children[0], children.at(-1)];
  // Lezer gives `not a and b` as `not (a and b)`, which `negation` undoes. Here it reads `a < b < c` as `(a < b) < c`.
  if (
    isComparison(operator) &&
    first?.kind === 'BinaryExpression' &&
    isComparison(operatorOf(first.children))
  )
    refuse('A chain of comparisons');
  const left = evaluate(python, first);
  if (operator !== 'and' && operator !== 'or') return binary(operator, left, evaluate(python, last));
  const right = () => evaluate(python, last);
  return operator === 'and' ? python.either(left, right, () => left) : python.either(left, () => left, right);
}

/** `not` binds more tightly than `and` and `or`, so it moves down to the leftmost operand. */
function negation(python: Interpreter, node: Node, operand: Node): Value {
  const [first, keyword, last] = operand.children;
  if (operand.kind === 'BinaryExpression' && first && keyword && last && /^(and|or)$/.test(keyword.text))
    return operation(python, {
      ...operand,
      children: [{ ...node, children: [...node.children.slice(0, 1), first] }, keyword, last],
    });
  const value = evaluate(python, operand);
  const truth = truthOf(value);
  return typeof truth === 'boolean' ? !truth : (value as PyObject).operate('not');
}

const EXPRESSIONS: Readonly<Record<string, (python: Interpreter, node: Node) => Value>> = {
  None: () => null,
  Ellipsis: () => null,
  Boolean: (_, node) => node.text === 'True',
  Number(_, node) {
    const digits = node.text.replaceAll('_', '');
    if (/j$/i.test(digits)) refuse('A complex number');
    return /^(\d+|0[xob].*)$/i.test(digits) ? BigInt(digits) : Number(digits);
  },
  ...each('String FormatString', text),
  ContinuedString: (python, { children }) => children.map((part) => text(python, part)).join(''),
  VariableName: (python, node) => python.lookUp(node.text),
  ParenthesizedExpression: (python, node) => evaluate(python, node.children[1]),
  TupleExpression: (python, node) => tuple(elements(python, inBrackets(node))),
  ArrayExpression: (python, node) => elements(python, inBrackets(node)),
  SetExpression: (python, node) => [...new Set(elements(python, inBrackets(node)))],
  DictionaryExpression: (python, node) => new Map(entries(python, inBrackets(node))),
  ...each('ArrayComprehensionExpression ComprehensionExpression', (python: Interpreter, node: Node) =>
    comprehension(python, inBrackets(node), elements),
  ),
  SetComprehensionExpression: (python, node) => [
    ...new Set(comprehension(python, inBrackets(node), elements)),
  ],
  DictionaryComprehensionExpression: (python, node) =>
    new Map(comprehension(python, inBrackets(node), entries)),
  MemberExpression: (python, node) => member(python, evaluate(python, node.children[0]), node),
  CallExpression: call,
  BinaryExpression: operation,
  UnaryExpression(python, node) {
    const [{ text: operator }, operand] = node.children as [Node, Node];
    if (operator === 'not') return negation(python, node, operand);
    const value = evaluate(python, operand);
    return value instanceof PyObject ? value.operate(operator) : binary(operator, 0n, value);
  },
  ConditionalExpression: (python, { children: [yes, , test, , no] }) =>
    python.either(
      evaluate(python, test),
      () => evaluate(python, yes),
      () => evaluate(python, no),
    ),
  LambdaExpression: (python, node) =>
    python.define('lambda', node, () => evaluate(python, node.children.at(-1))),
};
