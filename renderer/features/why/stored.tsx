import { useQuery } from '@tanstack/react-query';
import { api } from '../../host/index.ts';
import { count, DataValue, ErrorBanner, Facts, Section } from '../../ui/index.ts';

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
    retry: false,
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
  if (data === undefined && !error) return null;
  const row = data?.rows.at(-1);
  return (
    <Section title={`Stored in ${table}`}>
      {error && <ErrorBanner error={error} />}
      {data === null && <p className="muted">Nothing yet: the table does not exist.</p>}
      {data && !row && (
        <p className={data.tombstone === undefined ? 'muted' : undefined}>
          {data.tombstone === undefined ? (
            'No row and no tombstone.'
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
        <ol className="key-commits small" aria-label="Commits that changed it">
          {data.changes.map(({ version, change, time }) => (
            <li key={version} title={new Date(time).toLocaleString()}>
              {change.replace(/^./, (first) => first.toUpperCase())} by commit{' '}
              <span className="mono">{version}</span>
            </li>
          ))}
          {!data.complete && <li className="muted">Older commits were not searched.</li>}
        </ol>
      )}
    </Section>
  );
}
