import { useQuery } from '@tanstack/react-query';
import { capitalized, type KeyChange } from '../../../engine/browser.ts';
import { api } from '../../host/index.ts';
import { count, DataValue, ErrorBanner, Facts, Loading, Section } from '../../ui/index.ts';
import { sharedDay, withoutDay } from '../events/days.ts';
import { useInspected } from '../inspect/history.ts';

export function useStored(
  table: string | undefined,
  row: Readonly<Record<string, string | null>> | undefined,
  key?: readonly string[],
) {
  return useQuery({
    queryKey: ['tables', 'lab', 'stored', table, row, key],
    queryFn: async ({ signal }) =>
      (await api.lab.stored({ table: table ?? '', row: row ?? {}, key }, { signal })) ?? null,
    enabled: table !== undefined,
  });
}

/** What the table on disk knows of a key. */
export function StoredKey({
  table,
  query: { data, error },
}: {
  table: string;
  query: ReturnType<typeof useStored>;
}) {
  if (data === undefined && !error) return <Loading />;
  const row = data?.rows.at(-1);
  return (
    <Section title={`Stored in ${table}`}>
      {error && <ErrorBanner error={error} />}
      {data === null && <p className="muted">Nothing yet: the table does not exist.</p>}
      {data && !row && (
        <p className={data.tombstone === undefined ? 'muted' : undefined}>
          {data.tombstone === undefined ? (
            data.hasRule ? (
              'No row and no tombstone.'
            ) : (
              'No row has this key.'
            )
          ) : (
            <>
              No row. A tombstone at <span className="mono">{data.tombstone}</span> keeps older events from
              bringing it back.
            </>
          )}
        </p>
      )}
      {data && row && (
        <div>
          {data.rows.length > 1 && (
            <p className="muted small">One of its {count(data.rows.length, 'row')}:</p>
          )}
          <Facts
            facts={Object.fromEntries(
              data.columns.map(({ name }, i) => [name, <DataValue key={name} value={row[i]} />]),
            )}
          />
        </div>
      )}
      {data && (data.changes.length > 0 || !data.complete) && (
        <Commits table={table} changes={data.changes} isComplete={data.complete} />
      )}
    </Section>
  );
}

/** Named as the timeline names them. */
function Commits({
  table,
  changes,
  isComplete,
}: {
  table: string;
  changes: readonly KeyChange[];
  isComplete: boolean;
}) {
  const { inspected } = useInspected(table);
  const day = sharedDay(changes.flatMap(({ edits }) => edits.flatMap(({ from, to }) => [from, to])));
  const labelOf = (version: string) =>
    inspected?.states.find((state) => state.version === version)?.label.toLowerCase() ?? `commit ${version}`;
  return (
    <ol className="key-commits small" aria-label="Commits that changed it">
      {changes.map(({ version, change, time, edits }) => (
        <li key={version} title={`${version}, ${new Date(time).toLocaleString()}`}>
          {capitalized(change)} by {labelOf(version)}
          {edits.map(({ column, from, to }) => (
            <div key={column} className="muted">
              {column} <DataValue value={withoutDay(from, day)} /> → <DataValue value={withoutDay(to, day)} />
            </div>
          ))}
        </li>
      ))}
      {!isComplete && <li className="muted">Older commits were not searched.</li>}
    </ol>
  );
}
