import { groupBy } from '../../../core/collections.ts';
import { findField } from '../../../core/schema.ts';
import { isIntegral } from '../../../core/types.ts';
import { ident, text } from '../../../duck/quote.ts';
import { translateExpression } from '../../../sql/translate/index.ts';
import { operationOf } from '../../preview/operations.ts';
import type { Event, History } from './histories.ts';
import { keySql, type Meaning } from './meaning.ts';
import { isInOrder, placesOf, type Shape, shapeOf, shapesOf } from './shapes.ts';
import { overEvents, type Subject } from './subject.ts';
import { deleteTest } from './templates.ts';

/** The user's own events, as histories. */
export interface UsersEvents {
  /** SQL with the `id` and leaves of those that are tried. */
  readonly table: string | undefined;
  readonly histories: readonly History[];
  readonly tried: number;
  /** How many different events there are. */
  readonly total: number;
  /** One whose key is null, if there is any. */
  readonly keyless: Event | undefined;
}

/** Past this many, the events that tie, lack a time or are sorted otherwise by the job are tried first. */
const MOST_EVENTS = 2000;
/** The made-up histories take as many commits, so these add none. */
const MOST_BATCHES = 5;

/** An ORDER BY list over the events' own columns, oldest first. Undefined where nothing orders them. */
export async function rankingOf(subject: Subject, { order }: Meaning): Promise<string | undefined> {
  const keys: string[] = [];
  for (const { text: part, descending } of order) {
    const { sql, type } = await overEvents(subject, translateExpression, part);
    // Whoever orders by a number that is held as text means the number.
    const sorts =
      type.kind === 'string'
        ? [`CASE WHEN regexp_full_match(${sql}, '[0-9]+') THEN length(${sql}) END`, sql]
        : [sql];
    keys.push(...sorts.map((sort) => `${sort} ${descending ? 'DESC' : 'ASC'} NULLS FIRST`));
  }
  return keys.join(', ') || undefined;
}

interface Found {
  readonly id: number;
  readonly key: number | null;
  readonly rank: number;
  /** Its place by what the job itself sorts by. */
  readonly jobsRank: number;
  readonly isUnordered: boolean;
  readonly arrival: number;
  readonly batch: number;
  readonly deletes: boolean;
  readonly spelling: string | null;
}

export async function usersEvents(
  subject: Subject,
  meaning: Meaning,
  options: { readonly inOrder: boolean; readonly triesUsersEvents: boolean },
  ranking: string | undefined,
  firstId: number,
): Promise<UsersEvents> {
  if (!options.triesUsersEvents)
    return { table: undefined, histories: [], tried: 0, total: 0, keyless: undefined };
  const { duck } = subject.context.job;
  const { lineage, operation, arrival, sortedBy } = meaning;
  const parts = meaning.key.map(keySql);
  const batch = findField(subject.rows.schema, '_batch');
  const content = lineage.leaves.filter((leaf) => !arrival.includes(leaf)).map(({ sql }) => sql);
  const byKey = `PARTITION BY ${parts.join(', ')}`;
  const jobsOrder = sortedBy.map(({ sql }) => sql).join(', ') || ranking || '_hp_arrival';
  const all = await duck.table(`
    SELECT ${lineage.leaves.map(({ sql, column }) => `${sql} AS ${column}`).join(', ')}, _hp_arrival,
      CASE WHEN ${parts.map((part) => `${part} IS NOT NULL`).join(' AND ')} THEN min(_hp_arrival) OVER (${byKey}) END AS _hp_key,
      rank() OVER (${byKey} ORDER BY ${ranking ?? '_hp_arrival'}) AS _hp_rank,
      rank() OVER (${byKey} ORDER BY ${jobsOrder}) AS _hp_jobs_rank,
      ${sortedBy.map(({ sql }) => `${sql} IS NULL`).join(' OR ') || 'false'} AS _hp_unordered,
      ${batch && isIntegral(batch.type) ? `coalesce(${ident(batch.name)}, 0)` : 1} AS _hp_batch,
      ${await deleteTest(subject, meaning)} AS _hp_deletes,
      ${operation ? `CAST(${operation.sql} AS VARCHAR)` : text('')} AS _hp_spelling
    FROM (FROM (SELECT *, row_number() OVER () AS _hp_arrival FROM (${subject.rows.sql}))
      QUALIFY row_number() OVER (PARTITION BY ${content.join(', ')} ORDER BY _hp_arrival) = 1)`);
  const chosen = await duck.table(`
    WITH marked AS (
      SELECT *, _hp_unordered OR _hp_rank <> _hp_jobs_rank OR count(*) OVER (PARTITION BY _hp_key, _hp_rank) > 1 AS _hp_odd
      FROM ${all.name} QUALIFY _hp_key IS NOT NULL OR row_number() OVER (PARTITION BY _hp_key ORDER BY _hp_arrival) = 1)
    SELECT ${firstId} - 1 + row_number() OVER () AS id, * FROM (
      FROM marked ORDER BY _hp_key IS NULL DESC,
        bool_or(_hp_odd) OVER (PARTITION BY _hp_key ORDER BY _hp_rank ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) DESC,
        count(*) OVER (PARTITION BY _hp_key) > 1 DESC, _hp_key, _hp_rank LIMIT ${MOST_EVENTS})`);
  const found = await duck.rows<Found>(`
    SELECT id::INTEGER AS id, _hp_key::DOUBLE AS key, _hp_rank::DOUBLE AS rank, _hp_arrival::DOUBLE AS arrival,
      _hp_jobs_rank::DOUBLE AS "jobsRank", _hp_unordered AS "isUnordered",
      _hp_batch::DOUBLE AS batch, _hp_deletes AS deletes, _hp_spelling AS spelling
    FROM ${chosen.name} ORDER BY key, rank, arrival`);

  const keys = groupBy(found, ({ key }) => key);
  const eventOf = ({ id, rank, jobsRank, isUnordered, deletes, spelling }: Found, place: number): Event => {
    const spelled = operation ? operationOf(spelling) : place === 0 ? 'insert' : 'update';
    return {
      id,
      rank,
      jobsRank,
      isUnordered,
      asInsert: id,
      operation: deletes ? 'delete' : spelled === 'delete' ? 'other' : (spelled ?? 'other'),
    };
  };
  return {
    table: `SELECT id, ${lineage.leaves.map(({ column }) => column).join(', ')} FROM ${chosen.name}`,
    histories: [...keys].flatMap(([key, rows]) =>
      key === null ? [] : historiesOf(rows, rows.map(eventOf), options.inOrder),
    ),
    tried: found.length,
    total: all.count,
    keyless: keys.get(null)?.map(eventOf)[0],
  };
}

/** Each event with the next, in every way, and all of them together in a few. */
function historiesOf(rows: readonly Found[], events: readonly Event[], inOrder: boolean): History[] {
  const history = (own: readonly Event[], shapes = shapesOf(own.length).once): History => ({
    events: own,
    shapes: inOrder ? shapes.filter(isInOrder) : shapes,
    isUsers: true,
  });
  if (events.length <= 2) return [history(events)];
  // Where events come in order, an update is never the first to arrive.
  const pairs = events
    .slice(1)
    .map((_, i) => history([...events.slice(0, inOrder && i > 0 ? 1 : 0), ...events.slice(i, i + 2)]));
  if (new Set(events.map(({ rank }) => rank)).size < events.length) return pairs;

  const places = placesOf(events.length);
  const arriving = places.toSorted((a, b) => (rows[a]?.arrival ?? 0) - (rows[b]?.arrival ?? 0));
  const given = [...new Set(rows.map(({ batch }) => batch))]
    .sort((a, b) => a - b)
    .map((batch) => arriving.filter((place) => rows[place]?.batch === batch));
  const singly = (order: readonly number[]) => order.map((place) => [place]);
  const ways = [
    singly(places),
    given,
    singly(arriving),
    singly(places.toReversed()),
    [places],
    [places.toReversed()],
  ];
  return [...pairs, history(events, ways.map(squeezed))];
}

function squeezed(batches: readonly (readonly number[])[]): Shape {
  const size = Math.ceil(batches.length / MOST_BATCHES);
  return shapeOf(
    placesOf(Math.ceil(batches.length / size)).map((i) => batches.slice(i * size, (i + 1) * size).flat()),
  );
}
