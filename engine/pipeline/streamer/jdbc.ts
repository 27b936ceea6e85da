import { HeadpondError, unsupported } from '../../core/errors.ts';
import { requireField } from '../../core/schema.ts';
import { decimalOf, field, TIMESTAMP } from '../../core/types.ts';
import { ident } from '../../duck/quote.ts';
import { asText } from '../../results/as-text.ts';
import { fittingOf } from '../../sql/fitting.ts';
import type { Engine } from '../../workspace/context.ts';
import { storableName } from '../postgres/catalog.ts';
import { readQuery } from '../postgres/read-once.ts';
import { pgText, type Server, serverAt } from '../postgres/server.ts';
import { NUMERIC } from '../postgres/types.ts';
import { relationInput } from '../sources/relation-input.ts';
import type { Policy, Source } from '../sources/source.ts';
import { withSecrets } from '../topics/connection.ts';
import { readConfigFile, type StreamerConfig } from './config.ts';

const OWNER = 'JdbcSource';
/** They tune how Spark fetches the same rows. */
const TUNING =
  /^(fetchsize|numPartitions|partitionColumn|lowerBound|upperBound|queryTimeout|isolationLevel|pushDown\w+)$/i;
const TLS = /^ssl(mode|rootcert|cert|key)?$/;
/** What Spark reads a numeric without a precision as. */
const ANY_NUMERIC = decimalOf(38, 18);

/** Hudi's JdbcSource, for PostgreSQL: the whole table on each run, or the rows above the checkpoint in one column. */
export async function jdbcSource(
  engine: Engine,
  config: StreamerConfig,
  policy: Policy,
): Promise<Source<string>> {
  const server = await serverOf(engine, config);
  const table = config.require('jdbc.table.name', OWNER);
  const isIncremental = config.isOn('jdbc.incr.pull');
  const column = isIncremental
    ? config.require('jdbc.table.incr.column.name', OWNER)
    : config.get('jdbc.table.incr.column.name');
  const { sourceLimit = Infinity } = config.flags;
  const isLimited = sourceLimit > 0 && sourceLimit < Number.MAX_SAFE_INTEGER;
  // Hudi cuts a batch within rows that have the same value, and its next batch then skips the rest of them.
  const limit = column
    ? `ORDER BY ${column} FETCH FIRST ${sourceLimit} ROWS WITH TIES`
    : `LIMIT ${sourceLimit}`;

  return {
    identity: `${table} at ${server.label}`,
    unit: 'snapshots',
    hasSchema: true,
    policy,
    parse: (checkpoint) => checkpoint,
    lag: () => Promise.resolve(0),

    async next({ job }, { position = '' }) {
      const above = isIncremental && position !== '' ? `WHERE ${column} > ${pgText(position)}` : '';
      const rows = await readQuery(job, server, `SELECT * FROM ${table} ${above} ${isLimited ? limit : ''}`);
      if (rows.count === 0) return undefined;

      const columns = rows.schema.map((from, i) => {
        const isAnyNumeric = from.type.kind === 'string' && rows.printedAs[i] === NUMERIC;
        const to = field(
          from.name,
          isAnyNumeric ? ANY_NUMERIC : from.type.kind === 'timestamp_ntz' ? TIMESTAMP : from.type,
        );
        return { to, sql: `${fittingOf(job).convert(ident(from.name), from.type, to)} AS ${ident(to.name)}` };
      });
      const sql = `SELECT ${columns.map((own) => own.sql).join(', ')} FROM (${rows.sql})`;
      const input = await relationInput(
        job,
        sql,
        columns.map(({ to }) => to),
        table,
      );

      let checkpoint = '';
      if (isIncremental && column) {
        const { name, type } = requireField(input.schema, storableName(column.replaceAll('"', '')));
        const highest = `SELECT ${asText(`max(${ident(name)})`, type, 'shown')} AS value FROM (${input.sql})`;
        checkpoint = (await job.duck.row<{ value: string | null }>(highest)).value ?? position;
      }
      const covers = above ? `${column} above ${position}` : 'the whole table';
      const hasMore = checkpoint !== position && isLimited && rows.count >= sourceLimit;
      return { position: checkpoint, checkpoint, covers, consumed: 1, lag: Number(hasMore), input };
    },
  };
}

async function serverOf({ storage }: Engine, config: StreamerConfig): Promise<Server> {
  const [address = '', query] = withSecrets(config.require('jdbc.url', OWNER)).split(/\?(.*)/s);
  if (!address.startsWith('jdbc:postgresql://')) {
    throw unsupported(`JdbcSource for ${address.split(':', 2).join(':')}`, {
      hint: 'Headpond reads jdbc:postgresql://host:port/database.',
    });
  }
  if (/^[^=]*@/.test(query ?? ''))
    throw new HeadpondError('invalid', 'jdbc.url cannot hold a login.', {
      hint: 'Use jdbc.user and jdbc.password.',
    });
  const { currentSchema, ...given } = Object.fromEntries(new URLSearchParams(query));
  const extra = config.under('hoodie.streamer.jdbc.extra.options.');
  const unknown = Object.keys(extra).find((name) => !TUNING.test(name) && !TLS.test(name));
  if (unknown) throw unsupported(`The option hoodie.streamer.jdbc.extra.options.${unknown}`);

  const fromFile = async () =>
    config.get('jdbc.password.file') &&
    (await readConfigFile(storage, config.location('jdbc.password.file', OWNER))).replace(/\r?\n$/, '');
  const settings = {
    ...Object.fromEntries(Object.entries({ ...extra, ...given }).filter(([name]) => TLS.test(name))),
    user: given.user ?? withSecrets(config.get('jdbc.user')) ?? '',
    password: given.password ?? withSecrets(config.get('jdbc.password')) ?? (await fromFile()) ?? '',
    ...(currentSchema && { options: `-c search_path=${currentSchema}` }),
  };
  return serverAt(`${address.slice('jdbc:'.length)}?${new URLSearchParams(settings).toString()}`);
}
