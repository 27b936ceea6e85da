import { readFileSync } from 'node:fs';
import { inspect, styleText } from 'node:util';
import { decodeText } from '../../engine/core/bytes.ts';
import { asHeadpondError, attempt, HeadpondError } from '../../engine/core/errors.ts';
import { redact, replaceSecrets } from '../../engine/core/secrets.ts';
import { printable } from '../../engine/results/printable.ts';
import { restoreSecrets } from '../../engine/storage/secret-store.ts';
import type { Warning } from '../../engine/table/job.ts';

/* Results go to stdout, and all else to stderr. */

const { stdout, stderr } = process;
const CLEAR_LINE = '\r\x1b[K';
const WIDEST_EXCERPT = 120;

/** Waits for a slow reader, and stops early for one that has left, as `head` does. */
export async function writeResult(pieces: AsyncIterable<string> | Iterable<string>): Promise<void> {
  for await (const piece of pieces) {
    showProgress('');
    const error = await new Promise<NodeJS.ErrnoException | null | undefined>((done) =>
      stdout.write(piece, done),
    );
    if (error?.code === 'EPIPE' || error?.code === 'ERR_STREAM_DESTROYED') return;
    if (error) throw new HeadpondError('storage', `Cannot write to standard output: ${error.message}.`);
  }
}

/** On a terminal only, in one line that the next output replaces. */
export function showProgress(step: string): void {
  if (stderr.isTTY) stderr.write(CLEAR_LINE + paint('dim', printable(step).slice(0, stderr.columns - 1)));
}

/** A line for the person. Messages quote users' data, so control characters are spelled out. */
export function say(message: string): void {
  write(safe(message));
}

export function showWarning({ message, hint, isNote }: Warning): void {
  write(isNote ? safe(message) : labelled('warning', 'yellow', message), ...hintLines(hint));
}

/** SQL that an error's place may point into. */
export interface Source {
  readonly text: string;
  readonly file?: string;
}

export function showError(thrown: unknown, source?: Source): void {
  const error = asHeadpondError(thrown);
  if (error.code === 'cancelled') return write(error.message);
  const bug = 'This is a fault in Headpond. Run again with HEADPOND_DEBUG=1 for a stack trace to report.';
  const hint = error.hint ?? (error.code === 'internal' ? bug : undefined);
  write(labelled('error', 'red', error.message), ...placeLines(error, source), ...hintLines(hint));
  if (process.env['HEADPOND_DEBUG']) say(inspect(error));
}

/** Shows the error and sets the exit code: 1, or the shells' 130 for a job that was interrupted. */
export function fail(error: unknown, source?: Source): void {
  showError(error, source);
  process.exitCode = asHeadpondError(error).code === 'cancelled' ? 130 : 1;
}

function placeLines({ place, span }: HeadpondError, source: Source | undefined): string[] {
  const { file, line, column } = place ?? {};
  const parts = [file, line && `line ${line}`, column && `column ${column}`].filter(Boolean);
  if (parts.length === 0) return [];
  const where = `  at ${safe(parts.join(', '))}`;
  // A span means SQL. Without one the file may be data, and of any size.
  const text = span && (source && source.file === file ? source.text : file && readIfThere(file));
  const code = line && text ? masked(text).split(/\r\n?|\n/)[line - 1] : undefined;
  if (!span || !code || !column) return [where];

  const from = Math.max(0, column - 1 - WIDEST_EXCERPT / 2);
  const piece = (start: number, end: number) => printable(code.slice(start, end).replaceAll('\t', '  '));
  const before = (from > 0 ? '…' : '') + piece(from, column - 1);
  const end = from + WIDEST_EXCERPT;
  const marked = piece(column - 1, Math.min(end, column - 1 + span.end - span.start));
  return [
    where,
    `  ${line} | ${before}${piece(column - 1, end)}${code.length > end ? '…' : ''}`,
    `  ${' '.repeat(`${line}`.length)} | ${' '.repeat(before.length)}${paint('red', '^'.repeat(marked.length || 1))}`,
  ];
}

/** Everything keeps its line and column. */
export function masked(text: string): string {
  return replaceSecrets(text, (typed) => typed.replace(/[^\r\n]/g, '*'));
}

function readIfThere(file: string): string | undefined {
  return attempt(() => restoreSecrets(decodeText(readFileSync(file), file)));
}

type Colour = 'red' | 'yellow' | 'cyan' | 'dim';

function hintLines(hint: string | undefined): string[] {
  return hint ? [labelled('hint', 'cyan', hint)] : [];
}

function labelled(label: string, colour: Colour, message: string): string {
  return `${paint(colour, `${label}:`)} ${safe(message)}`;
}

function paint(colour: Colour, words: string): string {
  return words && stderr.isTTY && stderr.hasColors() ? styleText(colour, words, { stream: stderr }) : words;
}

function safe(message: string): string {
  return redact(message).split('\n').map(printable).join('\n');
}

function write(...lines: string[]): void {
  showProgress('');
  stderr.write(`${lines.join('\n')}\n`);
}
