import { slicesOf } from '../../core/collections.ts';
import { arrayOf, type DataType, field, STRING, structOf } from '../../core/types.ts';
import type { Job } from '../../table/job.ts';
import { MAX_LEVELS } from '../readers.ts';
import type { TextFile } from '../text-file.ts';
import { type Form, literally, mayLoseDigits, NUMBERS, survivesDouble, THOUSANDTHS, TRUTH } from './forms.ts';
import { endOf, skim } from './skim.ts';

/** Past these, compiling the expression costs more than it saves. */
const MAX_WIDENINGS = 100;
const MAX_PATTERN = 200_000;
const MEMBERS_AT_ONCE = 32;

const UNESCAPED = String.raw`[^"\\\0-\x1f\ufffd]*`;
const CODE_UNIT = String.raw`u(?![dD][89a-fA-F])[\da-fA-F]{4}`;
const SURROGATES = String.raw`u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2}`;
const TEXT: Form = {
  pattern: String.raw`"${UNESCAPED}(?:\\(?:["\\/bfnrt]|${CODE_UNIT}|${SURROGATES})${UNESCAPED})*"`,
  type: STRING,
  wider: [],
};
const NULL: Form = { pattern: '(?!)', type: STRING, wider: [TEXT, TRUTH, ...NUMBERS] };

/** What the values at one place in the documents look like. */
type Outline =
  | Form
  | { readonly element: Outline }
  /** `members` are in the order in which they were first seen, and `order` is the one in which lines have them. */
  | { readonly members: ReadonlyMap<string, Outline>; readonly order: readonly string[] };

export interface PlainJson {
  readonly type: DataType;
  /** Whether some number would not be printed as it was written, were it read as text. */
  readonly hasLongFractions: boolean;
}

/** The type of files of JSON Lines whose keys keep one order, and whose values have plain forms. */
export async function plainJsonType(job: Job, files: readonly TextFile[]): Promise<PlainJson | undefined> {
  let outline: Outline | undefined = { members: new Map(), order: [] };
  let [line, widenings, hasLongFractions] = [[/(?!)/y], 0, false];

  function take(chunk: string): number {
    // On a line that is cut off, the expression would try every later key in place of each.
    const text = chunk.slice(0, chunk.lastIndexOf('\n') + 1);
    let at = 0;
    while (outline) {
      for (let end = at; end >= 0; end = endOfAll(line, text, at)) at = end;
      const end = text.indexOf('\n', at);
      if (end < 0) break;
      outline = widenings++ < MAX_WIDENINGS ? widenByLine(outline, text.slice(at, end)) : undefined;
      line = outline ? expressionsOf(outline) : [];
      if (endOfAll(line, text, at) <= at) outline = undefined;
      hasLongFractions = outline !== undefined && formsOf(outline).some(mayLoseDigits);
    }
    if (hasLongFractions && !survivesDouble(text.slice(0, at))) outline = undefined;
    return outline ? at : 0;
  }

  for (const file of files) if (!(await skim(job, file, '\n', take))) return undefined;
  return outline && widenings > 0 ? { type: typeOf(outline), hasLongFractions } : undefined;
}

/** Expressions that match a line between them. One for all of a wide line would be several times as slow. */
function expressionsOf(outline: Outline): RegExp[] {
  const pieces = 'members' in outline ? [String.raw`\{`, ...membersOf(outline), String.raw`\}\r?\n`] : [];
  const patterns = slicesOf(pieces, MEMBERS_AT_ONCE).map((some) => some.join(''));
  return patterns.every(({ length }) => length < MAX_PATTERN)
    ? patterns.map((each) => new RegExp(each, 'y'))
    : [];
}

function endOfAll(expressions: readonly RegExp[], text: string, start: number): number {
  let at = start;
  for (const expression of expressions) if ((at = endOf(expression, text, at)) < 0) break;
  return at;
}

function widenByLine(outline: Outline, line: string): Outline | undefined {
  // JSON.parse would forget how each number was written.
  const marked = line.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|(-?\d[\d.eE+-]*)/g, (token, number) =>
    number ? `"\\u0000${token}"` : token,
  );
  try {
    return line.startsWith('{') ? widen(outline, JSON.parse(marked), 0) : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined if no plain outline takes both the value and what `outline` takes. */
function widen(outline: Outline, value: unknown, level: number): Outline | undefined {
  if (value === null) return outline;
  if (level > MAX_LEVELS) return undefined;
  if (Array.isArray(value)) {
    const known = outline === NULL ? NULL : 'element' in outline ? outline.element : undefined;
    const element = value.reduce<Outline | undefined>((all, one) => all && widen(all, one, level + 1), known);
    return element && { element };
  }
  if (typeof value === 'object') {
    const known = outline === NULL ? { members: [], order: [] } : 'members' in outline && outline;
    if (!known) return undefined;
    const members = new Map<string, Outline>(known.members);
    for (const [key, one] of Object.entries(value)) {
      const member = widen(members.get(key) ?? NULL, one, level + 1);
      if (!member) return undefined;
      members.set(key, member);
    }
    return { members, order: interleave(known.order, Object.keys(value)) };
  }
  if (!('wider' in outline)) return undefined;
  const token =
    typeof value !== 'string' ? JSON.stringify(value) : value.startsWith('\0') ? value.slice(1) : '""';
  const forms = [outline, ...outline.wider].filter((form) => form !== THOUSANDTHS);
  return forms.find(({ pattern }) => new RegExp(`^(?:${pattern})$`).test(token));
}

/** Puts each of a line's keys after the one before it, and keeps the places of the keys that the line lacks. */
function interleave(known: readonly string[], seen: readonly string[]): string[] {
  const order = [...known];
  let last = -1;
  for (const key of seen) {
    const place = order.indexOf(key);
    if (place >= 0 && place < last) order.splice(last, 0, ...order.splice(place, 1));
    else if (place < 0) order.splice(++last, 0, key);
    else last = place;
  }
  return order;
}

function patternOf(outline: Outline): string {
  if ('wider' in outline) return outline.pattern;
  if ('element' in outline) return String.raw`\[(?:${orNull(outline.element)}(?:, ?(?![\] ])|(?=\])))*\]`;
  return `\\{${membersOf(outline).join('')}\\}`;
}

function membersOf({ members, order }: Extract<Outline, { order: unknown }>): string[] {
  return order.map(
    (key) => `(?:${literally(JSON.stringify(key))}: ?${orNull(members.get(key))}(?:, ?(?=")|(?=\\})))?`,
  );
}

function orNull(outline: Outline = NULL): string {
  return `(?:${patternOf(outline)}|null)`;
}

function formsOf(outline: Outline): Form[] {
  if ('wider' in outline) return [outline];
  return 'element' in outline ? formsOf(outline.element) : [...outline.members.values()].flatMap(formsOf);
}

function typeOf(outline: Outline): DataType {
  if ('wider' in outline) return outline.type ?? STRING;
  if ('element' in outline) return arrayOf(typeOf(outline.element));
  return structOf(Array.from(outline.members, ([key, member]) => field(key, typeOf(member))));
}
