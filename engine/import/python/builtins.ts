import { binary, equal, formatted } from './operators.ts';
import {
  Args,
  asBoolean,
  asDict,
  asInteger,
  asText,
  Builtin,
  type Dict,
  each,
  itemsOf,
  known,
  type Methods,
  mismatch,
  own,
  PyObject,
  refuse,
  repr,
  settled,
  sized,
  str,
  tuple,
  type Value,
} from './values.ts';

/** The methods that change a list or a dict in place. */
export const MUTATORS =
  /^(append|extend|insert|remove|pop|popitem|clear|sort|reverse|update|setdefault|add|discard)$/;

function stripped(text: string, args: Args, start: boolean, end: boolean): string {
  const goes = (character = '') =>
    args.get(0) === null ? /\s/.test(character) : args.text(0).includes(character);
  let [from, to] = [0, text.length];
  while (start && from < to && goes(text[from])) from++;
  while (end && from < to && goes(text[to - 1])) to--;
  return text.slice(from, to);
}

const affixes = (args: Args) => args.flat.map(asText);

const STRING: Methods<string> = {
  join: (text, args) => sized(itemsOf(args.get(0)).map(asText).join(text)),
  format(text, { positional, named }) {
    let next = 0;
    const field = (typed: string, name?: string, specification = '') => {
      if (name === undefined) return typed.charAt(0);
      const value = /^\d*$/.test(name) ? positional[name === '' ? next++ : Number(name)] : named.get(name);
      return value === undefined ? refuse(`The field ${typed}`) : formatted(value, specification);
    };
    return sized(text.replace(/\{\{|\}\}|\{([^{}:]*)(?::([^{}]*))?\}/g, field));
  },
  lower: (text) => settled(text).toLowerCase(),
  upper: (text) => settled(text).toUpperCase(),
  strip: (text, args) => stripped(text, args, true, true),
  lstrip: (text, args) => stripped(text, args, true, false),
  rstrip: (text, args) => stripped(text, args, false, true),
  startswith: (text, args) => affixes(args).some((affix) => settled(text).startsWith(affix)),
  endswith: (text, args) => affixes(args).some((affix) => settled(text).endsWith(affix)),
  replace(text, args) {
    if (args.get(2, 'count') !== null) refuse('replace with a count');
    const parts = settled(text).split(args.text(0));
    sized({ length: parts.length * args.text(1).length });
    return parts.join(args.text(1));
  },
  split(text, args) {
    if (args.get(1, 'maxsplit') !== null) refuse('split with a limit');
    return args.get(0, 'sep') === null
      ? (settled(text).match(/\S+/g) ?? [])
      : settled(text).split(args.text(0, 'sep'));
  },
};

const LIST: Methods<Value[]> = {
  append: (list, args) => (list.push(args.get(0)), null),
  extend(list, args) {
    for (const item of sized([...itemsOf(args.get(0))])) list.push(item);
    return null;
  },
  remove(list, args) {
    const index = list.findIndex((item) => equal(item, args.get(0)));
    return index < 0 ? refuse('Removing a missing item') : (list.splice(index, 1), null);
  },
  copy: (list) => [...list],
};

function dictOf(args: Args): Dict {
  const first = args.get(0) ?? [];
  const pairs = first instanceof Map ? known(first) : itemsOf(first).map(pairOf);
  return new Map([...pairs, ...args.named]);
}

function pairOf(value: Value): [Value, Value] {
  const [first = null, second = null] = itemsOf(value);
  return [first, second];
}

function lookUp(dict: Dict, args: Args): Value {
  const key = args.get(0);
  if (key instanceof PyObject) mismatch(key, 'a key');
  const found = dict.get(typeof key === 'string' ? settled(key) : key);
  return found === undefined ? args.get(1) : found;
}

const DICT: Methods<Dict> = {
  get: lookUp,
  keys: (dict) => [...dict.keys()],
  values: (dict) => [...dict.values()],
  items: (dict) => [...dict].map(tuple),
  copy: (dict) => new Map(dict),
  update(dict, args) {
    for (const [key, value] of dictOf(args)) dict.set(key, value);
    return null;
  },
  setdefault: (dict, args) => dict.set(args.get(0), lookUp(dict, args)).get(args.get(0)) ?? null,
  pop(dict, args) {
    const value = lookUp(dict, args);
    dict.delete(args.get(0));
    return value;
  },
};

export function attributeOf(value: Value, name: string): Value {
  if (value instanceof PyObject) return value.attribute(name);
  const bound = <T>(methods: Methods<T>, self: T) => {
    const method = own(methods, name) ?? refuse(`The method ${name}`);
    return new Builtin(name, (args) => method(self, args));
  };
  if (typeof value === 'string') return bound(STRING, value);
  return Array.isArray(value) ? bound(LIST, known(value)) : bound(DICT, asDict(value));
}

export function callWith(callee: Value, args: Args): Value {
  return callee instanceof PyObject ? callee.call(args) : mismatch(callee, 'a function');
}

export const callOf = (callee: Value, ...values: Value[]) => callWith(callee, new Args(values));

const ascending = (items: readonly Value[]) =>
  items.toSorted((a, b) => Number(binary('>', a, b) === true) - Number(binary('<', a, b) === true));

export const BUILTINS: Readonly<Record<string, (args: Args) => Value>> = {
  ...each('print display displayHTML', () => null),
  str: (args) => str(args.get(0)),
  repr: (args) => repr(args.get(0)),
  bool: (args) => asBoolean(args.get(0)),
  int(args) {
    const value = args.get(0);
    if (typeof value === 'number') return BigInt(Math.trunc(value));
    return /^\s*-?\d+\s*$/.test(settled(str(value))) ? BigInt(str(value)) : mismatch(value, 'a whole number');
  },
  float(args) {
    const value = Number(settled(str(args.get(0))));
    return Number.isNaN(value) ? mismatch(args.get(0), 'a number') : value;
  },
  len: ({ positional: [value = null] }) =>
    value instanceof PyObject ? value.length() : BigInt(itemsOf(value).length),
  list: (args) => [...itemsOf(args.get(0) ?? [])],
  tuple: (args) => tuple(itemsOf(args.get(0) ?? [])),
  set: (args) => [...new Set(itemsOf(args.get(0) ?? []))],
  dict: dictOf,
  sorted: (args) => ascending(itemsOf(args.only().get(0))),
  any: (args) => itemsOf(args.get(0)).some(asBoolean),
  all: (args) => itemsOf(args.get(0)).every(asBoolean),
  map: (args) => itemsOf(args.get(1)).map((item) => callOf(args.get(0), item)),
  filter: (args) => itemsOf(args.get(1)).filter((item) => asBoolean(callOf(args.get(0), item))),
  enumerate: (args) =>
    itemsOf(args.get(0)).map((item, i) => tuple([BigInt(i + asInteger(args.get(1, 'start') ?? 0n)), item])),
  zip({ positional }) {
    const lists = positional.map(itemsOf);
    const length = Math.min(...lists.map((list) => list.length));
    return Array.from({ length }, (_, i) => tuple(lists.map((list) => list[i] ?? null)));
  },
  range({ positional }) {
    const [from = 0, to = 0, step = 1] = (positional.length === 1 ? [0n, ...positional] : positional).map(
      asInteger,
    );
    return Array.from(sized({ length: Math.ceil((to - from) / step) }), (_, i) => BigInt(from + i * step));
  },
  isinstance(args) {
    const value = args.get(0);
    const kinds: Record<string, boolean> = {
      str: typeof value === 'string',
      int: typeof value === 'bigint',
      dict: value instanceof Map,
      ...each('list tuple set', Array.isArray(value)),
    };
    if (value instanceof PyObject) mismatch(value, 'a value to test');
    return [args.get(1)]
      .flat()
      .some((kind) => own(kinds, kind instanceof PyObject ? kind.label : '') ?? refuse('This isinstance'));
  },
  ...each('abs min max sum round type open reversed hasattr Exception ValueError RuntimeError', () =>
    refuse('This built-in function'),
  ),
};

export function reduce(args: Args): Value {
  const [first = null, ...rest] = [...args.positional.slice(2), ...itemsOf(args.get(1))];
  return rest.reduce<Value>((result, item) => callOf(args.get(0), result, item), first);
}
