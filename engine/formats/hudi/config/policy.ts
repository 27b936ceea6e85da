import { HeadpondError, unsupported } from '../../../core/errors.ts';
import type { Properties } from '../../../table/format.ts';
import type { Job } from '../../../table/job.ts';
import { DEFINING, isDefining } from './defining.ts';
import { mergeModeOf } from './merge-mode.ts';
import { parseSetting, SETTINGS } from './settings.ts';
import { fieldList, type TableConfig } from './table-config.ts';

/** Settings that could change rows, with the values under which Hudi does what Headpond does. */
const ONLY: Readonly<Record<string, RegExp>> = {
  'combine.before.upsert': /^true$/i,
  'combine.before.delete': /^true$/i,
  'datasource.query.type': /^snapshot$/i,
  'datasource.merge.type': /^payload_combine$/i,
  'datasource.write.drop.partition.columns': /^false$/i,
  'datasource.write.reconcile.schema': /^false$/i,
  'datasource.write.keygenerator.consistent.logical.timestamp.enabled': /^false$/i,
  'merge.allow.duplicate.on.inserts': /^true$/i,
  'base.file.format': /^parquet$/i,
  'table.base.file.format': /^parquet$/i,
  'table.timeline.timezone': /^utc$/i,
  'index.bucket.engine': /^simple$/i,
  'write.record.merge.strategy.id': /^(eeb8d96f|ce9acb64)-/,
  'write.auto.upgrade': /^(true|false)$/i,
};

/** Honoured outside `SETTINGS`: by key generators, payloads, the SQL layer and Streamer. */
const HONOURED =
  /^((delta)?streamer\.|errortable\.|keygen\.timebased\.|bucket\.index\.|payload\.delete\.|datasource\.overwrite\.mode|write\.complex\.keygen\.new\.encoding|write\.set\.null\.for\.missing\.columns|avro\.schema\.validate)/;

/** Settings for speed, file layout, catalogs and plumbing. */
const HARMLESS = new RegExp(
  [
    '(parallelism|table\\.name|database\\.name)$',
    '^(metadata|metrics|memory|embed|filesystem|consistency|common|cleaner|clean|archive|commits|keep|client)\\.',
    '^(compact|compaction|clustering|log|logfile|parquet|storage|copyonwrite|bulkinsert|layout|rollback|partition\\.metafile)\\.',
    '^(bloom|index\\.bloom|simple\\.index|global\\.simple\\.index|record\\.index|expression\\.index)\\.',
    '^(enable\\.data\\.skipping|file\\.index\\.|file\\.group\\.reader\\.|schema\\.on\\.read\\.enable|schema\\.cache\\.|merge\\.(small|use\\.record))',
    '^write\\.(lock|concurrency|markers|executor|buffer|status|commit\\.callback|num\\.retries|record\\.positions)',
    '^datasource\\.(hive_sync|meta[._]sync|compaction|clustering|write\\.(row\\.writer|streaming)|read\\.file\\.index)',
    '^(meta\\.sync\\.|query\\.as\\.ro\\.table$|spark\\.sql\\.(optimized\\.writes|merge\\.into\\.partial\\.updates))',
  ].join('|'),
);

/** Whether a `hoodie.*` setting is honoured or cannot change a row. A bad value of an honoured one is an error. */
export function acceptsSetting(key: string, value: string): boolean {
  const name = key.replace(/^hoodie\./, '');
  const known = Object.values(SETTINGS).find(({ keys }) => keys.includes(name));
  if (known) return parseSetting(known, key, value) !== undefined;
  if (Object.hasOwn(ONLY, name)) return ONLY[name]?.test(value) ?? false;
  return isDefining(key) || HONOURED.test(name) || HARMLESS.test(name);
}

export function requireAcceptedProperties(properties: Properties): void {
  for (const [key, value] of Object.entries(properties)) {
    if (!key.startsWith('hoodie.') || acceptsSetting(key, value)) continue;
    throw unsupported(`The table property ${key} = ${value}`, {
      hint: 'Headpond does not implement it, and ignoring it could change rows. Remove it, or check its spelling.',
    });
  }
}

/** Hudi refuses a write whose options disagree with the table, and ignoring them would merge by the wrong rule. */
export function refuseConflictingSettings({ settings }: Job, config: TableConfig): void {
  const sameFields = (own: readonly string[]) => (value: string) =>
    fieldList(value)
      .map((name) => name.replace(/:.*/, ''))
      .join()
      .toLowerCase() === own.join().toLowerCase();
  const sameMerge = (key: string) => (value: string) =>
    /^custom$/i.test(value) || mergeModeOf({ [key]: value }, config.ordering).label === config.merge.label;
  const checks = [
    [DEFINING.key, sameFields(config.key), `record key is ${config.key.join(', ') || 'generated'}`],
    [
      DEFINING.ordering,
      sameFields(config.ordering),
      `ordering field is ${config.ordering.join(', ') || 'not set'}`,
    ],
    [
      DEFINING.partitions,
      sameFields(config.partitionBy),
      `partitioning is ${config.partitionBy.join(', ') || 'none'}`,
    ],
    [DEFINING.payload, sameMerge('hoodie.compaction.payload.class'), `merge mode is ${config.merge.label}`],
    [DEFINING.mergeMode, sameMerge('hoodie.record.merge.mode'), `merge mode is ${config.merge.label}`],
  ] as const;
  for (const [keys, agrees, fact] of checks) {
    for (const key of keys.filter((name) => name.startsWith('hoodie.'))) {
      const value = settings.get(key);
      if (!value || agrees(value)) continue;
      throw new HeadpondError('invalid', `${key} is set to ${value}, but the table's ${fact}.`, {
        hint: `A Hudi table keeps what it was created with. RESET ${key}, or write to a new table.`,
      });
    }
  }
}
