import {
  type ClauseName,
  type Clauses,
  DEFAULT_FORMAT,
  hasName,
  HeadpondError,
  isFormatName,
  KINDS,
  kindsOf,
  parseName,
  parseQuery,
  parseRule,
  quoteName,
  type RuleText,
  sameName,
  type TableKind,
  textOf,
  usingClause,
  withClauses,
} from '../../../engine/browser.ts';

/* What the form's fields read from a rule's text, and write back. Each write throws rather than break it. */

const OPENINGS = {
  from: 'FROM',
  where: 'WHERE',
  deleteWhen: 'APPLY AS DELETE WHEN',
  truncateWhen: 'APPLY AS TRUNCATE WHEN',
  sequenceBy: 'SEQUENCE BY',
} as const;

export type TextClause = keyof typeof OPENINGS;

export function bodyOf({ text, apply }: RuleText, name: TextClause): string {
  const clause = apply[name];
  if (!clause) return '';
  const opening = new RegExp(`^${OPENINGS[name].replaceAll(' ', '\\s+')}\\s*`, 'i');
  return textOf(text, clause)
    .replace(opening, '')
    .replace(/\s*\n\s*/g, ' ');
}

export function withBody(rule: RuleText, name: TextClause, body: string): string {
  const text = checked(rule, { [name]: body ? `${OPENINGS[name]} ${body}` : null });
  // A half-typed clause can parse by taking the next one's keyword for a name, and a comment can hide one.
  const after = parseRule(text);
  const others = (of: RuleText | undefined) =>
    Object.keys(of?.apply ?? {})
      .filter((clause) => clause !== name && of?.apply[clause as ClauseName])
      .sort()
      .join();
  if (after && others(after) === others(rule) && bodyOf(after, name) === body) return text;
  throw new HeadpondError('syntax', 'This is not a whole expression.');
}

export function checked(rule: RuleText, clauses: Clauses): string {
  const text = withClauses(rule, clauses);
  parseRule(text);
  return text;
}

export function withTarget({ text, apply }: RuleText, name: string): string {
  parseName(name);
  const edited = text.slice(0, apply.target.span.start) + name + text.slice(apply.target.span.end);
  parseRule(edited);
  return edited;
}

export function requireOrder(order: string): string {
  if (order) parseQuery(`SELECT 1 ORDER BY ${order}`);
  return order;
}

export type Creates = TableKind | 'existing';

export function createsOf({ apply: { using } }: RuleText): Creates {
  if (!using) return 'existing';
  const kinds = kindsOf(isFormatName(using.format.name) ? using.format.name : DEFAULT_FORMAT);
  const isAsked = (kind: TableKind) =>
    Object.entries(KINDS[kind].properties).every(([name, value]) =>
      sameName(using.properties[name] ?? '', value),
    );
  return kinds.findLast(isAsked) ?? kinds[0];
}

export function withCreates(rule: RuleText, creates: Creates): string {
  if (creates === 'existing') return checked(rule, { using: null });
  const { format, properties: own } = KINDS[creates];
  const kinds = kindsOf(format);
  const { using } = rule.apply;
  const kept = Object.entries(using?.format.name === format ? using.properties : {}).filter(
    ([name]) => !kinds.some((kind) => name in KINDS[kind].properties),
  );
  const properties = { ...(creates !== kinds[0] && own), ...Object.fromEntries(kept) };
  return checked(rule, { using: usingClause(rule, { format, properties }) });
}

export function withKeys(rule: RuleText, names: readonly string[]): string {
  return checked(rule, { keys: `KEYS (${names.map(quoteName).join(', ')})` });
}

/** Which of the source's columns the rule stores. */
export function storedOf({ apply: { columns } }: RuleText, all: readonly string[]): string[] {
  const isNamed = (name: string) => columns?.names.some((one) => sameName(one.name, name));
  return all.filter((name) => (columns && !columns.except ? isNamed(name) : !isNamed(name)));
}

export function withStored(rule: RuleText, all: readonly string[], stored: readonly string[]): string {
  const { columns } = rule.apply;
  if (columns && !columns.except) {
    const hidden = columns.names.map(({ name }) => name).filter((name) => !hasName(all, name));
    return checked(rule, { columns: `COLUMNS ${[...stored, ...hidden].map(quoteName).join(', ')}` });
  }
  const left = all.filter((name) => !stored.includes(name));
  return checked(rule, {
    columns: left.length > 0 ? `COLUMNS * EXCEPT (${left.map(quoteName).join(', ')})` : null,
  });
}
