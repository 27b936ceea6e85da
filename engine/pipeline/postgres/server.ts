import pg from 'pg';
import { parseIntoClientConfig } from 'pg-connection-string';
import { HeadpondError, required } from '../../core/errors.ts';
import { hasUnclearHost } from '../../core/url.ts';
import { withSecrets } from '../topics/connection.ts';
import { Inflow, type OnData } from './inflow.ts';

export const { escapeIdentifier: pgName, escapeLiteral: pgText } = pg;

const CONNECT_SECONDS = 15;
const SSL_MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
const SSL_SETTINGS = ['sslmode', 'sslrootcert', 'sslcert', 'sslkey'];

/**
 * Values are read as text, so their spelling must not depend on the role's or the database's defaults. The planner
 * overrates our queries of the catalog, and would spend twenty times as long compiling them as running them.
 */
const SESSION = `
  SET DateStyle = ISO; SET TimeZone = UTC; SET IntervalStyle = postgres; SET extra_float_digits = 3;
  SET bytea_output = hex; SET client_encoding = UTF8; SET jit = off;
  SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0`;

/** One database, and how to reach it. */
export interface Server {
  /** `host:port/database`. It has no user or password, so that either may change. */
  readonly label: string;
  readonly database: string;
  readonly config: pg.ClientConfig;
  /** libpq's default: TLS if the server offers it. */
  readonly mayBePlain: boolean;
}

/** Reads a URL as libpq does, with the `PG*` variables for what it leaves out. Nothing is connected to. */
export function serverAt(typed: string): Server {
  // A password from the environment may hold characters that mean something in a URL.
  const url = withSecrets(
    typed.replace(/(?<=:)\$\{env:\w+\}(?=@)/, (reference) => encodeURIComponent(withSecrets(reference))),
  );
  const hint =
    'Write postgresql://user@host:5432/database. A password follows the user and a colon, with any of @ : / ? % percent-encoded.';
  if (!/^postgres(ql)?:\/\//.test(url))
    throw new HeadpondError('invalid', 'The address of a PostgreSQL database starts with postgresql://.', {
      hint,
    });

  // To libpq, # is a character like any other. Read as a fragment, it would turn the user's name into the host.
  const escaped = url.replace(/^[^@]*@/, (login) => login.replaceAll('#', '%23'));
  if (hasUnclearHost(escaped))
    throw new HeadpondError('invalid', 'The PostgreSQL address does not show where its password ends.', {
      hint,
    });
  const [base, query] = escaped.split(/\?(.*)/s);
  const settings = new URLSearchParams(query);
  for (const name of SSL_SETTINGS) {
    const value = process.env[`PG${name.toUpperCase()}`];
    if (value && !settings.has(name)) settings.set(name, value);
  }
  const mode = settings.get('sslmode') ?? (settings.get('ssl') === 'true' ? 'verify-full' : 'prefer');
  if (!SSL_MODES.includes(mode))
    throw new HeadpondError('invalid', `sslmode cannot be ${mode}.`, {
      hint: `Use one of: ${SSL_MODES.join(', ')}.`,
    });
  settings.set('sslmode', mode === 'allow' ? 'prefer' : mode);
  settings.set('uselibpqcompat', 'true');

  let parsed: pg.ClientConfig;
  try {
    parsed = parseIntoClientConfig(`${base}?${settings.toString()}`);
  } catch (cause) {
    throw new HeadpondError('invalid', `The PostgreSQL address cannot be used: ${(cause as Error).message}`, {
      hint,
    });
  }
  const seconds = Number(settings.get('connect_timeout') ?? process.env.PGCONNECT_TIMEOUT ?? CONNECT_SECONDS);
  const config = {
    fallback_application_name: 'headpond',
    keepAlive: true,
    connectionTimeoutMillis: seconds * 1000,
    ...parsed,
  };
  const { host, port, database = '' } = new pg.Client(config);
  return {
    label: `${host}:${port}/${database}`,
    database,
    config,
    mayBePlain: mode === 'prefer' || mode === 'allow',
  };
}

/** A connection whose failures are HeadpondErrors. One for `replication` also takes the replication commands. */
export class Connection {
  readonly server: Server;
  readonly #client: pg.Client;
  readonly #inflow: Inflow;

  private constructor(server: Server, client: pg.Client) {
    this.server = server;
    this.#client = client;
    this.#inflow = new Inflow(this.#socket);
  }

  static async open(server: Server, { replication = false } = {}): Promise<Connection> {
    const connect = async (config: pg.ClientConfig) => {
      const client = new pg.Client({ ...config, ...(replication && { replication: 'database' }) });
      // The query that is running, or the next one, reports it.
      client.on('error', () => undefined);
      try {
        await client.connect();
        await client.query(SESSION);
        return client;
      } catch (error) {
        client.connection.stream.destroy();
        throw error;
      }
    };
    try {
      const client = await connect(server.config).catch((error: Error) => {
        if (!server.mayBePlain || !/does not support SSL|no pg_hba\.conf entry/.test(error.message))
          throw error;
        return connect({ ...server.config, ssl: false });
      });
      return new Connection(server, client);
    } catch (error) {
      throw explained(server, error);
    }
  }

  /** Runs a script, and gives its last statement's result. */
  async query<T extends object>(sql: string, signal?: AbortSignal): Promise<pg.QueryResult<T>> {
    const results = await this.#guarded(() => this.#client.query<T>(sql), signal);
    return required([results].flat().at(-1), 'a result');
  }

  async rows<T extends object>(sql: string, signal?: AbortSignal): Promise<T[]> {
    return (await this.query<T>(sql, signal)).rows;
  }

  async row<T extends object>(sql: string, signal?: AbortSignal): Promise<T> {
    return required((await this.rows<T>(sql, signal))[0], 'a row');
  }

  /** Runs a command that streams, until the server ends it. */
  copy(sql: string, onData: OnData, signal?: AbortSignal): Promise<void> {
    const streaming = () =>
      new Promise<void>((resolve, reject) => {
        this.#inflow.onData = (bytes, start, end) => {
          try {
            onData(bytes, start, end);
          } catch (error) {
            this.#inflow.onData = undefined;
            reject(error);
            this.#socket.destroy();
          }
        };
        const command = {
          submit: (connection: pg.Connection) => connection.query(sql),
          handleCommandComplete: () => undefined,
          handleError: reject,
          handleReadyForQuery: () => resolve(),
        };
        this.#client.query(command);
      });
    return this.#guarded(streaming, signal);
  }

  /** Answers a command that streams both ways. Without bytes, it asks the server to end it. */
  reply(bytes?: Buffer): void {
    const wire = this.#client.connection as unknown as {
      sendCopyFromChunk(bytes: Buffer): void;
      endCopyFrom(): void;
    };
    if (bytes) wire.sendCopyFromChunk(bytes);
    else wire.endCopyFrom();
  }

  setPaused(isPaused: boolean): void {
    this.#inflow.setPaused(isPaused);
  }

  /** It does not wait for a server that may be gone. */
  close(): void {
    this.#inflow.onData = undefined;
    this.#client.end().catch(() => undefined);
    this.#socket.end(() => this.#socket.destroy());
  }

  get #socket() {
    return this.#client.connection.stream;
  }

  async #guarded<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    const interrupt = () => this.#socket.destroy();
    signal?.addEventListener('abort', interrupt);
    try {
      return await work();
    } catch (error) {
      signal?.throwIfAborted();
      throw explained(this.server, error);
    } finally {
      signal?.removeEventListener('abort', interrupt);
    }
  }
}

export async function withConnection<T>(
  server: Server,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const connection = await Connection.open(server);
  try {
    return await work(connection);
  } finally {
    connection.close();
  }
}

/** The server's five-character code for an error, if the server sent it. */
export function sqlStateOf(error: unknown): string | undefined {
  return error instanceof HeadpondError && error.cause instanceof pg.DatabaseError
    ? error.cause.code
    : undefined;
}

/** Lost connections, deadlocks, exhausted resources, objects in use, locks and shutdowns may all pass. */
const PASSING = /^(08|40|53|55006|55P03|57)/;
const PASSWORD_HINT = 'Give the password in the address, or in PGPASSWORD.';

/** What may pass is a `storage` error, which a continuous run tries again. */
function explained({ label }: Server, cause: unknown): HeadpondError {
  if (cause instanceof HeadpondError) return cause;
  if (cause instanceof pg.DatabaseError) {
    const { code = '', message, hint = code === '28P01' ? PASSWORD_HINT : undefined } = cause;
    return new HeadpondError(
      PASSING.test(code) ? 'storage' : 'invalid',
      `PostgreSQL at ${label} says: ${message}.`,
      { hint, cause },
    );
  }
  const { message, code = '', path } = cause as NodeJS.ErrnoException;
  if (path || code === 'ENOSPC')
    return new HeadpondError('storage', `Could not keep what PostgreSQL sent: ${message}.`, { cause });
  if (/password must be/.test(message))
    return new HeadpondError('invalid', `PostgreSQL at ${label} asks for a password.`, {
      hint: PASSWORD_HINT,
      cause,
    });
  if (/certificate|SSL/.test(message)) {
    return new HeadpondError('invalid', `TLS with PostgreSQL at ${label} failed: ${message}.`, {
      hint: "Check sslmode in the address, and name the file of the server's certificate authority in sslrootcert.",
      cause,
    });
  }
  return new HeadpondError('storage', `PostgreSQL at ${label} cannot be reached: ${message || code}.`, {
    cause,
  });
}
