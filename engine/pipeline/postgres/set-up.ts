import { HeadpondError } from '../../core/errors.ts';
import { redact } from '../../core/secrets.ts';
import { DEFAULT_FORMAT, isFormatName } from '../../formats/descriptions.ts';
import { argumentsOf } from '../../sql/resolve.ts';
import { parseStatement } from '../../sql/syntax/parse.ts';
import { textOf } from '../../sql/syntax/place.ts';
import type { Engine } from '../../workspace/context.ts';
import type { JobOptions } from '../../workspace/session.ts';
import { loadAnyDefinition, pipelineNames } from '../definitions.ts';
import { splitNames } from './catalog.ts';
import { remedyOf, requireNoProblems } from './checks.ts';
import { readLedger } from './ledger.ts';
import { captureSql, survey } from './survey.ts';

/** What is left out stays as an earlier capture into the same database had it. */
export interface CaptureChoices {
  readonly into: string;
  readonly tables?: string;
  readonly using?: string;
  readonly publication?: string;
  readonly asText?: string;
}

export interface CapturePlan {
  readonly sql: string;
  /** What would be saved and created, for people. */
  readonly summary: string;
}

/** Checks the server, and writes the statement for a capture. Nothing is saved or created. */
export async function planCapture(
  engine: Engine,
  url: string,
  choices: CaptureChoices,
  { signal, onWarning }: JobOptions & { signal: AbortSignal },
): Promise<CapturePlan> {
  const { into } = choices;
  const saved = await savedCapture(engine, into);
  const { publication = saved?.options.publication, asText = saved?.options.asText } = choices;
  const named = choices.tables === undefined ? undefined : splitNames(choices.tables);
  let tables = splitNames(saved?.options.tables);
  const hasSlot = (await readLedger(engine, into)) !== undefined;
  const using = choices.using ?? saved?.using ?? DEFAULT_FORMAT;
  // A run checks its own tables, and a continuous one waits for a server that is down.
  if (named || !saved) {
    const format = isFormatName(using) ? engine.formats[using] : undefined;
    const found = await survey(url, { tables: named, publication, format, signal });
    const usable = found.tables.filter(({ problem }) => !problem);
    const unusable = found.tables.flatMap(({ problem }) => problem ?? []);
    requireNoProblems([
      ...(hasSlot ? [] : found.problems),
      ...(named || usable.length === 0 ? unusable : []),
    ]);
    if (usable.length === 0)
      throw new HeadpondError('not-found', `PostgreSQL at ${found.server} has no tables to capture.`);
    for (const problem of unusable)
      onWarning?.({ message: `${problem.message} It is left out.`, hint: remedyOf(problem) });
    tables = [...new Set(usable.map(({ name }) => name))];
  }
  const sql = captureSql({ url, into, tables, using, options: { ...saved?.options, publication, asText } });
  const made = publication === undefined ? 'a replication slot and a publication' : 'a replication slot';
  const creates = hasSlot
    ? 'It would use the replication slot that it has.'
    : `Its first run would create ${made} on the server.`;
  return { sql, summary: `This pipeline would be saved. ${creates}\n\n${redact(sql)};` };
}

export async function saveCapture(engine: Engine, { sql }: CapturePlan, options: JobOptions): Promise<void> {
  const statement = parseStatement(sql);
  if (statement.kind !== 'create-capture') throw new HeadpondError('internal', 'Expected a capture.');
  await (
    await engine
      .session({ directory: engine.folder })
      .execute(sql, { ...statement, orReplace: true }, options)
  ).release();
}

/** The address and other arguments of a saved capture. Undefined if there is no pipeline of this name. */
export async function savedCapture(engine: Engine, name: string) {
  if (!(await pipelineNames(engine)).includes(name.toLowerCase())) return undefined;
  const { statement, session, text } = await loadAnyDefinition(engine, name);
  if (statement.kind !== 'create-capture' || statement.source.kind !== 'function') {
    throw new HeadpondError('already-exists', `The pipeline ${name} already exists, and is not a capture.`, {
      hint: 'Capture into a database of another name.',
    });
  }
  const { source, using } = statement;
  const { positional, named } = await session.withContext(text, (context) => argumentsOf(context, source));
  const spelled = (key: string) =>
    ['tables', 'publication', 'asText', 'url'].find((own) => own.toLowerCase() === key.toLowerCase()) ?? key;
  const { url = positional[0] ?? '', ...options } = Object.fromEntries(
    Object.entries({ ...statement.options, ...named }).map(([key, value]) => [spelled(key), value]),
  );
  return { url, options, using: using && textOf(text, using).replace(/^USING\s+/i, '') };
}
