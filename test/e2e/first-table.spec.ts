import { loadLessons } from '../../engine/lab/notebook/lessons.ts';
import { expect, test } from './fixtures.ts';
import { fence, openNotebook } from './notebooks.ts';

test("the first Hudi table's script runs in a notebook, as either table type", async ({ page, headpond }) => {
  const lesson = (await loadLessons()).find(({ name }) => name === 'first-hudi-table')!;
  const script = `${lesson.notebook.cells.find(({ kind }) => kind === 'sql')!.text}\nDROP TABLE demo.t;\nDROP DATABASE demo;`;
  expect(script).toContain("'cow'");
  await openNotebook(page, headpond, fence('sql', script), fence('sql', script.replace("'cow'", "'mor'")));
  await page.getByRole('button', { name: 'Run all' }).click();

  for (const index of [0, 1]) {
    const cell = page.getByRole('group', { name: /^SQL cell/ }).nth(index);
    await expect(cell.getByRole('grid').last().getByRole('gridcell')).toHaveText(['1', 'a', '2', 'b']);
    await expect(cell.getByText('INSERT 2 rows inserted')).toBeVisible();
  }
  await expect(page.getByText('Engine idle')).toBeVisible();
  await expect(page.getByRole('alert')).toHaveCount(0);
  expect(await headpond.command('sql', '--format', 'csv', '-e', 'SHOW DATABASES')).not.toContain('demo');
});
