import { heldColumns } from '../candidates.ts';
import { differing, maskOf, orNone } from '../leaves.ts';
import { matchesHash, MEMORY, rowHash } from '../memory.ts';
import { givenBy } from '../partial.ts';
import { laterWins } from '../rank.ts';
import {
  allSame,
  asSequence,
  endOf,
  endOrderOf,
  keyAndSequence,
  keyList,
  orderOf,
  sameKey,
  sameSequence,
  type Shape,
} from '../shape.ts';
import { unionOf, withSteps } from '../steps.ts';
import { differInTracked, IS_ERASURE, isSameInVersion, withUntracked } from './versions.ts';

/**
 * The events that made the stored `versions`, as candidates. `memory` is located in those versions, and counts only
 * where it agrees with them. So these events alone give back the same rows, whoever has edited them since.
 *
 * An upsert also has `row`, `edited`, whether it `always_opens` a version, the stored version that it `starts`, and
 * if `isPartial`, the mask of the leaves that it has `given`.
 */
export function knownEvents(shape: Shape, versions: string, memory: string, isPartial: boolean): string {
  return withSteps(
    {
      with_previous: withPrevious(shape, versions),
      entries: upsertEntries(shape, versions, memory),
      upserts: upserts(shape),
    },
    unionOf(
      `SELECT ${heldColumns('row', 'edited IS NOT NULL')}, ${keyAndSequence(shape)}, row, edited, always_opens, starts
        ${isPartial ? `, ${given(shape)} AS given` : ''}
      FROM upserts`,
      deletes(shape, versions, memory),
    ),
  );
}

const endsWhereItStarts = (shape: Shape, earlier: string, later: string) =>
  `${earlier}.version = ${later}.version - 1 AND ${sameKey(shape, earlier, later)}
    AND ${allSame(endOrderOf(shape, earlier), orderOf(shape, later))}`;

/** Adds the row of the version that this one took over from, if any. */
function withPrevious(shape: Shape, versions: string): string {
  return `SELECT v.*, p.row AS previous_row FROM ${versions} v LEFT JOIN ${versions} p ON ${endsWhereItStarts(shape, 'p', 'v')}`;
}

/** The remembered upserts that fall in a version, and each version's start whether it is remembered or not. */
export function upsertEntries(shape: Shape, versions: string, memory: string): string {
  const remembered = `(FROM ${memory} WHERE kind <> ${MEMORY.tombstone} AND version IS NOT NULL)`;
  return unionOf(
    `FROM ${remembered}`,
    `SELECT ${keyAndSequence(shape, 'v')}, v.version, ${MEMORY.event} AS kind FROM ${versions} v
    ANTI JOIN ${remembered} m ON m.version = v.version AND ${sameSequence(shape, 'm', 'v')}`,
  );
}

function upserts(shape: Shape): string {
  const isStart = sameSequence(shape, 'm', 'v');
  const ownRow = withUntracked(shape, 'v.row', 'm.row');
  // An edit can make two versions alike, and they stay two.
  const isLikePrevious = `v.previous_row IS NOT NULL AND NOT ${differInTracked(shape, 'v.row', 'v.previous_row')}`;
  return `
    SELECT ${keyAndSequence(shape, 'm')}, m.version, m.columns AS unchanged, m.edited,
      CASE WHEN m.row IS NULL THEN v.row WHEN ${matchesHash('m.row_hash', rowHash(shape, 'v.row'))} THEN ${ownRow} ELSE v.row END AS row,
      CASE WHEN ${isStart} THEN v.version END AS starts, v.row AS version_row, v.previous_row,
      CASE WHEN ${isStart} THEN m.kind = ${MEMORY.version} OR (${isLikePrevious}) ELSE false END AS always_opens
    FROM entries m JOIN with_previous v USING (version)`;
}

/** If an edit has changed a value that a version only inherited, its first event counts as having given it. */
function given(shape: Shape): string {
  const { leaves } = shape;
  const own = `(${givenBy(shape, 'row', 'unchanged')} | ${orNone(leaves, 'edited')})`;
  const dueAtStart = `(${maskOf(leaves, (leaf) => isSameInVersion(shape, leaf))} | ~bit_or(${own}) OVER (PARTITION BY version))`;
  const changed = `CASE WHEN starts IS NOT NULL THEN ${differing(leaves, 'version_row', 'previous_row')} END`;
  return `${own} | (${orNone(leaves, changed)} & ${dueAtStart})`;
}

/** The tombstones between versions, and a delete for each end where no version follows at once. */
function deletes(shape: Shape, versions: string, memory: string): string {
  const nextStartsLater = `n.version IS NULL OR NOT ${laterWins(endOrderOf(shape, 'v'), orderOf(shape, 'n'))}`;
  const all = unionOf(
    `SELECT ${keyAndSequence(shape)} FROM ${memory}
    WHERE kind = ${MEMORY.tombstone} AND NOT ${IS_ERASURE} AND version IS NULL`,
    `SELECT ${keyList(shape, 'v')}, ${asSequence(endOf(shape, 'v'))}
    FROM ${versions} v LEFT JOIN ${versions} n ON n.version = v.version + 1 AND ${sameKey(shape, 'v', 'n')}
    WHERE v.e0 IS NOT NULL AND (${nextStartsLater})`,
  );
  return `SELECT DISTINCT ${heldColumns('tombstone')}, ${keyAndSequence(shape)} FROM (${all})`;
}
