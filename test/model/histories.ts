import fc from 'fast-check';
import { field, INT, STRING } from '../../engine/core/types.ts';
import { relationOf } from '../../engine/duck/relation.ts';
import { type Event, PLACEHOLDER } from './model.ts';

/** Shrinking a failure takes minutes, so it is only done when more runs are asked for. */
export function runs(usual: number) {
  const asked = process.env.HEADPOND_PROPERTY_RUNS;
  return { seed: 20261225, numRuns: Number(asked ?? usual), endOnFailure: !asked };
}

/**
 * Batches of events: shuffled, some repeated, and with `ties`, some sharing a sequence. Each key is a history
 * of its own, so one run with many keys tries many histories for the price of one.
 */
export function histories({
  ties = false,
  truncates = false,
  placeholders = false,
  keys = 40,
  maxBatches = 4,
} = {}) {
  const event = fc.record({
    op: fc.constantFrom('upsert', 'upsert', 'upsert', 'delete'),
    id: fc.integer({ min: 1, max: keys }),
    seq: fc.integer({ min: 0, max: 3 }),
    region: fc.constantFrom('north', 'south', null),
    a: fc.constantFrom('x', 'y', null, ...(placeholders ? [PLACEHOLDER, PLACEHOLDER] : [])),
    b: fc.constantFrom(1, 2, null),
  });
  const delivery = fc.record({ batch: fc.nat(maxBatches - 1), order: fc.nat(1000) });
  const delivered = fc.tuple(event, fc.array(delivery, { minLength: 1, maxLength: 2 }));
  const truncatesAt = fc.array(
    fc.nat(3 * keys),
    truncates ? { minLength: 1, maxLength: 3 } : { maxLength: 0 },
  );

  return fc
    .noBias(
      fc.tuple(fc.array(delivered, { minLength: 3 * keys, maxLength: 6 * keys, size: 'max' }), truncatesAt),
    )
    .map(([sent, cuts]) => {
      const arrivals = sent
        .flatMap(([e, deliveries], i) => {
          const happened = { ...e, op: cuts.includes(i) ? 'truncate' : e.op, seq: ties ? e.seq : i } as Event;
          return deliveries.map((d) => ({ ...d, event: happened }));
        })
        .sort((x, y) => x.order - y.order);
      const batches = Array.from({ length: maxBatches }, (_, n) =>
        arrivals.filter(({ batch }) => batch === n),
      );
      return batches.filter((batch) => batch.length > 0).map((batch) => batch.map(({ event }) => event));
    });
}

export const COLUMNS = [
  field('id', INT),
  field('seq', INT),
  field('region', STRING),
  field('a', STRING),
  field('b', INT),
];

export function eventRelation(batches: Event[][]) {
  const rows = batches.flatMap((batch, n) => batch.map((e) => [n, e.op, e.id, e.seq, e.region, e.a, e.b]));
  return relationOf([field('batch', INT), field('op', STRING), ...COLUMNS], rows);
}
