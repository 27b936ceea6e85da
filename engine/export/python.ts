const WIDTH = 110;
const INDENT = '    ';

/** A value to write as Python. A Map is a dict. Text only ever becomes a string literal. */
export type Python = string | number | boolean | readonly Python[] | ReadonlyMap<string, Python> | Call;

/** A class of the `cdc` package, with keyword arguments. Those that are undefined or empty keep their defaults. */
export interface Call {
  readonly module: string;
  readonly name: string;
  readonly args: ReadonlyMap<string, Python>;
}

export function call(path: `${string}.${string}`, args: Readonly<Record<string, Python | undefined>>): Call {
  const [module = '', name = ''] = path.split('.');
  const given = Object.entries(args).filter(
    (entry): entry is [string, Python] => entry[1] !== undefined && !isEmpty(entry[1]),
  );
  return { module, name, args: new Map(given) };
}

function isEmpty(value: Python): boolean {
  return typeof value === 'object' && !('module' in value) && childrenOf(value).length === 0;
}

function childrenOf(value: Python): readonly Python[] {
  if (typeof value !== 'object') return [];
  return [...('module' in value ? value.args : value).values()];
}

/** Every call in a value, the outermost first. */
export function callsIn(value: Python): Call[] {
  const own = typeof value === 'object' && 'module' in value ? [value] : [];
  return [...own, ...childrenOf(value).flatMap(callsIn)];
}

/** On one line where it fits after `taken` characters, and otherwise an item to a line. */
export function toPython(value: Python, indent = '', taken = 0): string {
  if (typeof value === 'string') return stringLiteral(value);
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'number') return String(value);

  const inner = indent + INDENT;
  const item = (label: string, own: Python) => label + toPython(own, inner, inner.length + label.length);
  const [open, items, close] =
    'module' in value
      ? [`${value.name}(`, [...value.args].map(([name, own]) => item(`${name}=`, own)), ')']
      : 'get' in value
        ? ['{', [...value].map(([key, own]) => item(`${stringLiteral(key)}: `, own)), '}']
        : ['[', value.map((own) => item('', own)), ']'];
  const line = open + items.join(', ') + close;
  if (taken + line.length < WIDTH && !line.includes('\n')) return line;
  return `${open}\n${items.map((own) => `${inner}${own},\n`).join('')}${indent}${close}`;
}

/** JSON's escapes are all Python's too. Text of several lines keeps them. */
function stringLiteral(text: string): string {
  const lines = text.split('\n').map((line) => JSON.stringify(line).slice(1, -1));
  return lines.length === 1 ? `"${lines.join('')}"` : `"""${lines.join('\n')}"""`;
}
