import { openNotebook, runCommand } from '../notebooks.ts';
import { controlsOf, test } from './camera.ts';

const apply = (events: string) => `
  APPLY CHANGES INTO stock USING hudi PARTITIONED BY (shelf) TBLPROPERTIES (type = 'mor')
  FROM (SELECT * FROM VALUES ${events} AS e(op, item, version, shelf, quantity))
  KEYS (item) APPLY AS DELETE WHEN op = 'D' SEQUENCE BY version COLUMNS * EXCEPT (op);`;

const TABLES = `
  ${apply("('I', 'tea', 1, 'north', 40), ('I', 'jam', 1, 'north', 12), ('I', 'oats', 1, 'south', 25)")}
  ${apply("('U', 'tea', 2, 'north', 38)")}
  ${apply("('D', 'jam', 2, 'north', NULL), ('I', 'figs', 1, 'south', 9), ('U', 'oats', 2, 'south', 20)")}
  CREATE TABLE prices USING hudi TBLPROPERTIES (primaryKey = 'item') AS SELECT 'tea' AS item, 2.50 AS price;
  UPDATE prices SET price = 2.75;
  CREATE TABLE visits USING delta AS SELECT id, id % 3 AS door FROM range(300);
  UPDATE visits SET door = 9 WHERE id < 150;
  CREATE TABLE unused (id INT) USING hudi;
  CREATE VIEW low_stock AS SELECT item, quantity FROM stock WHERE quantity < 30`;

test('looking inside', async ({ page, headpond, shoot }) => {
  const { main, press, choose, pick, tab, escape, see } = controlsOf(page);
  const open = (name: string) => press(new RegExp(`^${name} `), page.getByRole('navigation'));
  await headpond.command('sql', '-e', TABLES);
  await page.goto(`${headpond.url}#/table/default.stock`);
  await see('figs');
  await shoot('table-rows');
  await tab('Changes');
  await tab('Timeline');
  await shoot('table-changes');
  await tab('File groups');
  await tab('Schema');
  await shoot('table-files');
  await press('Raw metadata');
  await shoot('table-metadata');
  await escape();
  await tab('Tombstones');
  await tab('Why this row');
  await page.getByLabel('item =').fill('jam');
  await press('Look up');
  await shoot('table-tombstones');
  await tab('Upkeep');
  await tab('Files');
  await shoot('table-upkeep');
  await press('Compact');
  await see('There are no log files.');
  await press('Preview');
  await see('No file is old enough');
  await shoot('table-upkeep-done');
  await press(/^Clean/);
  await shoot('table-upkeep-confirm');
  await escape();
  await tab('Changes');
  await see('No row differs');
  await shoot('table-no-changes');
  await press('Earlier commit', main);
  await press('Restore this commit…');
  await shoot('table-restore');
  await escape();

  await open('prices');
  await tab('Why this row');
  await main.getByRole('gridcell', { name: 'tea', exact: true }).click();
  await see('Updated by');
  await shoot('why-without-a-rule');
  await open('visits');
  await tab('Changes');
  await shoot('table-without-a-key');
  await press(/Follow a row by/);
  await pick('id');
  await page.getByLabel('id =').fill('7');
  await press('Look up');
  await tab('Upkeep');
  await shoot('table-upkeep-delta');
  await open('unused');
  await tab('Timeline');
  await shoot('table-no-commits');
  await open('low_stock');
  await see('figs');
  await shoot('view');
  await open('prices');
  await press('Menu of prices');
  await shoot('table-menu');
  await choose('Drop…');
  await shoot('table-drop');
  await press('Drop the table');
  await page.getByRole('button', { name: 'Menu of prices' }).waitFor({ state: 'detached' });
  await shoot('table-dropped');
});

test('importing and opening', async ({ page, headpond, shoot }) => {
  const { main, dialog, press, choose, escape, see, idle } = controlsOf(page);
  const importFile = async (name: string, text: string) => {
    const chooser = page.waitForEvent('filechooser');
    await runCommand(page, 'import a file');
    await (await chooser).setFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
  };
  const location = `${headpond.workspace}/lake/trips`;
  await headpond.command(
    'sql',
    '-e',
    `CREATE TABLE x USING delta LOCATION '${location}' AS SELECT 1 AS id; DROP TABLE x`,
  );
  await openNotebook(page, headpond);
  const dataTransfer = await page.evaluateHandle(() => {
    const data = new DataTransfer();
    data.items.add(new File([''], 'orders.csv'));
    return data;
  });
  await main.dispatchEvent('dragover', { dataTransfer });
  await shoot('import-drop');
  await main.dispatchEvent('dragleave', { dataTransfer });
  await importFile('broken.parquet', 'not parquet');
  await dialog.getByRole('alert').waitFor();
  await shoot('import-error');
  await escape();
  await importFile(
    'Orders 2026.csv',
    'Order Id;Placed;Total\n007;2026-03-01 09:00:00;12,50\n008;2026-03-14 10:30:00;7,25\n',
  );
  await see('007');
  await shoot('import-preview');
  await press('Import');
  await main.getByText('007', { exact: true }).waitFor();
  await idle();
  await press('Open or import…');
  await shoot('import-done');
  await choose('Open a table');
  await see('This folder is not a table.');
  await shoot('open-folder');
  await dialog.getByRole('textbox', { name: 'Folder' }).fill(location);
  await see('Delta Lake.');
  await shoot('open-table');
});
