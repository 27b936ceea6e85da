/** Java's regular expressions in RE2's syntax. Whatever RE2 cannot do the same way is refused. */
import { unsupported } from '../../../core/errors.ts';
import { invalid } from '../value.ts';

export interface Regex {
  readonly source: string;
  readonly groups: number;
  readonly groupNames: ReadonlyMap<string, number>;
  /** Whether it can match no characters at all, and whether it can match some. */
  readonly canBeEmpty: boolean;
  readonly canConsume: boolean;
  /** It has `$` or a multi-line `^`, which treat line ends in ways that RE2's do not. */
  readonly lineAnchors: 'none' | 'last' | 'every';
}

interface Piece {
  readonly source: string;
  readonly canBeEmpty: boolean;
}

export const LINE_ENDS = String.raw`\n\r\x{85}\x{2028}\x{2029}`;
const SPACES = String.raw`\t-\r\x20`;
const CLASSES: Record<string, string> = {
  d: '0-9',
  w: '0-9A-Za-z_',
  s: SPACES,
  h: String.raw`\t\x20\xA0\x{1680}\x{180e}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}`,
  v: String.raw`\x0B\f${LINE_ENDS}`,
};
const NEGATED_CLASSES: Record<string, string> = { D: '\\D', W: '\\W', S: '[:^space:]' };
const POSIX = [
  'Lower',
  'Upper',
  'ASCII',
  'Alpha',
  'Digit',
  'Alnum',
  'Punct',
  'Graph',
  'Print',
  'Blank',
  'Cntrl',
  'XDigit',
  'Space',
];
const CONTROLS: Record<string, number> = { t: 9, n: 10, f: 12, r: 13, a: 7, e: 27 };
const MAX_REPEAT = 1000;
const MAX_DEPTH = 200;

export function translateRegex(pattern: string): Regex {
  return new Reader(pattern).read();
}

function character(code: number): string {
  const letter = String.fromCodePoint(code);
  return /\w/.test(letter) ? letter : `\\x{${code.toString(16)}}`;
}

class Reader {
  readonly #pattern: string;
  readonly #groupNames = new Map<string, number>();
  #rest: string;
  #flags = '';
  #groups = 0;
  #canConsume = false;
  #lineAnchors: Regex['lineAnchors'] = 'none';

  constructor(pattern: string) {
    this.#pattern = pattern;
    this.#rest = pattern.replace(
      /\\Q([^]*?)(?:\\E|$)|\\[^]/g,
      (escape, quoted?: string) => quoted?.replace(/\W/gu, '\\$&') ?? escape,
    );
  }

  read(): Regex {
    const piece = this.#alternatives(0);
    if (this.#rest) throw this.#malformed('a ) has no (');
    return {
      ...piece,
      groups: this.#groups,
      groupNames: this.#groupNames,
      canConsume: this.#canConsume,
      lineAnchors: this.#lineAnchors,
    };
  }

  #take(token: RegExp): RegExpExecArray | null {
    const match = token.exec(this.#rest);
    this.#rest = this.#rest.slice(match?.[0].length ?? 0);
    return match;
  }

  #malformed(why: string) {
    return invalid(`The regular expression ${this.#pattern} is malformed: ${why}.`);
  }

  #refused(what: string) {
    return unsupported(`${what} in a regular expression`, { hint: `The expression is ${this.#pattern}` });
  }

  #alternatives(depth: number): Piece {
    if (depth > MAX_DEPTH) throw this.#refused(`Nesting deeper than ${MAX_DEPTH}`);
    const branches: Piece[] = [];
    do {
      const pieces: Piece[] = [];
      while (!/^(?:[|)]|$)/.test(this.#rest)) pieces.push(this.#repeated(this.#atom(depth)));
      branches.push({
        source: pieces.map((p) => p.source).join(''),
        canBeEmpty: pieces.every((p) => p.canBeEmpty),
      });
    } while (this.#take(/^\|/));
    return {
      source: branches.map((b) => b.source).join('|'),
      canBeEmpty: branches.some((b) => b.canBeEmpty),
    };
  }

  #repeated(atom: Piece): Piece {
    const match = this.#take(/^(?:[*+?]|\{(\d+)(?:,(\d*))?\})([?+])?/);
    if (!match) return atom;
    const [whole, least, most, manner] = match;
    if (manner === '+') throw this.#refused('A possessive quantifier');
    if (most && Number(most) < Number(least)) throw this.#malformed(`${whole} counts down`);
    if (Number(most || least) > MAX_REPEAT) throw this.#refused(`A count above ${MAX_REPEAT}`);
    return {
      source: `(?:${atom.source})${whole}`,
      canBeEmpty: atom.canBeEmpty || /^[*?]/.test(whole) || Number(least) === 0,
    };
  }

  #atom(depth: number): Piece {
    if (this.#take(/^\(/)) return this.#group(depth);
    const anchor = this.#take(/^(?:[$^]|\\[AzZbB])/)?.[0];
    if (anchor) return { source: this.#anchor(anchor), canBeEmpty: true };
    if (/^[*+?{]/.test(this.#rest)) throw this.#malformed(`${this.#rest[0]} has nothing to repeat`);
    this.#canConsume = true;
    return { source: this.#oneCharacter(), canBeEmpty: false };
  }

  #anchor(anchor: string): string {
    if (this.#flags.includes('m') && anchor.length === 1) {
      this.#lineAnchors = 'every';
      return `(?m:${anchor})`;
    }
    if (anchor !== '$' && anchor !== '\\Z') return anchor;
    if (this.#lineAnchors === 'none') this.#lineAnchors = 'last';
    return '\\z';
  }

  #group(depth: number): Piece {
    if (/^\?<?[=!]/.test(this.#rest)) throw this.#refused('Look-ahead or look-behind');
    if (this.#rest.startsWith('?>')) throw this.#refused('An atomic group');
    const outer = this.#flags;
    const [, on = '', off = '', end] = this.#take(/^\?([a-zA-Z]*)(?:-([a-zA-Z]*))?([:)])/) ?? [];
    if (/[^ims]/.test(on)) throw this.#refused(`The flag (?${on.replace(/[ims]/g, '')})`);
    this.#flags = (outer + on).replace(/./g, (flag) => (off.includes(flag) ? '' : flag));
    if (end === ')') return { source: '', canBeEmpty: true };
    if (!end) {
      const name = this.#take(/^\?<([a-zA-Z][a-zA-Z\d]*)>/)?.[1];
      this.#groups++;
      if (name) this.#groupNames.set(name, this.#groups);
    }
    const inner = this.#alternatives(depth + 1);
    if (!this.#take(/^\)/)) throw this.#malformed('a ( has no )');
    this.#flags = outer;
    return { ...inner, source: `(${end ? '?:' : ''}${inner.source})` };
  }

  #oneCharacter(): string {
    if (this.#take(/^\./)) return this.#flags.includes('s') ? '(?s:.)' : `[^${LINE_ENDS}]`;
    if (this.#take(/^\\R/)) return `(?:\\r\\n|[${CLASSES.v}])`;
    if (this.#take(/^\[/)) return this.#bracketed();
    const named = this.#namedClass();
    if (named) return `[${named}]`;
    const code = this.#code();
    return this.#flags.includes('i') ? `[${this.#range(code, code)}]` : character(code);
  }

  #bracketed(): string {
    let members = this.#take(/^\^/)?.[0] ?? '';
    do {
      if (/^(?:\[|&&)/.test(this.#rest)) throw this.#refused('A character class inside another');
      const named = this.#namedClass();
      if (named) {
        members += named;
      } else {
        const low = this.#code();
        const high = this.#take(/^-(?![[\]])/) ? this.#code() : low;
        if (high < low) throw this.#malformed('a range runs backwards');
        members += this.#range(low, high);
      }
    } while (!this.#take(/^\]/));
    return `[${members}]`;
  }

  /** Java ignores the case of ASCII letters only, and RE2 of all, so the other case is spelled out. */
  #range(low: number, high: number): string {
    const span = (from: number, to: number) => (from > to ? '' : `${character(from)}-${character(to)}`);
    if (!this.#flags.includes('i')) return span(low, high);
    return (
      span(low, high) +
      span(Math.max(low, 65) + 32, Math.min(high, 90) + 32) +
      span(Math.max(low, 97) - 32, Math.min(high, 122) - 32)
    );
  }

  /** What goes between brackets for `\d`, `\p{Alpha}` and the like. */
  #namedClass(): string | undefined {
    const letter = this.#take(/^\\([dwshvDWS])/)?.[1];
    if (letter) return CLASSES[letter] ?? NEGATED_CLASSES[letter];
    const [, p, braced, bare] = this.#take(/^\\([pP])(?:\{([^}]*)\}|(\w))/) ?? [];
    const name = braced ?? bare;
    if (name === undefined) return undefined;
    const dependsOnCase = this.#flags.includes('i') && /^(?:Lower|Upper|(?:Is)?L[ult])$/.test(name);
    if (POSIX.includes(name) && !dependsOnCase) return `[:${p === 'P' ? '^' : ''}${name.toLowerCase()}:]`;
    const unicode =
      /^(?:Is)?([LMNPSZ][a-z]?|C[cfos])$|^Is(Latin|Greek|Cyrillic|Han|Arabic|Hebrew|Devanagari|Hiragana|Katakana|Hangul|Thai)$/.exec(
        name,
      );
    if (!unicode || dependsOnCase) throw this.#refused(`The class \\${p}{${name}}`);
    return `\\${p}{${unicode[1] ?? unicode[2]}}`;
  }

  #code(): number {
    const [, ...forms] =
      this.#take(/^\\(?:x\{([\da-fA-F]{1,5})\}|x([\da-fA-F]{2})|u([\da-fA-F]{4})|0([0-3]?[0-7]{1,2}))/) ?? [];
    const digits = forms.find((form) => form !== undefined);
    if (digits) return parseInt(digits, forms[3] ? 8 : 16);
    const [, escaped, plain] = this.#take(/^(?:\\([^])|([^\\]))/u) ?? [];
    const letter = escaped ?? plain;
    if (letter === undefined) throw this.#malformed('it ends too soon');
    if (escaped && /[1-9k]/.test(escaped)) throw this.#refused('A back-reference');
    if (escaped && /[a-zA-Z\d]/.test(escaped) && !CONTROLS[escaped])
      throw this.#refused(`The escape \\${escaped}`);
    return (escaped && CONTROLS[escaped]) || (letter.codePointAt(0) ?? 0);
  }
}
