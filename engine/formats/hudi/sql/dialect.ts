import { HeadpondError } from '../../../core/errors.ts';
import { sameName } from '../../../core/schema.ts';
import { typeName } from '../../../core/types.ts';
import { type Dialect, typedProperties } from '../../../sql/dialect.ts';
import { OVERWRITE_MODE } from '../../../sql/setting-policy.ts';
import type { Assigned } from '../../../sql/statements/write/assignments.ts';
import { isTextFor, type Target } from '../../../sql/statements/write/target.ts';
import type { Properties, Snapshot } from '../../../table/format.ts';
import { DELETE_FLAG, META_COLUMNS } from '../avro/schema.ts';
import { newTableProperties } from '../config/create.ts';
import { DEFINING } from '../config/defining.ts';
import { meantBy } from '../config/misspellings.ts';
import { acceptsSetting } from '../config/policy.ts';
import { tableConfig } from '../config/table-config.ts';
import { keyGeneratorOf } from '../keys/record-key.ts';
import { deleteOrdering, inHudiOrder, matchByRecordKey } from './merge.ts';

const OWN_OVERWRITE_MODE = 'hoodie.datasource.overwrite.mode';
const PARTITION_FIELDS = 'hoodie.table.partition.fields';
/** Properties that Hudi works out for itself, or that another clause gives. */
const DERIVED =
  /^hoodie\.(table\.(?!cdc|version|services)|database\.|timeline\.|archivelog\.)|\.(drop\.partition\.columns|merger?\.strategy(\.id)?)$/;

export const dialect: Dialect = {
  acceptsSetting: (key, value) => (key.startsWith('hoodie.') ? acceptsSetting(key, value) : undefined),
  settingValues: { [OWN_OVERWRITE_MODE]: ['static', 'dynamic'] },
  hints: {
    OPTIMIZE: 'Use CALL run_compaction or CALL run_clustering.',
    VACUUM: 'Use CALL run_clean.',
    table_changes: 'Use hudi_table_changes.',
  },
  definingProperties,
  decidesRows:
    /payload\.?class|merge\.?(mode|strategy)|index\.type|\.operation$|\.drop\.duplicates|dup\.policy|combine\.before|update\.partition\.path|insert\.mode/i,
  metaColumns: META_COLUMNS,
  deleteFlag: DELETE_FLAG,
  hasDropPartition: true,
  checkUpdate,
  merge: { order: inHudiOrder, match: matchByRecordKey, deleteValues: deleteOrdering },

  fixedValue({ kind, key, ordering }, property) {
    const is = (names: readonly string[]) => names.some((name) => sameName(name, property));
    if (is(DEFINING.type)) return kind === 'hudi-mor' ? ['mor', 'merge_on_read'] : ['cow', 'copy_on_write'];
    if (is(DEFINING.key)) return [key.join()];
    return is(DEFINING.ordering) ? [ordering.join()] : undefined;
  },

  isSameTable(job, { location, properties: stored }, wanted) {
    const shapeOf = (properties: Properties) => {
      const { mergeOnRead, key, ordering, partitionBy } = tableConfig(location, properties);
      return JSON.stringify([mergeOnRead, key, ordering, partitionBy]);
    };
    return sameName(
      shapeOf(stored),
      shapeOf(newTableProperties(job, location, { ...wanted, name: 'replacement' })),
    );
  },

  checkInsert({ context }, value, column) {
    if (!isTextFor(value, column)) return;
    context.job.warn({
      message: `Text was cast to ${typeName(column.type)} for the column ${column.name}, which Hudi on Spark 4 refuses in an INSERT.`,
      hint: `Write CAST(… AS ${typeName(column.type).toUpperCase()}).`,
    });
  },

  overwrite({ context: { job }, snapshot, table }, standard) {
    const operation = job.settings.get('hoodie.datasource.write.operation')?.toLowerCase();
    if (operation === 'insert_overwrite_table') return { scope: 'table' };
    if (operation === 'insert_overwrite') return { scope: 'written-partitions' };
    const mode = job.settings.get(OWN_OVERWRITE_MODE) ?? job.settings.get(OVERWRITE_MODE);
    const overwrite = standard(mode);
    if (overwrite.scope === 'table' && mode === undefined && snapshot.version !== undefined) {
      job.warn({
        message: `INSERT OVERWRITE replaces every partition of ${table.label}, even those that get no new row.`,
        hint: `To replace only those that do, SET ${OVERWRITE_MODE} = dynamic.`,
      });
    }
    return overwrite;
  },
};

function definingProperties(snapshot: Snapshot): Properties {
  const { kind, key, ordering, location, properties } = snapshot;
  const generator = keyGeneratorOf(tableConfig(location, properties));
  const keyGenerator = (name: string) => ({
    'hoodie.table.keygenerator.class': `org.apache.hudi.keygen.${name}KeyGenerator`,
  });
  return {
    type: kind === 'hudi-mor' ? 'mor' : 'cow',
    ...(key.length > 0 && { primaryKey: key.join() }),
    ...(ordering.length > 0 && { preCombineField: ordering.join() }),
    ...(generator === 'timestamp' && keyGenerator('TimestampBased')),
    ...(generator === 'custom' && {
      ...keyGenerator('Custom'),
      [PARTITION_FIELDS]: properties[PARTITION_FIELDS] ?? '',
    }),
    // A stored misspelling never meant anything, and would stop a copy from being made.
    ...Object.fromEntries(
      Object.entries(typedProperties(snapshot, DERIVED)).filter(([name]) => !meantBy(name)),
    ),
  };
}

function checkUpdate({ snapshot: { key, partitionBy } }: Target, assigned: readonly Assigned[]): void {
  for (const name of [...key, ...partitionBy]) {
    // It may be a field of a struct, which an assignment to the whole struct changes too.
    const parts = name.split('.');
    const found = assigned.find(({ path }) =>
      path.slice(0, parts.length).every((step, i) => sameName(step, parts[i] ?? '')),
    );
    if (!found) continue;
    throw new HeadpondError(
      'invalid',
      `Hudi does not let UPDATE change ${name}, which is part of the ${key.includes(name) ? 'record key' : 'partition path'}.`,
      {
        hint:
          found.path.length < parts.length
            ? 'Assign its other fields one by one.'
            : 'Insert the changed row, and delete the old one.',
        span: found.span,
      },
    );
  }
}
