import { asHeadpondError, HeadpondError } from '../core/errors.ts';
import { redact } from '../core/secrets.ts';
import { count } from '../core/words.ts';
import { quoteString } from '../sql/syntax/names.ts';
import { placeOf, textOf } from '../sql/syntax/place.ts';
import { readDbtModel } from './dbt/dbt.ts';
import type { Draft, ImportedJob, ReadOptions, Remark } from './draft.ts';
import { parseOpen } from './parsing.ts';
import { notebookCode } from './pyspark/cells.ts';
import { readPySpark } from './pyspark/pyspark.ts';
import { own } from './python/values.ts';
import { PROPERTY, readStreamerJob, SUBMITS } from './streamer.ts';

const MAX_CODE = 500_000;
/** A notebook also holds its outputs and pictures. */
const MAX_NOTEBOOK = 50_000_000;

const READERS = { pyspark: readPySpark, dbt: readDbtModel, streamer: readStreamerJob, sql: readSql };

export type ReadJob = Draft & ImportedJob;

/** What the library promises, without the details that the app uses. */
export function summaryOf({ kind, source, sql, problems, notes, variables }: ReadJob): ImportedJob {
  return { kind, source, sql, problems, notes, variables };
}

/** Reads a job without running it, and gives its SQL. */
export function readJob(typed: string, options: ReadOptions = {}): ReadJob {
  try {
    const text = typed.replace(/^\uFEFF/, '');
    const isNotebook = /^\s*\{\s*"/.test(text) && text.length <= MAX_NOTEBOOK;
    const source = (isNotebook ? notebookCode(text) : text).replace(/\r\n?/g, '\n');
    if (source.length > MAX_CODE)
      throw new HeadpondError('limit', `This job has more than ${count(MAX_CODE, 'character')}.`, {
        hint: 'Import only the part that writes the table.',
      });
    if (/[\0\uE000-\uE003]/.test(source))
      throw new HeadpondError('bad-data', 'This is not the text of a job.', { hint: 'Save it as UTF-8.' });
    const kind = isNotebook ? 'pyspark' : kindOf(source, options.file ?? '');
    const draft = READERS[kind](source, options);
    const placed = (remarks: readonly Remark[]) =>
      remarks
        .toSorted((a, b) => a.line - b.line)
        .map(({ line, message }) => ({
          line,
          message: redact(isNotebook ? `${cellAt(source, line)}${message}` : message),
        }));
    const problems = placed(draft.problems);
    return {
      ...draft,
      kind,
      source,
      problems,
      notes: placed(draft.notes),
      sql: scriptOf({ ...draft, problems }),
    };
  } catch (caught) {
    // Deeply nested brackets overflow the stack of the parser itself.
    const error =
      caught instanceof RangeError
        ? new HeadpondError('limit', 'This job is too large or too deeply nested to read.')
        : asHeadpondError(caught);
    throw error.reworded(error.message, { place: { ...error.place, file: options.file } });
  }
}

function kindOf(source: string, file: string): ImportedJob['kind'] {
  if (file.endsWith('.py')) return 'pyspark';
  const code = source.replace(/^[ \t]*(#|--).*$/gm, '').trimStart();
  const isSql =
    /^(\/\*|(MERGE|INSERT|BEGIN|CREATE|SELECT|SET|USE|DROP|DELETE|UPDATE|APPLY)\s+[^\s=-]|WITH\s+\w+\s+AS\s*\()/i.test(
      code,
    );
  if (/^\{[{%#]/.test(code) || (isSql && /\{[{%]-?\s*(config|ref|source|if|this)\b/.test(code))) return 'dbt';
  if (SUBMITS.test(source) && !/^(import|from) \w/m.test(code)) return 'streamer';
  if (file.endsWith('.properties') || (/^hoodie\./m.test(code) && code.replace(PROPERTY, '').trim() === ''))
    return 'streamer';
  return isSql || file.endsWith('.sql') ? 'sql' : 'pyspark';
}

function readSql(typed: string, { variables = {} }: ReadOptions): Draft {
  const source = typed.replace(/\$\{(\w+)\}/g, (open, name: string) => own(variables, name) ?? open);
  const steps = parseOpen(source).map((statement) => ({
    sql: textOf(source, statement),
    line: placeOf(source, statement.span.start).line,
    lastLine: placeOf(source, statement.span.end).line,
  }));
  return { steps, problems: [], notes: [], variables: [...new Set(source.match(/(?<=\$\{)\w+(?=\})/g))] };
}

function cellAt(source: string, line: number): string {
  const before = source.split('\n', line);
  const at = before.findLastIndex((text) => text.startsWith('# %% Cell '));
  return `${before[at]?.slice(5)}, line ${line - at - 1}: `;
}

function scriptOf({ steps, problems }: Draft): string {
  const comments = problems.map(
    ({ line, message }) => `-- Not imported, line ${line}: ${message.replace(/\s+/g, ' ')}\n`,
  );
  const stop = `SELECT raise_error(${quoteString('Part of this job was not imported. Write its SQL, and then remove this statement.')})`;
  return [...(problems.length > 0 ? [comments.join('') + stop] : []), ...steps.map(({ sql }) => sql)]
    .map((sql) => `${sql};\n`)
    .join('\n');
}
