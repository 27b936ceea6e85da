import { readFile, writeFile } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import {
  expectedOrder,
  requireRule,
  withClauses,
  withExpectedOrder,
} from '../../../engine/lab/rules/edit.ts';
import { testWorkspace } from '../../support/workspace.ts';

const APPLY = 'APPLY CHANGES INTO t USING delta FROM log KEYS (id) SEQUENCE BY n';

async function withSavedRule() {
  const workspace = await testWorkspace();
  await workspace.sql(`CREATE DATABASE shop; USE shop;
    CREATE VIEW log AS SELECT * FROM VALUES (1, 1, 2), (1, 2, 1) v(id, n, lsn);
    CREATE RULE Newest AS ${APPLY}; USE default`);
  return { ...workspace, file: `${workspace.folder}/rules/newest.sql` };
}

describe('a saved rule', () => {
  test('is a plain file, and runs in its own database', async () => {
    const { sql, tuples, file } = await withSavedRule();
    expect(await readFile(file, 'utf8')).toBe(`-- headpond rule: 1\n-- database: shop\n${APPLY};\n`);
    expect(await tuples('SHOW RULES')).toEqual([['newest', 'shop', 't', APPLY]]);
    expect((await sql('EXPLAIN RULE newest')).map(({ verdict }) => verdict)).toEqual([
      'superseded',
      'inserted',
    ]);
    expect(await sql('CHECK RULE newest')).toEqual([]);
    expect(await sql('CHECK RULE newest EXPECT ORDER BY lsn')).toMatchObject([
      { finding: 'wrong-winner', fix: 'SEQUENCE BY lsn' },
    ]);
    await sql('RUN RULE newest');
    expect(await tuples('SELECT n, current_database() FROM shop.t')).toEqual([[2, 'default']]);
  });

  test('is replaced or dropped only when asked', async () => {
    const { sql } = await withSavedRule();
    const other = APPLY.replace('BY n', 'BY lsn');
    await expect(sql(`CREATE RULE newest AS ${other}`)).rejects.toMatchObject({ code: 'already-exists' });
    expect(await sql(`CREATE RULE IF NOT EXISTS newest AS ${other}; SHOW RULES`)).toMatchObject([
      { definition: APPLY },
    ]);
    expect(await sql(`CREATE OR REPLACE RULE newest AS ${other}; SHOW RULES`)).toMatchObject([
      { definition: other },
    ]);
    expect(await sql('DROP RULE newest; DROP RULE IF EXISTS newest; SHOW RULES')).toEqual([]);
    await expect(sql('DROP RULE newest')).rejects.toMatchObject({ code: 'not-found' });
    await expect(sql('RUN RULE newest')).rejects.toMatchObject({ code: 'not-found' });
    await expect(sql(`CREATE RULE \`../x\` AS ${APPLY}`)).rejects.toThrow('cannot be the name');
  });

  test('that was edited by hand fails in its own file', async () => {
    const { sql, file, warnings } = await withSavedRule();
    await writeFile(file, (await readFile(file, 'utf8')).replace('BY n', 'BY nope'));
    await expect(sql('RUN RULE newest')).rejects.toMatchObject({ place: { file, line: 3 } });
    await writeFile(file, `-- headpond rule: 2\n${APPLY}`);
    await expect(sql('RUN RULE newest')).rejects.toMatchObject({ code: 'unsupported' });
    expect(await sql('SHOW RULES')).toMatchObject([{ name: 'newest', definition: null }]);
    expect(warnings[0]?.message).toContain('Version 2');
  });
});

describe('editing a rule', () => {
  test('keeps comments, and puts new clauses in their usual places', () => {
    const rule = requireRule(
      '-- mine\nAPPLY CHANGES INTO t FROM s\nKEYS (id) -- the key\nIGNORE NULL UPDATES SEQUENCE BY n;',
    );
    expect(
      withClauses(rule, {
        using: 'USING hudi',
        ignoreNullUpdates: null,
        sequenceBy: 'SEQUENCE BY m',
        storedAs: 'STORED AS SCD TYPE 2',
        columns: 'COLUMNS id',
      }),
    ).toBe(
      '-- mine\nAPPLY CHANGES INTO t\nUSING hudi FROM s\nKEYS (id) -- the key\n SEQUENCE BY m\nCOLUMNS id\nSTORED AS SCD TYPE 2;',
    );
  });

  test('sets and clears the true order', () => {
    const stated = withExpectedOrder(withExpectedOrder(APPLY, 'a'), 'b, c');
    expect(expectedOrder(stated)).toBe('b, c');
    expect(withExpectedOrder(stated, '')).toBe(APPLY);
  });
});
