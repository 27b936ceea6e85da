import { asHeadpondError, HeadpondError } from '../../core/errors.ts';
import { DEFAULT_DATABASE } from '../../state/catalog.ts';
import type { Engine } from '../../workspace/context.ts';
import type { JobOptions, Result, Session } from '../../workspace/session.ts';
import { isBatchJob } from '../../sql/syntax/grammar/job.ts';
import { quoteName } from '../../sql/syntax/names.ts';
import { parseScript } from '../../sql/syntax/parse.ts';
import { locating } from '../../sql/syntax/place.ts';
import type { BatchJob, Statement, StatementKind } from '../../sql/syntax/tree.ts';
import { viewFrom } from '../../sql/resolve.ts';
import { applyBatches, sourceName, viewNamed } from './apply-batches.ts';
import { answerCell, type Exercise, type Expectation, parseExpectation } from './expectation.ts';
import { type CellContent, definesView, givesEvents, type Notebook } from './notebook.ts';
import { clearTarget, emptyTargets } from './rebuild.ts';
import { cellReadBy, isJobCell, statementsOf } from './statements.ts';
import { firstMistake } from './unseen.ts';
import { judgeError, judgeRows, type ExpectationResult } from './expectation-result.ts';
import { cellViews } from './views.ts';

/** What running needs to know of a notebook. */
export interface Script extends Pick<Notebook, 'database' | 'settings'> {
  readonly cells: readonly CellContent[];
}

export interface RunnerOptions {
  /** What relative paths start from. */
  readonly directory: string;
  /** The comment for databases that the notebook creates without one. */
  readonly databaseComment?: string;
}

export interface RunOptions extends JobOptions {
  /** Drops a rule's table before applying it: always, or when the table refuses the rule's sequence. */
  readonly rebuild?: boolean | 'if-refused';
}

/** These do not bring the default database into being. */
const NEEDS_NO_DATABASE: readonly StatementKind[] = [
  'query',
  'set',
  'reset',
  'create-database',
  'drop-database',
  'explain-changes',
  'explain-job',
  'check-job',
  'check-changes',
];

/** One notebook's session. The app and `headpond run` both run cells through it. */
export class Runner {
  readonly #session: Session;
  readonly #databaseComment: string | undefined;
  /** What the session was last told. A SET or USE in a cell stands until the notebook's own value changes. */
  #script: Script = { settings: {}, cells: [] };
  #viewNames = new Set<string>();

  constructor(engine: Engine, { directory, databaseComment }: RunnerOptions) {
    this.#session = engine.session({ directory });
    this.#databaseComment = databaseComment;
  }

  /** Takes in the notebook as it is now. Nothing runs. */
  follow(script: Script): void {
    const session = this.#session;
    const before = this.#script;
    // A refused setting must leave the session as it was.
    const trial = session.fork();
    for (const [key, value] of Object.entries(script.settings)) trial.settings.set(key, value);

    for (const key of Object.keys(before.settings))
      if (!(key in script.settings)) session.settings.reset(key);
    for (const [key, value] of Object.entries(script.settings)) {
      if (before.settings[key] !== value) session.settings.set(key, value);
    }
    if (script.database !== before.database)
      session.database = script.database?.toLowerCase() ?? DEFAULT_DATABASE;
    const views = cellViews(script.cells);
    for (const name of this.#viewNames) session.views.delete(name);
    for (const [name, view] of views) session.bindView(name, view);
    this.#viewNames = new Set(views.keys());
    this.#script = script;
  }

  /** A session for looking ahead. It also knows the temporary views of SQL cells that have not run. */
  preview(): Session {
    const session = this.#session.fork();
    for (const cell of this.#script.cells) {
      for (const statement of statementsOf(cell)) {
        if (statement.kind !== 'create-view' || !statement.temporary) continue;
        const name = statement.name.parts.join('.').toLowerCase();
        if (!session.views.has(name)) session.bindView(name, viewFrom(cell.text, statement, session));
      }
    }
    return session;
  }

  /** Runs a SQL cell, or reads a cell of events. Each result is released when the next is asked for. */
  async *run(cell: CellContent, options: RunOptions = {}): AsyncGenerator<Result> {
    if (cell.kind === 'sql') yield* this.#statements(cell.text, options);
    else if (givesEvents(cell)) await this.#read(cell, options);
  }

  /** An exercise's answer must also pass its unseen cases, or those of `shipped`, which a lesson's copy may lack. */
  async check(cell: CellContent, options: JobOptions = {}, shipped?: Exercise): Promise<ExpectationResult> {
    const expectation = locating(cell.text, undefined, () => parseExpectation(cell.text));
    const verdict = await this.#judge(expectation, options);
    const { exercise } = expectation;
    if (!exercise) return verdict;
    const { text: answer } = answerCell(this.#script.cells, cell, exercise);
    const mistake = verdict.passed
      ? await firstMistake(this.#session, shipped ?? exercise, answer, options)
      : undefined;
    return { ...(mistake ?? verdict), answer };
  }

  /** The notebook's default database is made when something first needs it. */
  async ensureDatabase(options: JobOptions = {}): Promise<void> {
    const name = this.#script.database?.toLowerCase();
    if (!name || this.#session.engine.catalog.database(name)) return;
    const create = `CREATE DATABASE IF NOT EXISTS ${quoteName(name)}`;
    for await (const result of this.#statements(create, options)) await result.release();
  }

  async #judge(expectation: Expectation, options: JobOptions): Promise<ExpectationResult> {
    const { query, expected } = expectation;
    try {
      let left = parseScript(this.#session.filled(query)).length;
      for await (const result of this.#statements(query, options)) {
        if (--left === 0 && expected.kind === 'rows') return await judgeRows(expected, result);
        // A query fails only once its rows are worked out.
        if (result.relation) await result.job.duck.table(result.relation.sql);
      }
    } catch (caught) {
      const error = asHeadpondError(caught);
      if (error.code === 'cancelled' || error.code === 'internal') throw error;
      return judgeError(expectation, error);
    }
    const message =
      expected.kind === 'rows'
        ? 'There is no query above the expected rows.'
        : 'Expected an error, but it succeeded.';
    return { passed: false, message };
  }

  async #read(cell: CellContent, options: JobOptions): Promise<void> {
    const view = definesView(cell) && this.#session.views.get(cell.name.toLowerCase());
    if (!view) {
      throw new HeadpondError('invalid', `This ${cell.kind} cell has no name.`, {
        hint: 'Give it the name that SQL should read it by, made of letters, digits and _.',
      });
    }
    await this.#session.withContext(cell.text, async (context) => view(context), options);
  }

  async *#statements(typed: string, options: RunOptions): AsyncGenerator<Result> {
    const text = this.#session.filled(typed, options);
    for (const statement of parseScript(text)) {
      const result = await this.#execute(text, statement, options);
      try {
        yield result;
      } finally {
        await result.release();
      }
    }
  }

  /** A job's cell takes its events a batch at a time, as a rule's does. */
  async #executeJob(text: string, job: BatchJob, options: RunOptions): Promise<Result> {
    const session = this.#session;
    const { cells } = this.#script;
    const cell = { kind: 'sql', text } as const;
    if (!isJobCell(cell, cells)) return session.execute(text, job, options);
    if (options.rebuild === true)
      await session.withContext(
        text,
        (context) => emptyTargets(context, job, this.#databaseComment),
        options,
      );
    const source = cellReadBy(cell, cells)?.name.toLowerCase();
    const isRead = source && viewNamed(job, source);
    return isRead ? applyBatches(session, text, job, source, options) : session.execute(text, job, options);
  }

  async #execute(text: string, statement: Statement, options: RunOptions): Promise<Result> {
    const session = this.#session;
    const comment = this.#databaseComment;
    if (!NEEDS_NO_DATABASE.includes(statement.kind)) await this.ensureDatabase(options);
    if (statement.kind === 'create-database')
      return session.execute(text, { ...statement, comment: statement.comment ?? comment }, options);
    if (isBatchJob(statement)) return this.#executeJob(text, statement, options);
    if (statement.kind !== 'apply-changes') return session.execute(text, statement, options);

    if (options.rebuild === true) {
      await session.withContext(
        text,
        (context) => clearTarget(context, statement, this.#script.cells, comment),
        options,
      );
    }
    try {
      const source = sourceName(statement);
      const isBatched =
        source !== undefined &&
        this.#script.cells.some((cell) => definesView(cell) && cell.name.toLowerCase() === source);
      return await (isBatched
        ? applyBatches(session, text, statement, source, options)
        : session.execute(text, statement, options));
    } catch (error) {
      if (options.rebuild !== 'if-refused' || asHeadpondError(error).code !== 'sequence-changed') throw error;
      return this.#execute(text, statement, { ...options, rebuild: true });
    }
  }
}
