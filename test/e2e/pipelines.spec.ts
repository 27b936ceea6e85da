import { expectAccessible } from './accessible.ts';
import { expect, test } from './fixtures.ts';

test('a pipeline is made, crashed, restarted, corrected and reset', async ({ page, headpond }) => {
  await page.goto(headpond.url);
  const main = page.getByRole('main');
  const press = (name: string | RegExp) => main.getByRole('button', { name, exact: true }).click();
  const choose = (name: string) => page.getByRole('menuitem', { name }).click();
  const submit = (name: string) =>
    page.getByRole('dialog').getByRole('button', { name, exact: true }).click();

  await page.getByRole('button', { name: 'New pipeline' }).click();
  await expect(page.getByText('The local topic payments is created too')).toBeVisible();
  await submit('Create');
  await main.getByRole('tab', { name: 'Topic' }).click();
  const messages = [
    '{"txn_id":"t1","status":"new"}',
    '{"txn_id":"t1","status":"<img src=x>"}',
    '{"txn_id":"t2","sta',
  ];
  await main.getByLabel('Values').fill(messages.join('\n'));
  await press('Send');
  await expect(main.getByRole('table', { name: 'Messages' }).locator('tbody tr')).toHaveCount(3);
  await expect(main.locator('img')).toHaveCount(0);

  await main.getByRole('tab', { name: 'Batches' }).click();
  await expect(main.getByText('3 offsets waiting')).toBeVisible();
  await press('Crash');
  await choose('Before the next commit');
  await expect(main.getByText('Crashed on purpose')).toBeVisible();
  await expect(main.getByText('3 offsets waiting')).toBeVisible();

  await press('Start');
  await expect(
    main.getByText('3 offsets since batch 1: 1 inserted, 1 superseded, 1 rejected.'),
  ).toBeVisible();
  await expect(main.getByText('Caught up')).toBeVisible();
  await expectAccessible(page);
  await press('Stop');
  await expect(main.getByText('Stopped', { exact: true })).toBeVisible();

  await main.getByRole('tab', { name: 'Dead letters (1)' }).click();
  await press(/^Correct payments/);
  await page.getByLabel('Payload').fill('{"txn_id":"t2","status":"paid"}');
  await submit('Save');
  await expect(page.getByRole('dialog')).toBeHidden();
  await press('Replay');
  await expect(main.getByText('replayed', { exact: true })).toBeVisible();
  expect(
    await headpond.command('sql', '--format', 'csv', '-e', 'SELECT txn_id, status FROM payments ORDER BY 1'),
  ).toContain('t2,paid');

  await press('More pipeline actions');
  await choose('Reset');
  await submit('Reset');
  await expect(main.getByText('3 offsets waiting')).toBeVisible();
  await press('More pipeline actions');
  await choose('Delete');
  await submit('Delete');
  await expect(page).toHaveTitle(/railway/);
});
