import { rm, writeFile } from 'node:fs/promises';
import { cellOf, editorsOf, fence, openNotebook, runCommand } from '../notebooks.ts';
import { controlsOf, test } from './camera.ts';

test('the shell', async ({ page, headpond, shoot }) => {
  const { main, press, choose, tab, escape, see } = controlsOf(page);
  const { file } = await openNotebook(page, headpond);
  await shoot('notebook-empty');
  await tab('Timeline');
  await press('Search or run a command');
  await shoot('palette');
  await page.keyboard.type('zzz');
  await shoot('palette-nothing');
  await escape();
  await press('Shortcuts');
  await shoot('shortcuts');
  await escape();
  await press('Theme');
  await shoot('theme-menu');
  await escape();
  await press(/Default database/);
  await shoot('database-menu');
  await choose('New database');
  await page.getByRole('textbox', { name: 'Name' }).fill('my shop');
  await press('Use it');
  await shoot('database-new');
  await escape();
  await press('Notebook settings');
  await page.keyboard.type('spark.sql.session.timeZone Nowhere');
  await press('Save');
  await see('no time zone named');
  await shoot('settings');
  await escape();
  await runCommand(page, 'rename');
  await see('Rename the notebook');
  await shoot('notebook-rename');
  await escape();
  await press('Text', main);
  await page.keyboard.type('# Notes');
  await see('Saved');
  await shoot('text-editing');
  await rm(file);
  await see('moved or deleted');
  await shoot('notebook-gone');

  await writeFile(file.replace(/n\.md$/, 'newer.md'), '---\nheadpond: 9\n---\n');
  for (const route of [
    'notebook/newer',
    'notebook/none',
    'lesson/none',
    'table/none',
    'view/none',
    'pipeline/none',
    'topic/none',
    's3/none',
    'page/none',
  ]) {
    await page.goto(`${headpond.url}#/${route}`);

    await shoot(`unopened-${route.replace('/', '-')}`);
  }
  await page.goto(`${headpond.url}#/notebook/n`);
  await press('Save it again');
  await see(/^Saved$/);
  await headpond.stop('SIGKILL');
  await press('SQL', main);
  await see('cannot be saved');
  await page.keyboard.press('ControlOrMeta+b');
  await shoot('engine-lost');
});

test('cells and results', async ({ page, headpond, shoot }) => {
  const { main, press, choose, pick, escape, see, idle } = controlsOf(page);
  const query = `SELECT id, concat('shop ', id % 7) AS shop, id % 97 * 1.25 AS total,
  named_struct('tags', array('a', 'b'), 'n', id) AS more FROM range(100000)`;
  await openNotebook(
    page,
    headpond,
    fence('sql', query),
    fence('sql', 'SELECT 1 AS a WHERE false'),
    fence('sql expect', 'SELECT 1 AS a\n-- expect rows\n| a |\n| 2 |'),
    fence('sql', 'SELECT totl FROM (SELECT 1 AS total)'),
    fence('sql', 'SELECT max(a.id * b.id % 7) FROM range(1000000) a, range(10000000) b'),
  );
  const cells = cellOf(page, 'SQL');
  await press('Run all');
  await see('no column named');
  await idle();
  await shoot('cells-failing', cells.nth(1));
  await press('Run', cells.last());
  await see('Running a cell');
  await press('Stop', cells.last());
  await see('Stopped');
  await editorsOf(page).last().fill('');
  await page.keyboard.type('SELECT date_');
  await see('date_add');
  await shoot('editor-completion');
  await escape();
  await cells.last().getByRole('button', { name: 'Add a cell here' }).click();
  await shoot('cell-add');
  await escape();
  await main.getByRole('gridcell').nth(3).dblclick();
  await shoot('result-value', cells.first());
  await press('Close the value');
  await press('Search and filter');
  await press('Add a filter');
  await page.getByRole('textbox', { name: 'Value' }).fill('-1');
  await shoot('result-filter');
  await press('Filter');
  await see('No row matches');
  await press('Result menu');
  await shoot('result-no-match');
  await escape();
  await press('Search and filter');
  await page.getByRole('radio', { name: 'Chart' }).click();
  await press('Export');
  await see('Sum of total');
  await shoot('result-chart');
  await escape();
  await press(/Across/);
  await pick('id');
  await press(/Bars/);
  await pick('Dots');
  await press('Cell menu', cells.nth(1));
  await choose('Delete');
  await shoot('result-dots', cells.first());
});
