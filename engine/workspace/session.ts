import { setMaxListeners } from 'node:events';
import { asHeadpondError, HeadpondError } from '../core/errors.ts';
import { redact, secretVariables } from '../core/secrets.ts';
import type { Duck } from '../duck/duck.ts';
import type { Relation } from '../duck/relation.ts';
import { DEFAULT_DATABASE } from '../state/catalog.ts';
import { tableReaders } from '../state/checkpoints.ts';
import type { Job, Warning } from '../table/job.ts';
import type { Context, Engine, Rows, SessionOptions } from './context.ts';
import { dispatch } from '../sql/dispatch.ts';
import { storageFor } from '../sql/s3-endpoint.ts';
import { Settings } from '../sql/settings.ts';
import { standingAlone } from '../sql/syntax/declared.ts';
import { parseScript } from '../sql/syntax/parse.ts';
import { located, locating } from '../sql/syntax/place.ts';
import type { CreateView, Statement } from '../sql/syntax/tree.ts';
import { fillVariables } from '../sql/syntax/variables.ts';
import type { SqlFunction } from '../sql/translate/index.ts';

export interface JobOptions {
  readonly signal?: AbortSignal;
  readonly onWarning?: (warning: Warning) => void;
  readonly onProgress?: (step: string) => void;
  /** The file that the SQL came from, for errors. */
  readonly file?: string;
}

/** A context whose job lasts until it is released. */
export interface OpenContext extends Context {
  readonly warnings: readonly Warning[];
  release(): Promise<void>;
}

/**
 * `relation` has not run yet, and reads the table's files when it does: use it, or copy it with
 * `job.duck.table`, before the next statement. The job and its working tables last until `release`.
 */
export interface Result extends OpenContext {
  readonly statement: Statement;
  readonly relation: Relation | undefined;
}

/** A temporary view. It is asked for its rows once by each statement that reads it. */
export interface View {
  (context: Context): Promise<Rows> | Rows;
  /** For one that SQL defined: its statement, and the text that the spans point into. */
  readonly definition?: { readonly text: string; readonly statement: CreateView };
}

/** What SQL remembers between statements: the current database, settings, and temporary views and functions. */
export class Session {
  readonly engine: Engine;
  readonly directory: string;
  readonly settings: Settings;
  /** By lower-case name. */
  readonly views = new Map<string, View>();
  readonly functions = new Map<string, SqlFunction>();
  database: string;
  readonly #jobs: OpenJobs;

  constructor(engine: Engine, jobs: OpenJobs, options: SessionOptions = {}) {
    this.engine = engine;
    this.settings = new Settings(Object.values(engine.formats).map(({ dialect }) => dialect));
    this.#jobs = jobs;
    this.database = options.database?.toLowerCase() ?? DEFAULT_DATABASE;
    this.directory = options.directory ?? process.cwd();
  }

  /** Another session that starts as this one is now. */
  fork({ database = this.database, directory = this.directory }: SessionOptions = {}): Session {
    const copy = new Session(this.engine, this.#jobs, { database, directory });
    for (const [key, value] of this.settings.values)
      copy.settings.set(key, value, this.settings.variables.get(key));
    for (const name of this.settings.secrets) copy.settings.secrets.add(name);
    for (const [name, view] of this.views) copy.views.set(name, view);
    for (const [name, own] of this.functions) copy.functions.set(name, own);
    return copy;
  }

  /** A relation must not outlive the job whose working tables it reads. */
  bindView(name: string, view: View | Rows): void {
    this.views.set(name.toLowerCase(), typeof view === 'function' ? view : () => view);
  }

  /** A script with its `${name}` filled in, which is the text to parse. */
  filled(script: string, { onWarning }: JobOptions = {}): string {
    for (const name of secretVariables(script)) this.settings.secrets.add(name);
    return fillVariables(script, this.settings.variables, (name) =>
      onWarning?.({
        message: `The variable ${name} has no value, so \${${name}} stays as it is written.`,
        hint: `Give it one with SET ${name} = value.`,
      }),
    );
  }

  /** Parses the whole script, then runs a statement each time the caller asks. The caller releases each. */
  async *run(typed: string, options: JobOptions = {}): AsyncGenerator<Result & { readonly isLast: boolean }> {
    const script = this.filled(typed, options);
    const statements = locating(script, options.file, () => parseScript(script));
    for (const statement of statements) {
      yield { ...(await this.execute(script, statement, options)), isLast: statement === statements.at(-1) };
    }
  }

  /** Runs a script for its effects alone. */
  async runAll(script: string, options: JobOptions = {}): Promise<void> {
    for await (const result of this.run(script, options)) await result.release();
  }

  /** Runs one statement that was parsed from `text`. */
  async execute(text: string, statement: Statement, options: JobOptions = {}): Promise<Result> {
    const context = await this.open(text, options);
    try {
      return { ...context, statement, relation: await dispatch(context, standingAlone(statement)) };
    } catch (error) {
      const failure = failureOf(context.job, error);
      await context.release();
      throw located(failure.with({ span: statement.span }), text, options.file);
    }
  }

  /** Runs work that is not a statement. Spans in its errors must point into `text`. */
  async withContext<T>(text: string, work: (context: Context) => Promise<T>, options: JobOptions = {}) {
    const context = await this.open(text, options);
    try {
      return await work(context);
    } catch (error) {
      throw located(failureOf(context.job, error), text, options.file);
    } finally {
      await context.release();
    }
  }

  async open(text: string, options: JobOptions = {}): Promise<OpenContext> {
    const { engine, settings } = this;
    const signal = AbortSignal.any([this.#jobs.closing, ...(options.signal ? [options.signal] : [])]);
    if (signal.aborted) throw asHeadpondError(new DOMException('Cancelled.', 'AbortError'));
    // Every file that is being copied listens for it.
    setMaxListeners(0, signal);
    const { timeZone } = settings;
    const warnings: Warning[] = [];
    const connecting = engine.duckdb.connect({ timeZone, signal });
    const release = this.#jobs.add(connecting);
    const job: Job = {
      duck: await connecting,
      storage: storageFor(engine, settings.values),
      keyIndex: engine.keyIndex,
      now: engine.now,
      signal,
      timeZone,
      settings: new Map(settings.values),
      readersOf: (location) => tableReaders(engine.state, location),
      warn(given) {
        const warning = { ...given, message: redact(given.message) };
        // A statement that runs again after a lost race would say it twice.
        if (warnings.some(({ message }) => message === warning.message)) return;
        warnings.push(warning);
        options.onWarning?.(warning);
      },
      progress: (step) => options.onProgress?.(step),
    };
    return { engine, session: this, job, text, warnings, release };
  }
}

/** Closing a workspace takes a job's working files from under it, and the errors that follow are not the cause. */
function failureOf({ signal }: Job, cause: unknown): HeadpondError {
  const error = asHeadpondError(cause);
  const isFallout = signal.aborted && (error.code === 'internal' || error.message.includes('ENOENT'));
  return isFallout ? new HeadpondError('cancelled', 'Cancelled.', { cause }) : error;
}

/** The jobs of one workspace, which must all end before its database closes. */
export class OpenJobs {
  readonly #releases = new Set<() => Promise<void>>();
  readonly #closing = new AbortController();
  readonly closing = this.#closing.signal;

  /** A job counts from when it starts to connect. Returns its release, which may be called more than once. */
  add(connecting: Promise<Duck>): () => Promise<void> {
    let closed: Promise<void> | undefined;
    const forget = () => this.#releases.delete(release);
    const release = () => (closed ??= connecting.then((duck) => duck.close()).finally(forget));
    this.#releases.add(release);
    connecting.catch(forget);
    return release;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled([...this.#releases].map((release) => release()));
  }
}
