/** An `int` is a bigint and a `float` a number. Lists, tuples and sets are arrays. */
export type Value = null | boolean | bigint | number | string | Value[] | Dict | PyObject;
export type Dict = Map<Value, Value>;

/** The most characters in a string, or items in a list, that a job may build. */
export const MAX_SIZE = 2_000_000;

/** Stops one expression, which then has an `Unknown` value. `reason` is a whole sentence. */
export class NotUnderstood extends Error {
  /** The value that was already unknown, if that is the cause. */
  readonly unknown: Unknown | undefined;

  constructor(reason: string | Unknown) {
    super(typeof reason === 'string' ? reason : reason.reason);
    this.unknown = typeof reason === 'string' ? undefined : reason;
  }
}

/** Carries the end of the job, or an error that it raises, out of the calls that it happens in. */
export class Stop extends Error {
  readonly kind: 'stop' | 'raise';

  constructor(kind: Stop['kind']) {
    super();
    this.kind = kind;
  }
}

export function refuse(what: string): never {
  throw new NotUnderstood(`${what} is not understood.`);
}

/** A condition that only a run of the job could settle. */
export interface Fork {
  /** Calls both branches, or at least the assumed one, and takes what they write. */
  run(yes: () => void, no: () => void): void;
  /** The value of a variable that the branches left different. */
  choose(yes: Value, no: Value): Value;
  /** Set where the job goes on as if the condition were this. */
  readonly assumed?: boolean;
}

/** Anything but plain data. Each operation is refused unless a subclass knows it. */
export abstract class PyObject {
  /** For messages, such as `DataFrame`. */
  abstract readonly label: string;
  /** Whether a call on it that is not understood could change rows. */
  readonly hasEffects: boolean = false;
  /** Whether its methods change it in place. */
  readonly isMutable: boolean = false;

  attribute(name: string): Value {
    return this.refuse(`${this.label}.${name}`);
  }
  call(_args: Args): Value {
    return this.refuse(`Calling ${this.label}`);
  }
  item(_key: Value): Value {
    return this.refuse(`${this.label}[…]`);
  }
  /** `other` is missing for a unary operator. `isRight` says that this is the right operand. */
  operate(operator: string, _other?: Value, _isRight?: boolean): Value {
    return this.refuse(`${operator} on ${this.label}`);
  }
  items(): Value[] {
    return this.refuse(`A loop over ${this.label}`);
  }
  length(): Value {
    return BigInt(this.items().length);
  }
  text(): string {
    return this.refuse(`${this.label} as text`);
  }
  truth(): boolean | Fork {
    return true;
  }
  /** Hears of each variable that it is assigned to. */
  assignedTo(_name: string): void {}

  protected refuse(what: string): never {
    return refuse(what);
  }

  /** One of `methods`, bound to this object. */
  protected method(methods: Methods<this>, name: string): Value {
    const method = own(methods, name) ?? this.refuse(`${this.label}.${name}`);
    return new Builtin(`${this.label}.${name}`, (args) => method(this, args), this.hasEffects);
  }
}

export type Methods<T> = Readonly<Record<string, (self: T, args: Args) => Value>>;

/** Gives several names the same entry of a table. */
export function each<T>(names: string, entry: T): Record<string, T> {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, entry]));
}

/** Gives each name an entry that is made from it. */
export function byName<T>(names: readonly string[], entryOf: (name: string) => T): Record<string, T> {
  return Object.fromEntries(names.map((name) => [name, entryOf(name)]));
}

export function own<T>(table: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

/** An object with only some methods, such as `df.na`, or with none. */
export class Namespace extends PyObject {
  readonly label: string;
  override readonly hasEffects: boolean;
  private readonly methods: Methods<Namespace>;

  constructor(label: string, methods: Methods<Namespace> = {}, hasEffects = false) {
    super();
    this.label = label;
    this.methods = methods;
    this.hasEffects = hasEffects;
  }

  override attribute(name: string): Value {
    return this.method(this.methods, name);
  }
}

/** What could not be worked out. It does no harm until a write depends on it. */
export class Unknown extends PyObject {
  readonly label = 'an unknown value';
  override readonly hasEffects: boolean;
  readonly reason: string;
  readonly line: number;

  constructor(reason: string, line: number, hasEffects: boolean) {
    super();
    this.reason = reason;
    this.line = line;
    this.hasEffects = hasEffects;
  }

  override truth(): never {
    return this.refuse();
  }
  protected override refuse(): never {
    throw new NotUnderstood(this);
  }
}

export class Builtin extends PyObject {
  readonly label: string;
  override readonly hasEffects: boolean;
  override readonly call: (args: Args) => Value;

  constructor(label: string, call: (args: Args) => Value, hasEffects = false) {
    super();
    this.label = label;
    this.call = call;
    this.hasEffects = hasEffects;
  }
}

export class Args {
  readonly positional: readonly Value[];
  readonly named: ReadonlyMap<string, Value>;

  constructor(positional: readonly Value[] = [], named: ReadonlyMap<string, Value> = new Map()) {
    this.positional = positional;
    this.named = named;
  }

  /** Null when it is not given. */
  get(index: number, name = ''): Value {
    return index < this.positional.length ? (this.positional[index] ?? null) : (this.named.get(name) ?? null);
  }

  text(index: number, name = ''): string {
    return asText(this.get(index, name));
  }

  /** For `f('a', 'b')` and `f(['a', 'b'])` alike. */
  get flat(): Value[] {
    return this.positional.flat();
  }

  /** Refuses any other keyword, which would otherwise be dropped. */
  only(...names: string[]): this {
    for (const name of this.named.keys()) if (!names.includes(name)) refuse(`The argument ${name}`);
    return this;
  }
}

export function mismatch(value: Value, wanted: string): never {
  if (value instanceof Unknown) throw new NotUnderstood(value);
  return refuse(`${value instanceof PyObject ? value.label : repr(value).slice(0, 40)} as ${wanted}`);
}

export function asText(value: Value): string {
  if (typeof value === 'string') return value;
  return value instanceof PyObject ? value.text() : mismatch(value, 'text');
}

export function asInteger(value: Value): number {
  return typeof value === 'bigint' ? Number(value) : mismatch(value, 'a whole number');
}

export function asBoolean(value: Value): boolean {
  const truth = truthOf(value);
  return typeof truth === 'boolean' ? truth : mismatch(value, 'true or false');
}

export function asDict(value: Value): Dict {
  return value instanceof Map ? known(value) : mismatch(value, 'a dict');
}

export function itemsOf(value: Value): Value[] {
  if (Array.isArray(value)) return known(value);
  if (value instanceof Map) return [...known(value).keys()];
  if (typeof value === 'string') return Array.from(settled(value));
  return value instanceof PyObject ? value.items() : mismatch(value, 'a list');
}

/** Lists and dicts that were changed in a way that is not known. */
export const spoiled = new WeakMap<object, Unknown>();

export function known<T extends object>(container: T): T {
  const cause = spoiled.get(container);
  if (cause) throw new NotUnderstood(cause);
  return container;
}

/** Text may hold `${name}`, or a mark for a query's result. It can be joined to other text, but not looked into. */
export function settled(text: string): string {
  const [open, name] = /\$\{(\w+)\}|\uE000/.exec(text) ?? [];
  if (!open) return text;
  throw new NotUnderstood(
    name
      ? `This depends on the value of ${name}, which is not given.`
      : 'This depends on the text of a query’s result.',
  );
}

export function truthOf(value: Value): boolean | Fork {
  if (value instanceof PyObject) return value.truth();
  if (typeof value === 'string') return settled(value) !== '';
  return typeof value === 'object' && value !== null ? itemsOf(value).length > 0 : Boolean(value);
}

/** Python's `str`. */
export function str(value: Value): string {
  return typeof value === 'string' || value instanceof PyObject ? asText(value) : repr(value);
}

/** Tuples print with round brackets, which SQL's IN relies on. */
export const tuples = new WeakSet<Value[]>();

export function tuple(items: readonly Value[]): Value[] {
  const made = [...items];
  tuples.add(made);
  return made;
}

export function repr(value: Value): string {
  if (value === null) return 'None';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'number')
    return Number.isInteger(value) && Math.abs(value) < 1e16 ? value.toFixed(1) : String(value);
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'string')
    return /^[^"\\\n]*'[^"\\\n]*$/.test(value)
      ? `"${value}"`
      : `'${value.replace(/['\\]/g, '\\$&').replaceAll('\n', '\\n')}'`;
  if (value instanceof PyObject) return refuse(`${value.label} inside text`);
  if (value instanceof Map)
    return sized(`{${[...known(value)].map((pair) => pair.map(repr).join(': ')).join(', ')}}`);
  const inner = sized(known(value).map(repr).join(', '));
  return tuples.has(value) ? `(${inner}${value.length === 1 ? ',' : ''})` : `[${inner}]`;
}

export function sized<T extends { readonly length: number }>(value: T): T {
  return value.length > MAX_SIZE ? refuse('A value this large') : value;
}
