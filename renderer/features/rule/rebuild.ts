import { confirm } from '../../ui/index.ts';

export function confirmRebuild(table = 'the table'): Promise<boolean> {
  return confirm({
    title: `Rebuild ${table}?`,
    body: 'It is dropped, with its history and its tombstones, and made again from this rule’s events alone.',
    action: 'Drop and rebuild',
    isDanger: true,
  });
}
