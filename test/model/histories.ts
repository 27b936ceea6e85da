import fc from 'fast-check';
import { field, INT, STRING } from '../../engine/core/types.ts';
import { relationOf } from '../../engine/duck/relation.ts';
import { type Event, PLACEHOLDER } from './model.ts';

export const SEED = 20261225;

/** Batches of events over a few keys: shuffled, some repeated, and with `ties`, some sharing a sequence. */
export function histories({ ties = false, truncates = false, placeholders = false, maxBatches = 4 } = {}) {
  const ops = [
    'upsert',
    'upsert',
    'upsert',
    'upsert',
    'upsert',
    'delete',
    'delete',
    ...(truncates ? ['truncate'] : []),
  ];
  const event = fc.record({
    op: fc.constantFrom(...ops),
    id: fc.integer({ min: 1, max: 4 }),
    seq: fc.integer({ min: 0, max: 3 }),
    region: fc.constantFrom('north', 'south', null),
    a: fc.constantFrom('x', 'y', null, ...(placeholders ? [PLACEHOLDER, PLACEHOLDER] : [])),
    b: fc.constantFrom(1, 2, null),
  });
  const delivery = fc.record({ batch: fc.nat(maxBatches - 1), order: fc.nat(1000) });
  return fc
    .array(fc.tuple(event, fc.array(delivery, { minLength: 1, maxLength: 2 })), {
      minLength: 8,
      maxLength: 24,
      size: 'max',
    })
    .map((sent) => {
      const arrivals = sent
        .flatMap(([e, deliveries], i) =>
          deliveries.map((d) => ({ ...d, event: { ...e, seq: ties ? e.seq : i } as Event })),
        )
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
