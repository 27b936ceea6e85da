/*
 * Finds secrets in text: SQL that may not parse yet, a notebook, a comment or a message. A secret is the value of an
 * option or setting that is named as one, the password in a URL, a private key, or the value of a variable that is
 * used in one of those. A column named `password` is data.
 */

const SECRET_WORD =
  /(?:password|passwd|pwd|passphrase|secret|token|credentials?|user[._-]?info|jaas\.config|(?:secret|access|api|private|keystore|encryption)[._-]?key|account\.key[\w.-]{0,200})(?![\w.-])/gi;
const NAME_BEFORE = /(?<=(?<quote>[`'"]?)(?<![\w.-])(?<name>[\w.-]{1,300}))/y;
const GAP = String.raw`(?:\s|/\*[^*]{0,200}\*/|--[^\n]{0,200}\n){0,200}`;
const SEPARATOR = new RegExp(
  String.raw`(?<close>[\`'"]?)(?:${GAP}(?<sign>=>)${GAP}|[ \t]{0,200}(?<equals>[=:])(?:\s{0,200}(?=['"])|[ \t]*)|\s{1,200}(?=['"]))`,
  'y',
);

/** What comes before a name, and shows that it is no column's. */
const AFTER_SET = new RegExp(
  String.raw`(?<=(?:^|;|(?:\`{3}|~{3})[^\n]{0,80}\n)${GAP}SET\s{1,20}(?:hive(?:var|conf):)?)`,
  'iy',
);
const IN_SETTINGS =
  /(?<=(?:OPTIONS|PROPERTIES)\s{0,20}\([^()]{0,2000}|^-- settings: .{0,2000}|^settings:\r?\n(?: .{0,300}\r?\n){0,100} {1,8})/imy;
/** A URL's query, a JAAS line or a connection string. */
const IN_PAIRS = /(?<=[?&]|\w;|\w=[^\s,]{1,200}(?<!,) |LoginModule \w{1,10} )/y;
const SETTING_PREFIX = /^(spark|fs|hoodie|kafka|sasl|ssl|basic\.auth|bearer\.auth|schema\.registry)\./i;

const STRING = String.raw`(?:r'[^']*'|r"[^"]*"|'[^'\\]*(?:\\[^][^'\\]*)*'|"[^"\\]*(?:\\[^][^"\\]*)*")`;
/** One string, several that are joined, or a function of them. */
const STRINGS = new RegExp(
  String.raw`(?:\w*\(\s*){1,5}(?<inCall>${STRING}(?:\s*(?:,|\|\|)?\s*${STRING})*)|(?<joined>${STRING}(?:\s*(?:\|\|\s*)?${STRING})*)`,
  'diy',
);
const WORD = /[^\s,;)&'"`]*/y;
/** In a URL's query, punctuation ends a value only before a space. */
const QUERY_VALUE = /(?:\\.|[^\s,;)&'"`\\]|[,;)]+(?=[^\s,;)]))*/y;
const REST_OF_LINE = /[^\r\n]*/y;
const REST_OF_STATEMENT = /(?:"[^"\n]*"|'[^'\n]*'|[^;\r\n])*/y;
const REST_OF_STRING = { "'": /(?:\\.|[^'\\\n])*/y, '"': /(?:\\.|[^"\\\n])*/y, '`': /[^`\n]*/y };

/** `host:8080/a@b` may be a login with the password `8080/a`. Only a query's value or a list shows a port. */
const NO_PORT = String.raw`(?!\d+(?:/[^\s@'"]{0,500})?(?:[?&]\w+=|,))`;
const URL_PASSWORD = new RegExp(
  String.raw`://[^\s:/'"\`]{0,200}:${NO_PORT}((?:\\.|[^\s'"\`\\]){1,500})@`,
  'dg',
);
/** A string or a value that is an address may have spaces and the other kind of quote in its password. */
const ADDRESS_PASSWORDS = ["'", '"'].map(
  (quote) =>
    new RegExp(
      String.raw`(?:^|${quote})(?:postgres(?:ql)?://[^:/'"\n]{0,200}:(?!\d+(?:/[^@'"\n]{0,500})?[?&]\w+=)|[a-z:+]{1,30}://[^\s:/'"]{0,200}:(?!\d+[\s/?#,]))((?:\\.|${quote}${quote}|[^${quote}\\\n]){1,500})@`,
      'dg',
    ),
);
/** A connection string may start with its password. */
const FIRST_PAIR = /(?:^|['"])(?:password|pwd)=([^\s;'"]{1,500})[; ]+\w[\w ]{0,30}=/dgi;
/** A variable before the `@` of a URL may hold both the user and the password. */
const LOGIN = /:\/\/(\$\{[\w:.-]{1,200}\})@/dg;
const JOIN = String.raw`['"]\s{0,200}(?:(?:\|\||,)\s{0,200})?['"]`;
const JOINED_PASSWORD = new RegExp(
  String.raw`://[^\s:/'"]{0,200}:${JOIN}((?:\\.|[^\\\n]){1,500}?)${JOIN}@`,
  'dg',
);
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----((?:[^-]|-(?!----))+)/dg;

const REFERENCE = String.raw`\$\{(?:env|secret):\w+\}`;
/** A reference, alone, after a user's name, or as a JAAS line's last value. */
const ONLY_REFERS = new RegExp(
  String.raw`^(?:(?:[^:\s]*:)?${REFERENCE}|(?![^]*(?:password|secret|token)\s*=(?!\s*\\?["']${REFERENCE}))[^]*=\s*\\?["']${REFERENCE}[^]*)$`,
  'i',
);

const VARIABLE = /\$\{(?:(?:hivevar|hiveconf|spark|sparkconf):)?([\w.-]+)\}/g;

type Range = readonly [start: number, end: number];

/** Whether an option, setting or property of this name holds a secret. */
export function isSecretName(name: string): boolean {
  return [...name.matchAll(SECRET_WORD)].some((word) => word.index + word[0].length === name.length);
}

/** Whether a value names its secret, as `${env:NAME}` does, and so gives nothing away. */
export function onlyRefersToSecret(value: string): boolean {
  return ONLY_REFERS.test(value);
}

/** Each secret is given to `replace` as it was typed, without its outer quotes. */
export function replaceSecrets(text: string, replace: (typed: string, start: number) => string): string {
  const direct = secretsIn(text);
  const logins = variablesIn(text, found(text, LOGIN)).filter((range) => text.slice(...range).includes(':'));
  const ranges = [...direct, ...variablesIn(text, direct), ...logins].sort(
    (a, b) => a[0] - b[0] || b[1] - a[1],
  );
  let [result, done] = ['', 0];
  for (const [first, end] of ranges) {
    const start = Math.max(first, done);
    const typed = text.slice(start, end);
    // A variable's name stays, so that the value that it is given can still be found.
    if (typed.replace(VARIABLE, '').trim() === '' || onlyRefersToSecret(typed)) continue;
    result += text.slice(done, start) + replace(typed, start);
    done = end;
  }
  return result + text.slice(done);
}

/** The names of the variables that the text uses where a secret goes. */
export function secretVariables(text: string): string[] {
  return text.includes('${') ? namesIn(text, [...secretsIn(text), ...found(text, LOGIN)]) : [];
}

/** For text that is shown or logged. What it leaves in a secret's place is refused if it is ever run. */
export function redact(text: string): string {
  return replaceSecrets(text, () => REDACTED);
}

export const REDACTED = '${secret:redacted}';

/** A setting's or property's value, for showing. */
export function redactValue(name: string, value: string): string {
  return isSecretName(name) && !onlyRefersToSecret(value) ? REDACTED : redact(value);
}

function secretsIn(text: string): Range[] {
  const unnamed = [URL_PASSWORD, ...ADDRESS_PASSWORDS, JOINED_PASSWORD, FIRST_PAIR, PRIVATE_KEY];
  return [
    ...valuesAfter(text, text.matchAll(SECRET_WORD)),
    ...unnamed.flatMap((pattern) => found(text, pattern)),
  ];
}

function found(text: string, pattern: RegExp): Range[] {
  return Array.from(text.matchAll(pattern), ({ indices }): Range => indices?.[1] ?? [0, 0]);
}

function namesIn(text: string, ranges: readonly Range[]): string[] {
  return ranges.flatMap((range) =>
    Array.from(text.slice(...range).matchAll(VARIABLE), ([, name = '']) => name),
  );
}

/** The values that the text gives to the variables that these secrets are made of. */
function variablesIn(text: string, secrets: readonly Range[], seen = new Set<string>()): Range[] {
  const names = new Set(namesIn(text, secrets).filter((name) => !seen.has(name)));
  if (names.size === 0) return [];
  const mentions = [...text.matchAll(/[\w.-]+/g)].filter(([word]) => names.has(word));
  const values = [...valuesAfter(text, mentions)];
  return [...values, ...variablesIn(text, values, new Set([...seen, ...names]))];
}

function* valuesAfter(text: string, names: Iterable<RegExpExecArray>): Generator<Range> {
  let done = 0;
  for (const word of names) {
    const range = word.index < done ? undefined : valueAfter(text, word.index + word[0].length);
    if (!range) continue;
    yield range;
    done = range[1];
  }
}

/** The value that follows the name that ends at `end`, if that name is an option's or a setting's. */
function valueAfter(text: string, end: number): Range | undefined {
  const at = (pattern: RegExp, index: number) => Object.assign(pattern, { lastIndex: index }).exec(text);
  const separator = at(SEPARATOR, end);
  if (!separator) return undefined;
  const { close, sign, equals } = separator.groups ?? {};
  const { quote = '', name = '' } = at(NAME_BEFORE, end)?.groups ?? {};
  const [nameStart, start] = [end - name.length - quote.length, end + separator[0].length];
  const upTo = (pattern: RegExp): Range => [start, start + (at(pattern, start)?.[0].trimEnd().length ?? 0)];
  const quoted = (): Range | undefined => {
    const { inCall, joined } = at(STRINGS, start)?.indices?.groups ?? {};
    const [first, last] = inCall ?? joined ?? [];
    if (first !== undefined && last !== undefined)
      return [first + (/r/i.test(text.charAt(first)) ? 2 : 1), last - 1];
    // A string that is still being typed.
    return /['"]/.test(text.charAt(start)) ? [start + 1, upTo(REST_OF_LINE)[1]] : undefined;
  };

  if (sign) return quoted() ?? upTo(WORD);
  if (equals === '=' && at(AFTER_SET, nameStart))
    return /['"]/.test(text.charAt(start)) ? quoted() : upTo(REST_OF_STATEMENT);
  if (separator[0] === '=' && !quote && at(IN_PAIRS, nameStart))
    return quoted() ?? upTo(/[?&]/.test(text.charAt(nameStart - 1)) ? QUERY_VALUE : WORD);
  const isSetting = SETTING_PREFIX.test(name) || (quote !== '' && quote !== '`' && name.includes('.'));
  if (!isSetting && !at(IN_SETTINGS, nameStart)) return undefined;
  if (quote && !close)
    return (equals && upTo(REST_OF_STRING[quote as keyof typeof REST_OF_STRING])) || undefined;
  if (!equals || close) return quoted() ?? (equals === '=' ? upTo(WORD) : undefined);
  return /['"]/.test(text.charAt(start)) ? quoted() : upTo(REST_OF_LINE);
}
