/** The native ways to apply events that a rule can be compared with. The renderer reads this too. */
export const NATIVE = {
  'hudi-commit-time': {
    label: 'Hudi, commit time',
    about: 'Upserts with no ordering field: the last event to arrive wins.',
  },
  'hudi-event-time': {
    label: 'Hudi copy-on-write, event time',
    about:
      'Upserts ordered by the sequence. A delete leaves nothing behind, so an older event can revive its row.',
  },
  'hudi-logs': {
    label: 'Hudi merge-on-read, before compaction',
    about: 'The same upserts, kept in logs. A delete is remembered for as long as its log is.',
  },
  'hudi-compacted': {
    label: 'Hudi merge-on-read, after compaction',
    about: 'Compacted after each batch, which forgets the deletes so far.',
  },
  'delta-merge': {
    label: 'Delta MERGE',
    about: 'Matches on the key alone. It fails when two events in a batch match one row.',
  },
  'delta-merge-newest': {
    label: 'Delta MERGE, newest per batch',
    about: 'Keeps each key’s newest event in a batch, but never compares it with the stored row.',
  },
} as const;

export type Native = keyof typeof NATIVE;

export const NATIVE_NAMES = Object.keys(NATIVE) as [Native, ...Native[]];
