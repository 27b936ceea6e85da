import { HeadpondError, type Span, unsupported } from '../../../core/errors.ts';
import { redact } from '../../../core/secrets.ts';
import { oneOf } from '../../../core/words.ts';
import { NOT_AN_ALIAS } from '../names.ts';
import { type Token, tokenize, valueOf } from '../tokens.ts';
import type { Identifier, QualifiedName } from '../tree.ts';

const MAX_NESTING = 100;

/** A node before it is given its span. */
export type Unplaced<Node> = Node extends unknown ? Omit<Node, 'span'> : never;

const UNCLOSED: Partial<Record<Token['kind'], string>> = {
  string: 'This string has no closing quote.',
  'quoted-name': 'This name has no closing backtick.',
  comment: 'This comment has no closing */.',
};

export function syntaxError(message: string, span: Span, hint?: string): HeadpondError {
  return new HeadpondError('syntax', message, { span: { start: span.start, end: span.end }, hint });
}

export function tooDeep(span: Span): HeadpondError {
  return new HeadpondError('limit', 'This SQL is nested too deeply.', {
    span,
    hint: 'Split it into temporary views, or use IN for a long list of choices.',
  });
}

/** A place in the tokens. A phrase is keywords and symbols, with spaces between: `ORDER BY`, `KEYS (`. */
export class Cursor {
  readonly text: string;
  readonly #tokens: Token[];
  /** What each token is as part of a phrase. */
  readonly #spellings: string[];
  readonly #closers = new Map<number, number>();
  #index = 0;
  #nesting = 0;

  constructor(text: string) {
    this.text = text;
    const tokens = tokenize(text);
    const last = tokens.at(-1);
    if (last?.unclosed) throw syntaxError(UNCLOSED[last.kind] ?? '', last);
    this.#tokens = tokens.filter(({ kind }) => kind !== 'comment');
    this.#spellings = this.#tokens.map((t) =>
      t.kind === 'word' || t.kind === 'symbol' ? t.text.toUpperCase() : '',
    );
    const open: number[] = [];
    this.#spellings.forEach((spelling, i) => {
      if (spelling === '(') open.push(i);
      if (spelling === ')') this.#closers.set(open.pop() ?? -1, i);
    });
  }

  /** Where the next token starts. */
  get start(): number {
    return this.peek()?.start ?? this.#end;
  }

  get #end(): number {
    return this.peek(-1)?.end ?? 0;
  }

  /** The next token's span. */
  get here(): Span {
    return { start: this.start, end: this.peek()?.end ?? this.start };
  }

  get atStatementEnd(): boolean {
    return !this.peek() || this.at(';');
  }

  /** From `start` to the end of the last token taken. */
  since(start: number): Span {
    return { start, end: this.#end };
  }

  peek(ahead = 0): Token | undefined {
    return this.#tokens[this.#index + ahead];
  }

  /** A keyword in upper case or a symbol; otherwise empty. */
  spelling(ahead = 0): string {
    return this.#spellings[this.#index + ahead] ?? '';
  }

  /** How far ahead the bracket is that closes the one `ahead`. */
  closer(ahead = 0): number | undefined {
    const index = this.#closers.get(this.#index + ahead);
    return index === undefined ? undefined : index - this.#index;
  }

  next(): Token {
    const token = this.peek() ?? this.fail('more');
    this.#index++;
    return token;
  }

  at(phrase: string, ahead = 0): boolean {
    const first = this.spelling(ahead);
    if (first === '' || !phrase.startsWith(first)) return false;
    return phrase === first || phrase.split(' ').every((part, i) => this.spelling(ahead + i) === part);
  }

  /** Takes the first of the phrases that comes next, and returns it. */
  choose<Phrase extends string>(...phrases: Phrase[]): Phrase | undefined {
    const found = phrases.find((phrase) => this.at(phrase));
    if (found) this.#index += found.split(' ').length;
    return found;
  }

  take(...phrases: string[]): boolean {
    return this.choose(...phrases) !== undefined;
  }

  expect<Phrase extends string>(...phrases: Phrase[]): Phrase {
    return (
      this.choose(...phrases) ??
      this.fail(oneOf(phrases.map((phrase) => (/^\w/.test(phrase) ? phrase : `"${phrase}"`))))
    );
  }

  /** Refuses by name what Spark has and Headpond lacks. */
  refuse(phrase: string, hint?: string): void {
    if (this.at(phrase)) throw unsupported(phrase, { span: this.here, hint });
  }

  fail(expected: string, hint?: string): never {
    const token = this.peek();
    const found = token ? quoted(token.text) : 'the end of the text';
    throw syntaxError(`Expected ${expected}, but found ${found}.`, this.here, hint ?? this.#likelyCause());
  }

  #likelyCause(): string | undefined {
    const text = this.peek()?.text ?? '';
    if (/^[‘’“”]$/.test(text)) return `Use straight quotes: ' or ".`;
    if (text === '$') return 'A variable is written ${name}, and needs a value first: SET name = value.';
    if (text === '?') return 'Parameters are not supported. Write the value in.';
    if (text === '#') return 'A comment starts with --.';
    if (this.spelling(-1) === ',') return 'There may be a comma too many.';
    return undefined;
  }

  /** Runs a rule, and gives its node the span of the tokens that it took. */
  placed<Node>(rule: (cursor: Cursor) => Node): Node & { span: Span } {
    const { start } = this;
    return { ...rule(this), span: this.since(start) };
  }

  /** Runs a rule that may recur. */
  nested<T>(rule: (cursor: Cursor) => T): T {
    if (++this.#nesting > MAX_NESTING) throw tooDeep(this.here);
    const result = rule(this);
    this.#nesting--;
    return result;
  }

  list<T>(rule: (cursor: Cursor) => T): T[] {
    const items = [rule(this)];
    while (this.take(',')) items.push(rule(this));
    return items;
  }

  bracketed<T>(rule: (cursor: Cursor) => T): T {
    this.expect('(');
    const result = rule(this);
    this.expect(')');
    return result;
  }

  bracketedList<T>(rule: (cursor: Cursor) => T): T[] {
    this.expect('(');
    const items = this.list(rule);
    if (!this.take(')')) this.fail('a comma or ")"');
    return items;
  }

  /** A list whose brackets may be left out. */
  looseList<T>(rule: (cursor: Cursor) => T): T[] {
    return this.at('(') ? this.bracketedList(rule) : this.list(rule);
  }

  /** One item, or several in brackets. */
  oneOrSeveral<T>(rule: (cursor: Cursor) => T): T[] {
    return this.at('(') ? this.bracketedList(rule) : [rule(this)];
  }

  /** Runs `rule` if the phrase comes next. */
  after<T>(phrase: string, rule: (cursor: Cursor) => T): T | undefined {
    return this.take(phrase) ? rule(this) : undefined;
  }

  atName(ahead = 0): boolean {
    return isName(this.peek(ahead));
  }

  atAlias(ahead = 0): boolean {
    return this.atName(ahead) && !NOT_AN_ALIAS.has(this.spelling(ahead));
  }

  atString(ahead = 0): boolean {
    return this.peek(ahead)?.kind === 'string';
  }
}

function quoted(text: string): string {
  const short = text.length > 40 ? `${text.slice(0, 40)}…` : text;
  return /^['"`]/.test(text) ? short : JSON.stringify(short);
}

export function identifier(c: Cursor): Identifier {
  if (!c.atName()) c.fail('a name');
  const span = c.here;
  const name = valueOf(c.next());
  if (name === '') throw syntaxError('A name cannot be empty.', span);
  return { name, span };
}

export function qualifiedName(c: Cursor): QualifiedName {
  const { start } = c;
  const parts = firstNames(c);
  while (c.take('.')) parts.push(identifier(c).name);
  return { parts, span: c.since(start) };
}

/** One name, or those of `IDENTIFIER('shop.' || 'orders')`. */
export function firstNames(c: Cursor): string[] {
  const { start } = c;
  if (!c.atString(2) || !c.take('IDENTIFIER (')) return [identifier(c).name];
  let text = string(c);
  while (c.take('||') && c.atString()) text += string(c);
  if (c.spelling(-1) === '||' || !c.take(')'))
    throw unsupported('IDENTIFIER of anything but strings and ||', { span: c.here });
  const tokens = tokenize(text);
  const isInPlace = (token: Token, i: number) =>
    i % 2 === 1 ? token.text === '.' : isName(token) && !token.unclosed && valueOf(token) !== '';
  if (tokens.length % 2 === 0 || !tokens.every(isInPlace))
    throw syntaxError(`${quoted(text)} is not a name.`, c.since(start));
  return tokens.filter(isName).map(valueOf);
}

function isName(token: Token | undefined): boolean {
  return token?.kind === 'word' || token?.kind === 'quoted-name';
}

export function alias(c: Cursor): Identifier | undefined {
  return c.take('AS') || c.atAlias() ? identifier(c) : undefined;
}

/** Strings side by side are one string. */
export function string(c: Cursor): string {
  if (!c.atString()) c.fail('a string in quotes');
  let value = '';
  while (c.atString()) value += valueOf(c.next());
  return value;
}

export const nameOrString = (c: Cursor): string => (c.atString() ? string(c) : identifier(c).name);

/** Everyone who can read a table can read its comments, so a secret in one is not kept. */
export const commentText = (c: Cursor): string => redact(string(c));

export function wholeNumber(c: Cursor): number {
  if (!/^\d{1,15}$/.test(c.peek()?.text ?? '')) c.fail('a whole number');
  return Number(c.next().text);
}

/** A number without its sign, if `isAllowed`. */
export function number(c: Cursor, expected: string, isAllowed: (value: number) => boolean): number {
  if (c.peek()?.kind !== 'number' || !isAllowed(Number(c.peek()?.text))) c.fail(expected);
  return Number(c.next().text);
}

export function lowerCase<Text extends string>(text: Text): Lowercase<Text> {
  return text.toLowerCase() as Lowercase<Text>;
}
