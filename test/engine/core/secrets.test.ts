import { expect, test } from 'vitest';
import { HeadpondError } from '../../../engine/core/errors.ts';
import { replaceSecrets } from '../../../engine/core/secrets.ts';
import { parseScript } from '../../../engine/sql/syntax/parse.ts';

const marked = (text) => replaceSecrets(text, (typed) => `«${typed}»`);

test.each([
  "read_kafka(`kafka.sasl.password` => '«p\\'w, x»', `kafka.sasl.username` => 'app')",
  'read_kafka(`KAFKA.SSL.KEY.PASSWORD`\n  => /* old */ "«pw»")',
  "read_kafka(`kafka.sasl.password` => r'«p\\w»', `kafka.ssl.key.password` => «1234», a => 1)",
  "read_kafka(`kafka.sasl.password` => '«a' || 'b' 'c»', schemaRegistryUserInfo => concat('«app:', 'pw»'), a => 'b')",
  'read_kafka(`kafka.sasl.jaas.config` => \'«Module required username="app" password="p;w";»\')',
  'read_kafka(`kafka.sasl.jaas.config` => \'«M required password="pw" username="${env:USER}";»\')',
  "read_kafka(`kafka.ssl.keystore.key` => '«-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----»')",
  "read_kafka(schemaRegistryUrl => 'https://app:«p@s/s»@host:8081/x', a => 'me@x')",
  "read_kafka(`kafka.sasl.password` => '«still typing»\n)",
  "-- `kafka.sasl.password` => '«old»',",
  "'postgresql://app:«1234»@db/shop' 'jdbc:postgresql://db/shop?user=a&password=«pw»&ssl=true'",
  "read_postgres('postgresql://app:«it\\'s \"a\" pw»@db/shop', table => 'a@b')",
  'read_postgres("postgresql://app:«it\'s»@db/shop")',
  "'postgresql://app:«12,3»@db' 'postgres://app:«12#3»@db' 'postgresql://db?password=«a;b,c)»&user=a'",
  "'postgresql://app:' || '«pw»' || '@db' concat('https://app:', '«pw»', '@host')",
  "```sql\nSET a = '«pw»'; SET hivevar:b = ${a}; SET c = 1;\n```\nread_kafka(`kafka.sasl.password` => ${b}, x => ${c})",
  "---\nsettings:\n  pw: «a b»\n  host: db\n---\nread_postgres('postgresql://app:${pw}@${host}/shop')",
  "'postgresql://app:«123/x»@127.0.0.1/shop' http://app:«123?x»@127.0.0.1 http://app:«123#x»@127.0.0.1:8081",
  "a => 'http://host:«80/a»@b', b => 'mysql://app:«a b»@127.0.0.1'",
  'postgresql://app:«a b»@127.0.0.1/shop',
  "'Password=«pw»;User Id=app' 'password=«pw» host=db'",
  "SET login = '«app:pw»'; SET who = app; SELECT 'http://${login}@127.0.0.1', 'http://${who}@127.0.0.1'",
  "'host=db password=«pw» user=a'",
  "SET fs.s3a.secret.key=«a/b+c»; SET spark.hadoop.fs.s3a.access.key = '«id»';\n-- mine\nSET my.token = «a b»;",
  '```sql\nSET password = «pw»;\n```',
  'SET fs.azure.account.key.lake.dfs.core.windows.net = «abc==»',
  "CALL run_streamer('--hoodie-conf', 'basic.auth.user.info=«app:pw»', '--hoodie-conf', 'a=b')",
  "CALL run_streamer('--hoodie-conf', 'sasl.jaas.config=«M required password=\"pw\";»', '--op')",
  "TBLPROPERTIES ('my.token' = '«t»', password '«pw»', hoodie.datasource.hive_sync.password = '«pw»', a = 'b')",
  '---\nsettings:\n  fs.s3a.secret.key: «a;b c»\n  token: "«t»"\n  a: b\n---',
  '-- settings: {"a":"b","password":"«p\\"w»","fs.s3a.secret.key":"«k»"}',
  'sasl.password=«pw»\nbootstrap.servers=host',
  'PlainLoginModule required username="app" password="«pw»";',
])('finds the secrets in %j', (expected) => {
  expect(marked(expected.replace(/[«»]/g, ''))).toBe(expected);
});

test.each([
  "SELECT password FROM users u WHERE u.password = 'x' AND (token = 'y') AND id=1 AND secret='z'",
  "UPDATE users\nSET password = 'x', token='y'; MERGE INTO t USING s ON true WHEN MATCHED THEN UPDATE SET t.token = s.token",
  '{"id": 1, "password": "x"}\nid,password\n1,x',
  "read_kafka(`kafka.sasl.password` => '${env:PW}', schemaRegistryUserInfo => 'app:${env:PW}')",
  'read_kafka(`kafka.sasl.jaas.config` => \'M required username="app" password="${env:PW}";\')',
  "read_kafka(schemaRegistryUrl => 'https://app:${env:PW}@host', a => 'http://host:80/a?to=me@b', keyColumn => 'id')",
  "TBLPROPERTIES (primaryKey = 'token', 'hoodie.datasource.write.recordkey.field' = 'password')",
  'Set kafka.sasl.jaas.config, or kafka.sasl.username and kafka.sasl.password.',
  "read_postgres('postgresql://db:5432/shop?user=me@corp'), read_postgres('postgresql://db:5432', table => 'a@b')",
  "CALL produce('t', key => '1')",
  "'http://host:80 is run by me@b' LIKE 'password=%'\nhttp://host:80/a,me@b",
])('leaves %j alone', (text) => {
  expect(marked(text)).toBe(text);
});

test('an error does not repeat a secret', () => {
  expect(new HeadpondError('invalid', 'Cannot reach http://app:hunter2@host.').message).not.toContain(
    'hunter2',
  );
  expect(() => parseScript("SELECT * FROM read_kafka(`kafka.sasl.password` 'hunter2')")).toThrow(
    'but found ${secret:redacted}.',
  );
});
