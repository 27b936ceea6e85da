import { mkdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { CatalogClient } from '../../../engine/formats/iceberg/catalog/client.ts';
import { NotebookStore } from '../../../engine/lab/notebook/store.ts';
import { fetchSchema } from '../../../engine/pipeline/envelopes/registry.ts';
import { localStorage } from '../../../engine/storage/local.ts';
import { tempFolder } from '../../support/job.ts';
import { startRegistry } from '../../support/registry.ts';
import { firstRelease } from '../../support/release.ts';
import { testWorkspace } from '../../support/workspace.ts';

let store: string;
beforeEach(async () => {
  vi.stubEnv('HEADPOND_SECRETS', (store = `${await tempFolder()}/secrets`));
  onTestFinished(() => void vi.unstubAllEnvs());
});

/** The registry's password is `secret`, so the text looked for is its login. */
const LEAK = /hunter2|app:secret|:secret@/;

async function leaks(folder) {
  const files = (await localStorage.walk(folder)).map(({ location }) => location);
  const texts = await Promise.all(files.map((file) => readFile(file, 'latin1')));
  return files.filter((_, i) => LEAK.test(texts[i]));
}

/** A source that can only be read with the registry's password. */
async function guardedSource() {
  const { url, encode } = await startRegistry([
    { type: 'record', name: 'r', fields: [{ name: 'id', type: 'string' }] },
  ]);
  const value = JSON.stringify(String(encode(1, { id: 'a' })));
  return {
    fill: `CALL create_topic('t'); CALL produce('t', value => ${value})`,
    source: `read_kafka(bootstrapServers => 'local', subscribe => 't', format => 'avro',
      schemaRegistryUrl => '${url.replace('//', '//app:secret@')}', \`kafka.sasl.password\` => 'hunter2')`,
  };
}

const rule = (table, from) => `APPLY CHANGES INTO ${table} USING delta FROM ${from} KEYS (id) SEQUENCE BY id`;

test('typed secrets work, and are kept only where the user can read them', async () => {
  const { sql, tuples, folder, engine } = await testWorkspace();
  const { fill, source } = await guardedSource();
  await sql(`${fill}; SET fs.s3a.secret.key = hunter2;
    CREATE PIPELINE p AS ${rule('p', `STREAM ${source}`)}; CALL run_pipeline('p');
    CREATE RULE r AS ${rule('r', source)}; RUN RULE r;
    CREATE VIEW v AS SELECT id FROM ${source};
    CREATE TABLE d USING delta TBLPROPERTIES ('my.token' = 'hunter2') AS SELECT 'a' AS id;
    DELETE FROM d WHERE id IN (SELECT id FROM ${source});
    CREATE OR REPLACE TABLE d (id INT) USING delta TBLPROPERTIES (url = 'jdbc:mysql://db?password=hunter2');
    CREATE TABLE h (id INT) USING hudi OPTIONS (hoodie.datasource.hive_sync.password = 'hunter2');
    ALTER TABLE h SET TBLPROPERTIES (password = 'hunter2'); INSERT INTO h VALUES (1)`);
  expect(await tuples('SELECT p.id, r.id AS b, v.id AS c FROM p, r, v')).toEqual([['a', 'a', 'a']]);
  for (const show of ['SET', 'SHOW RULES', 'SHOW CREATE TABLE v', 'SHOW PIPELINES', 'DESCRIBE EXTENDED v'])
    expect(JSON.stringify((await tuples(show)).map(String))).not.toMatch(LEAK);

  const notebooks = new NotebookStore(engine);
  const [first, second] = [`\`\`\`sql\nSELECT * FROM ${source}\n\`\`\`\n`, 'sasl.password=hunter2é\n'];
  const ref = { kind: 'notebook', name: await notebooks.create('n', first) } as const;
  expect(await leaks(folder)).toEqual([]);
  expect(await notebooks.save(ref, first + second, first)).toEqual({ status: 'saved' });
  expect(await notebooks.read(ref)).toBe(first + second);
  expect(await leaks(folder)).toEqual([]);

  const kept = [store, ...(await localStorage.walk(store)).map(({ location }) => location)];
  if (process.platform !== 'win32') for (const file of kept) expect((await stat(file)).mode & 0o077).toBe(0);
  await rm(store, { recursive: true });
  await expect(sql('TABLE v')).rejects.toThrow('stands for a secret that is not available here');
});

test('secrets that release 0.1.0 saved are moved, even from deleted rows, and go on working', async ({
  skip,
}) => {
  const folder = await tempFolder();
  const { fill, source } = await guardedSource();
  const old = await (await firstRelease(skip)).openWorkspace(folder);
  await old.sql(`${fill}; SET fs.s3a.secret.key = hunter2;
    CREATE PIPELINE p AS ${rule('p', `STREAM ${source}`)};
    CREATE RULE r AS ${rule('r', source)};
    CREATE VIEW v AS SELECT id FROM ${source};
    CREATE VIEW dropped AS SELECT '${'x'.repeat(9000)}' AS x FROM ${source}; DROP VIEW dropped`);
  await old.close();
  const files = {
    'notebooks/n.md': '---\nheadpond: 1\nsettings:\n  fs.s3a.secret.key: hunter2\n---\n',
    'trash/old.md': `\`\`\`sql\nSELECT * FROM ${source}\n\`\`\`\n`,
  };
  for (const [file, text] of Object.entries(files)) {
    await mkdir(`${folder}/${file.split('/')[0]}`);
    await writeFile(`${folder}/${file}`, text);
  }
  expect(await leaks(folder)).toHaveLength(5);

  const { engine, tuples } = await testWorkspace({ folder });
  expect(await leaks(folder)).toEqual([]);
  expect(
    await tuples(`CALL run_pipeline('p'); RUN RULE r; SELECT p.id, r.id AS b, v.id AS c FROM p, r, v`),
  ).toEqual([['a', 'a', 'a']]);
  expect(await new NotebookStore(engine).read({ kind: 'notebook', name: 'n' })).toBe(files['notebooks/n.md']);
});

test('with nowhere to keep a secret, nothing is saved', async () => {
  const { sql, folder } = await testWorkspace();
  await writeFile(store, '');
  const { fill, source } = await guardedSource();
  await expect(sql(`${fill}; CREATE RULE r AS ${rule('r', source)}`)).rejects.toThrow(
    'Could not keep a secret',
  );
  expect(await leaks(folder)).toEqual([]);
});

test.each(['delta', 'hudi', 'iceberg'])(
  'no comment or property of a %s table keeps a password',
  async (format) => {
    const { sql, tuples, folder } = await testWorkspace();
    const url = 'postgresql://app:123/hunter2@127.0.0.1/shop';
    await sql(`CREATE DATABASE d COMMENT 'from ${url}';
    CREATE VIEW d.v COMMENT 'from ${url}' AS SELECT 1 AS id;
    CREATE TABLE d.t (id INT COMMENT '${url}', s STRUCT<a: INT COMMENT '${url}'>, n INT) USING ${format} COMMENT 'from ${url}'
      TBLPROPERTIES (a = '${url}', b = 'mysql://app:my hunter2@127.0.0.1', c = 'password=hunter2 host=127.0.0.1');
    ALTER TABLE d.t ALTER COLUMN n COMMENT '${url}';
    ALTER TABLE d.t SET TBLPROPERTIES (comment = 'from ${url}');
    INSERT INTO d.t (id) VALUES (1)`);
    expect(await leaks(folder)).toEqual([]);
    expect(await tuples('DESCRIBE d.t')).toContainEqual([
      'id',
      'int',
      'postgresql://app:${secret:redacted}@127.0.0.1/shop',
    ]);
  },
);

test('a variable is a secret once it has been used as one, whatever its name', async () => {
  const { sql, tuples, folder } = await testWorkspace();
  await sql(
    "SET a = hunter2; SET host = 127.0.0.1; SET url = 'mysql://app:my hunter2@127.0.0.1'; CALL create_topic('t')",
  );
  await sql('SET my.word = ${a}');
  await sql(
    `CREATE PIPELINE p AS ${rule('p', "STREAM read_kafka(bootstrapServers => 'local', subscribe => 't', format => 'json', `kafka.sasl.password` => '${my.word}')")}`,
  );
  expect(Object.fromEntries(await tuples('SET'))).toMatchObject({
    a: '${secret:redacted}',
    'my.word': '${secret:redacted}',
    host: '127.0.0.1',
    url: 'mysql://app:${secret:redacted}@127.0.0.1',
  });
  expect(await leaks(folder)).toEqual([]);
});

/** The user's name is a loopback address too, so that a parser which took it for the host would reach no other. */
test.each(['1/hunter2', '1?hunter2', 'a@127.0.0.1:1/hunter2'])(
  'the unencoded password %s is refused before any connection',
  async (password) => {
    const { sql } = await testWorkspace();
    const at = (scheme) => `${scheme}://127.0.0.1:${password}@127.0.0.1:1`;
    for (const [attempt, refusal] of [
      [
        () => sql(`SELECT * FROM read_postgres('${at('postgresql')}/shop', table => 't')`),
        'where its password ends',
      ],
      [
        () => sql(`SELECT * FROM read_kafka(bootstrapServers => '${at('SSL')}', subscribe => 't')`),
        'cannot hold a login',
      ],
      [() => fetchSchema(at('http')), 'percent-encoded'],
      [async () => new CatalogClient({ uri: at('http') }), 'with no password'],
    ]) {
      const { message, hint } = await attempt().catch((error) => error);
      expect(`${message} ${hint}`).toContain(refusal);
      expect(`${message} ${hint}`).not.toMatch(LEAK);
    }
  },
);
