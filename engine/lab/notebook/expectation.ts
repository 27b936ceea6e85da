import { attempt, HeadpondError } from '../../core/errors.ts';
import { trimBlankLines } from './blocks.ts';
import { parseEvents } from './events.ts';
import { type CellContent, sameContent } from './notebook.ts';
import { drawTable, isRule, linesOf, readRow, type Row } from './pipe-table.ts';

/**
 * The body of an expectation cell: SQL, then sections that each start with a comment line.
 *
 *     SELECT train FROM schedule
 *     -- expect rows                (or: -- expect error: some of its words)
 *     | train |
 *     | 12009 |
 *     -- prompt: Take the cancelled train off the board.
 *     -- hint: …
 *     -- solution                   (or: -- solution for CELL_NAME)
 *     APPLY CHANGES …
 *     -- unseen: What a wrong answer gets wrong.
 *     | op | train INT |            (or: SQL, with a line "-- answer" where the answer runs)
 *     -- expect rows
 *     | train |
 */
export interface Expectation {
  /** It starts the cell's text, so spans in one are spans in the other. */
  readonly query: string;
  readonly expected: ExpectedRows | { readonly kind: 'error'; readonly words: string };
  readonly exercise?: Exercise;
}

export interface ExpectedRows {
  readonly kind: 'rows';
  /** Empty when no rows are expected, whatever their columns. */
  readonly columns: readonly string[];
  readonly rows: readonly Row[];
}

export interface Exercise {
  /** Markdown, like the hint. */
  readonly prompt: string;
  readonly hint?: string;
  /** The text that the answer cell should have. */
  readonly solution: string;
  /** The answer cell's name. Without one it is the nearest cell above that runs. */
  readonly answer?: string;
  /** What the answer must also get right. */
  readonly unseen: readonly (UnseenEvents | UnseenScript)[];
}

interface Unseen {
  /** What to tell a learner whose answer fails it. */
  readonly explanation: string;
  readonly expected: ExpectedRows;
}

/** In every order of arrival, these events must leave the expected rows in a rule's table. */
export interface UnseenEvents extends Unseen {
  readonly kind: 'events';
  /** As in an events cell. */
  readonly events: string;
}

/** Statements to run around the answer, in an empty workspace. The last one gives the rows. */
export interface UnseenScript extends Unseen {
  readonly kind: 'script';
  readonly before: string;
  readonly after: string;
}

const SECTION = /^--[ \t]*(expect rows|expect error|prompt|hint|solution)(?: for (\w+))?[ \t\r]*(?::|$)/gim;

const UNSEEN = /^(?=--[ \t]*unseen:)/im;

/** Five events arrive in 120 orders. */
const MOST_UNSEEN_EVENTS = 5;

export function parseExpectation(whole: string): Expectation {
  // Only after a solution does that comment start a case.
  const solutionAt =
    [...whole.matchAll(SECTION)].find((mark) => mark[1]?.toLowerCase() === 'solution')?.index ?? whole.length;
  const [ending = '', ...cases] = whole.slice(solutionAt).split(UNSEEN);
  const text = whole.slice(0, solutionAt) + ending;
  const marks = [...text.matchAll(SECTION)];
  const sections = new Map(
    marks.map((mark, i) => {
      const start = mark.index + mark[0].length;
      return [mark[1]?.toLowerCase(), { start, body: text.slice(start, marks[i + 1]?.index), name: mark[2] }];
    }),
  );
  const rows = sections.get('expect rows');
  const error = sections.get('expect error');
  if (!rows === !error || sections.size < marks.length) {
    throw new HeadpondError('syntax', 'An expectation is a query and one expected outcome.', {
      hint: 'Follow the query with "-- expect rows" and a table, or with "-- expect error: some of its words".',
    });
  }
  const query = text.slice(0, marks[0]?.index).trimEnd();
  const expected = rows
    ? readRows(rows.body, rows.start)
    : { kind: 'error' as const, words: error?.body.trim() ?? '' };
  const [prompt, hint, solution] = ['prompt', 'hint', 'solution'].map((name) => sections.get(name));
  if (!prompt && !hint && !solution) return { query, expected };
  if (!prompt || !solution)
    throw new HeadpondError('syntax', 'An exercise needs both "-- prompt" and "-- solution".');
  const exercise = {
    prompt: prose(prompt.body),
    hint: hint && prose(hint.body),
    solution: trimBlankLines(solution.body),
    answer: solution.name,
    unseen: cases.map(readUnseen),
  };
  return { query, expected, exercise };
}

function readUnseen(text: string): UnseenEvents | UnseenScript {
  const [, words = '', body = '', rows] =
    /^--[ \t]*unseen:(.*(?:\n--(?![ \t]*answer\s*$).*)*)\n([^]*?)^--[ \t]*expect rows\s*$([^]*)/im.exec(
      text,
    ) ?? [];
  const [before = '', after] = body.split(/^--[ \t]*answer\s*$/im).map((part) => part.trim());
  const expected = readRows(rows ?? '', 0);
  const explanation = prose(words);
  if (after) return { kind: 'script', explanation, expected, before, after };
  const events = before.startsWith('|') ? parseEvents(before).batches.flat().length : 0;
  if (events > 0 && events <= MOST_UNSEEN_EVENTS && expected.columns.length > 0)
    return { kind: 'events', explanation, expected, events: before };
  throw new HeadpondError('syntax', `The case "${text.split('\n', 1).join()}" cannot be read.`, {
    hint: `Give it a table of 1 to ${MOST_UNSEEN_EVENTS} events, or SQL with a line "-- answer" above its query. Then "-- expect rows" and a table.`,
  });
}

/** Further lines of a prompt or hint may be comments too, which GitHub colours alike. */
function prose(body: string): string {
  return body.replace(/\n-- ?/g, '\n').trim();
}

function readRows(body: string, offset: number): ExpectedRows {
  const [header, ...lines] = linesOf(body, offset).filter((line) => !isRule(line));
  const columns = header ? readRow(header).map((name) => name ?? 'NULL') : [];
  return { kind: 'rows', columns, rows: lines.map((line) => readRow(line, columns.length)) };
}

/** An expectation that `query` gives these rows. */
export function formatExpectation(query: string, { columns, rows }: Omit<ExpectedRows, 'kind'>): string {
  const { head, draw } = drawTable(columns, rows);
  return [query.trimEnd(), '-- expect rows', ...(columns.length > 0 ? head : []), ...rows.map(draw)].join(
    '\n',
  );
}

/** Where the learner writes the answer to the exercise in `check`. */
export function answerCell<C extends CellContent>(cells: readonly C[], check: C, { answer }: Exercise): C {
  const at = cells.includes(check)
    ? cells.indexOf(check)
    : cells.findIndex((cell) => sameContent(cell, check));
  const above = cells.slice(0, Math.max(0, at));
  const found = above.findLast(({ kind, name }) =>
    answer ? name?.toLowerCase() === answer.toLowerCase() : kind !== 'markdown' && kind !== 'expectation',
  );
  if (found) return found;
  throw new HeadpondError(
    'not-found',
    `There is no cell${answer ? ` named ${answer}` : ''} above this exercise to answer in.`,
  );
}

/** Undefined for any cell but a well-formed exercise. */
export function exerciseOf({ kind, text }: CellContent): Exercise | undefined {
  return kind === 'expectation' ? attempt(() => parseExpectation(text).exercise) : undefined;
}
