import { HeadpondError } from '../../core/errors.ts';
import { edited } from '../../sql/syntax/edits.ts';
import { isBatchJob } from '../../sql/syntax/grammar/job.ts';
import { quoteString } from '../../sql/syntax/names.ts';
import { parseScript } from '../../sql/syntax/parse.ts';
import { quoteTerm } from '../../sql/syntax/partition-terms.ts';
import { textOf } from '../../sql/syntax/place.ts';
import type { ApplyChanges, Properties, RuleBody } from '../../sql/syntax/tree.ts';

/* Edits to a rule's text that leave the rest of it, comments included, as the user wrote it. */

const CLAUSES = [
  'using',
  'from',
  'keys',
  'where',
  'ignoreNullUpdates',
  'deleteWhen',
  'truncateWhen',
  'sequenceBy',
  'columns',
  'storedAs',
  'trackHistory',
] as const;

export type ClauseName = (typeof CLAUSES)[number];

/** A statement, and the text that its spans point into. */
export interface RuleText {
  readonly text: string;
  readonly apply: ApplyChanges;
}

/** Each clause's new text, keywords included. Null removes it. */
export type Clauses = Partial<Record<ClauseName, string | null>>;

/** The same for a rule that may also be a job. */
export interface BodyText {
  readonly text: string;
  readonly body: RuleBody;
}

/** Undefined unless the text is one APPLY CHANGES or one job. Throws if it does not parse. */
export function parseBody(text: string): BodyText | undefined {
  const [body, another] = parseScript(text);
  return body && !another && (body.kind === 'apply-changes' || isBatchJob(body)) ? { text, body } : undefined;
}

export function requireBody(text: string): BodyText {
  const rule = parseBody(text);
  if (rule) return rule;
  throw new HeadpondError('invalid', 'A rule is one APPLY CHANGES, MERGE, INSERT or BEGIN … END block.', {
    hint: 'Move other statements to a cell of their own.',
  });
}

/** Undefined unless the text is one APPLY CHANGES. Throws if it does not parse. */
export function parseRule(text: string): RuleText | undefined {
  const apply = parseBody(text)?.body;
  return apply?.kind === 'apply-changes' ? { text, apply } : undefined;
}

export function requireRule(text: string): RuleText {
  const rule = parseRule(text);
  if (rule) return rule;
  throw new HeadpondError('invalid', 'A rule is one APPLY CHANGES statement.', {
    hint: 'Move other statements to a cell of their own.',
  });
}

export function withClauses({ text, apply }: RuleText, clauses: Clauses): string {
  const gap = textOf(text, apply).includes('\n') ? '\n' : ' ';
  const edits = CLAUSES.flatMap((name, order) => {
    const [clause, span] = [clauses[name], apply[name]?.span];
    if (clause === undefined) return [];
    if (span && clause !== null) return [{ ...span, text: clause }];
    if (span) return [{ start: startOfGap(text, span.start), end: span.end, text: '' }];
    const after = CLAUSES.slice(0, order).findLast((earlier) => apply[earlier]);
    const { end } = (after && apply[after]?.span) ?? apply.target.span;
    return clause === null ? [] : [{ start: end, end, text: gap + clause }];
  });
  return edited(text, edits);
}

/** The line break that ends a comment must stay, or the comment would swallow the next clause. */
function startOfGap(text: string, at: number): number {
  const before = text.slice(0, at).trimEnd();
  return before.slice(before.lastIndexOf('\n') + 1).includes('--') ? at : before.length;
}

export function sequenceTexts(rule: RuleText): string[] {
  return rule.apply.sequenceBy?.expressions.map((expression) => textOf(rule.text, expression)) ?? [];
}

export function sequenceClause(parts: readonly string[]): string {
  return `SEQUENCE BY ${parts.join(', ')}`;
}

interface Using {
  readonly format: string;
  readonly partitionBy?: readonly string[];
  readonly properties?: Properties;
  /** Null leaves it out. */
  readonly location?: string | null;
}

/** The rule's USING clause, with whatever `changes` does not mention left as it is. */
export function usingClause({ apply: { using } }: RuleText, changes: Using): string {
  const {
    format,
    partitionBy = using?.partitionBy.map(({ name }) => name) ?? [],
    properties = using?.properties ?? {},
    location = using?.location,
  } = changes;
  const pairs = Object.entries(properties).map(
    ([name, text]) => `${/^\w+$/.test(name) ? name : quoteString(name)} = ${quoteString(text)}`,
  );
  return [
    `USING ${format}`,
    partitionBy.length > 0 && `PARTITIONED BY (${partitionBy.map(quoteTerm).join(', ')})`,
    location != null && `LOCATION ${quoteString(location)}`,
    using?.comment !== undefined && `COMMENT ${quoteString(using.comment)}`,
    pairs.length > 0 && `TBLPROPERTIES (${pairs.join(', ')})`,
  ]
    .filter(Boolean)
    .join(' ');
}

const EXPECTATION = /^[ \t]*--[ \t]*EXPECT ORDER BY[ \t]+(.*\S)[ \t]*(?:\r?\n|$)/im;

/** A rule cell keeps the true order in a comment, so that it is still a statement that runs anywhere. */
export function expectedOrder(text: string): string | undefined {
  return EXPECTATION.exec(text)?.[1];
}

export function withExpectedOrder(text: string, order: string): string {
  return (order.trim() ? `-- EXPECT ORDER BY ${order.trim()}\n` : '') + text.replace(EXPECTATION, '');
}
