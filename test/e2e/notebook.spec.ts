import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { expectAccessible } from './accessible.ts';
import { expect, test } from './fixtures.ts';
import { cellsOf, editorsOf, fence, openNotebook, runCommand } from './notebooks.ts';

test('a notebook is written, run and rearranged from the keyboard', async ({ page, headpond }) => {
  await page.goto(headpond.url);
  await page.getByRole('button', { name: 'New notebook' }).click();
  const [cells, editors, { keyboard }] = [cellsOf(page), editorsOf(page), page];
  const press = async (...keys: string[]) => {
    for (const key of keys) await keyboard.press(key);
  };
  await expect(page).toHaveTitle(/Untitled/);
  await expect(editors).toBeFocused();
  await keyboard.type('SELECT 6 * 7 AS answer');
  await press('Shift+Enter');
  await expect(page.getByRole('gridcell', { name: '42' })).toBeVisible();
  await expect(editors.nth(1)).toBeFocused();

  await keyboard.type('# Notes');
  await press('Escape', 'm', 'Alt+ArrowUp');
  await expect(cells.first().getByRole('heading', { name: 'Notes' })).toBeVisible();
  await press('j', 'c', 'v');
  await expect(cells).toHaveCount(3);
  await press('k', 'd', 'd');
  await expect(page.getByRole('gridcell', { name: '42' })).toBeHidden();
  await press('z');
  await expect(page.getByRole('gridcell', { name: '42' })).toBeVisible();
  await press('Shift+Z', 'a', 'Enter');
  await keyboard.type('SELECT 1');
  const file = `${headpond.workspace}/notebooks/Untitled.md`;
  const expected = `---\nheadpond: 1\n---\n\n# Notes\n\n${fence('sql', 'SELECT 1')}${fence('sql', 'SELECT 6 * 7 AS answer')}`;
  await expect.poll(async () => (await readFile(file, 'utf8')).trim()).toBe(expected.trim());

  await cells.last().hover();
  await cells
    .last()
    .getByTitle('Drag to move')
    .dragTo(cells.first(), { targetPosition: { x: 50, y: 16 } });
  await expect(cells.first()).toContainText('answer');

  await press('?');
  await expect(page.getByRole('dialog', { name: 'Keyboard shortcuts' })).toBeVisible();
  await expectAccessible(page);
  await press('Escape');
  await expect(page.getByRole('dialog')).toBeHidden();

  await runCommand(page, 'rename');
  await page.getByRole('textbox', { name: 'Name' }).fill('a/b');
  await press('Enter');
  await expect(page.getByText('cannot be the name')).toBeVisible();
  await page.getByRole('textbox', { name: 'Name' }).fill('answers');
  await press('Enter');
  await expect(page).toHaveTitle('answers – Headpond');
  await page.getByRole('button', { name: 'Menu of answers' }).click();
  await page.getByRole('menuitem', { name: 'Delete' }).click();
  await expect(page.getByRole('button', { name: 'answers', exact: true })).toBeHidden();
  await page.locator('.toast', { hasText: 'trash folder' }).getByRole('button', { name: 'Undo' }).click();
  await expect(page.getByRole('heading', { name: 'Notes' })).toBeVisible();
});

test('Run all stops at an error, which is marked; a long query is cancelled; Reset forgets the session', async ({
  page,
  headpond,
}) => {
  const { saved } = await openNotebook(
    page,
    headpond,
    fence('sql', 'CREATE TEMP VIEW v AS SELECT 1 AS a; CREATE TABLE IF NOT EXISTS t (price INT) USING delta'),
    fence('sql expect', 'SELECT * FROM v\n-- expect rows\n| a |\n| 2 |'),
    fence('sql', 'SELECT nope FROM v'),
    fence('sql', 'SELECT max(a.id * b.id % 7) FROM range(1000000) a, range(10000000) b'),
  );
  const [cells, editors] = [cellsOf(page), editorsOf(page)];
  await page.getByRole('button', { name: /Default database/ }).click();
  await page.getByRole('menuitem', { name: 'New database…' }).click();
  await page.getByRole('textbox', { name: 'Name' }).fill('shop');
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Notebook settings' }).click();
  await page.getByRole('textbox', { name: /settings/ }).fill('spark.sql.session.timeZone Nowhere');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByRole('alert')).toContainText('no time zone named Nowhere');
  await page.getByRole('textbox', { name: /settings/ }).fill('SET spark.sql.session.timeZone = Asia/Tokyo;');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByText('Time zone Asia/Tokyo')).toBeVisible();
  await expect.poll(saved).toContain('database: shop\nsettings:\n  spark.sql.session.timeZone: Asia/Tokyo');
  expect(await headpond.command('sql', '--format', 'csv', '-e', 'SHOW DATABASES')).not.toContain('shop');

  await page.getByRole('button', { name: 'Run all' }).click();
  await expect(cells.nth(2).getByRole('alert')).toContainText('no column named nope');
  await expect(page.locator('.cm-lintRange-error')).toHaveText('nope');
  await expect(cells.nth(1)).toContainText('1 row missing, 1 row not expected');
  await expect(cells.nth(3).getByRole('status')).toBeHidden();
  await expect(page.getByRole('navigation').getByRole('button', { name: 't Delta' })).toBeVisible();
  await expectAccessible(page);

  await cells.nth(3).getByRole('button', { name: 'Run', exact: true }).click();
  await expect(page.getByText('Running a cell')).toBeVisible();
  await cells.nth(3).getByRole('button', { name: 'Stop' }).click();
  await expect(cells.nth(3).getByRole('status')).toHaveText('Stopped');

  await page.getByRole('button', { name: 'Reset' }).click();
  await expect(page.getByRole('alert')).toHaveCount(0);
  await cells.nth(2).getByRole('button', { name: 'Run', exact: true }).click();
  await expect(page.getByRole('alert')).toContainText('no table or view named shop.v');

  const complete = async (typed: string, option: RegExp) => {
    await page.keyboard.type(typed);
    await expect(page.getByRole('option', { name: option, selected: true })).toBeVisible();
    await page.keyboard.press('Tab');
  };
  await editors.last().fill('');
  await complete('SELECT coales', /^coalesce/);
  await complete(' FROM shop.', /^t/);
  await complete(' WHERE pri', /^price/);
  await expect(editors.last()).toHaveText('SELECT coalesce FROM shop.t WHERE price');
  await page.keyboard.type(' ] 1');
  await expect(editors.last().locator('.cm-lintRange-error')).toHaveText(']');

  // The cursor survives a SQL cell's turning into a rule.
  await editors.last().fill('');
  await page.keyboard.type('APPLY CHANGES INTO t');
  await expect(cells.last()).toHaveAccessibleName('Rule cell');
  await expect(editors.last()).toHaveText('APPLY CHANGES INTO t');
});

test('outside edits, a crashed page and a lost engine lose nothing', async ({ page, headpond }) => {
  // While it is set, saves never reach the engine.
  let isStalled = false;
  await page.routeWebSocket(/api$/, (socket) => {
    const server = socket.connectToServer();
    socket.onMessage((message) => (isStalled && message.includes('notebooks.save')) || server.send(message));
  });
  const { file, saved } = await openNotebook(
    page,
    headpond,
    fence('sql', 'SELECT 1'),
    fence('sql', 'SELECT 2'),
  );
  const editors = editorsOf(page);
  await writeFile(file, fence('sql', 'SELECT 1') + fence('sql', 'SELECT 22'));
  await expect(editors).toHaveText(['SELECT 1', 'SELECT 22']);

  isStalled = true;
  await editors.first().fill('SELECT 100');
  await expect(page.getByText('Saving…')).toBeVisible();
  await writeFile(file, fence('sql', 'SELECT 111') + fence('sql', 'SELECT 222'));
  await page.goto('about:blank');
  isStalled = false;
  await page.goto(headpond.url);
  await expect(editors).toHaveText(['SELECT 100', 'SELECT 111', 'SELECT 222']);
  await expect.poll(saved).toMatch(/100[^]*111[^]*222/);

  await writeFile(file, '---\nheadpond: 9\n---\n');
  await expect(page.getByRole('alert')).toContainText('format version "9"');
  await rm(file);
  await page.getByRole('button', { name: 'Save it again' }).click();
  await expect.poll(() => saved().catch(String)).toContain('SELECT 100');

  await headpond.stop('SIGKILL');
  await editors.last().fill('SELECT 333');
  await expect(page.getByText('The engine is not answering.')).toBeVisible();
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.getByRole('button', { name: 'Copy as Markdown' }).click();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain('SELECT 333');
});

test('opening a notebook, and visiting its cells, runs nothing that writes', async ({ page, headpond }) => {
  await headpond.command('sql', '-e', 'CREATE TABLE kept USING delta AS SELECT 1 AS id');
  const files = () => readdir(`${headpond.workspace}/warehouse`, { recursive: true });
  const before = await files();
  await openNotebook(
    page,
    headpond,
    fence('sql', 'CREATE TABLE made (id INT) USING hudi; INSERT INTO kept VALUES (2); DROP TABLE kept'),
    fence('sql expect', 'DELETE FROM kept; SELECT * FROM kept\n-- expect rows'),
    fence('events e', '| id INT | n INT |\n| 3 | 1 |'),
    fence('sql', 'APPLY CHANGES INTO filled USING delta FROM e KEYS (id) SEQUENCE BY n'),
  );
  for (const editor of await editorsOf(page).all()) await editor.click();
  await page.getByRole('table', { name: 'Rows of filled' }).getByText('3').click();
  await expect(page.getByText('No problems in 1 event.')).toBeVisible();
  await expect(page.getByText('Nothing yet: the table does not exist.')).toBeVisible();
  expect(await files()).toEqual(before);
});

test('cell text and data never run as HTML', async ({ page, headpond }) => {
  const html = '<img src=x onerror=document.title=1><b>bold</b>';
  await openNotebook(
    page,
    headpond,
    `# ${html}\n\n<script>document.title=1</script>\n\n[link](javascript:document.title=1) ![picture](missing.png)\n\n`,
    fence('events e', `| a |\n| ${html} |`),
    fence('sql', `SELECT a AS \`${html}\`, array(a) AS b FROM e, range(2)`),
    fence('sql expect', `SELECT a FROM e\n-- expect rows\n| a |\n| ${html}! |`),
    fence('sql', `SELECT \`${html}\``),
  );
  await page.getByRole('button', { name: 'Run all' }).click();
  await expect(page.getByRole('alert').last()).toContainText(`no column named`);
  await expect(page.getByRole('heading', { name: html })).toBeVisible();
  const result = page.getByRole('grid', { name: 'Result' });
  await expect(result.getByRole('columnheader', { name: html })).toBeVisible();
  await result.getByRole('gridcell').nth(1).dblclick();
  await expect(page.getByRole('group', { name: 'The value of b' })).toContainText(html);
  await page.getByRole('radio', { name: 'Chart' }).click();
  await expect(page.getByRole('img', { name: /Rows by/ })).toContainText('<img');
  await expect(page.getByRole('main').locator('img, b, script, a')).toHaveCount(0);
  await expect(page).toHaveTitle('n – Headpond');
});
