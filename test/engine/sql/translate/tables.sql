CREATE TEMPORARY VIEW ints AS
SELECT * FROM VALUES (7, 2), (-7, 2), (7, -2), (0, 5), (125, 10), (-15, -4), (NULL, 3), (1, NULL) AS t(a, b);

CREATE TEMPORARY VIEW limits AS
SELECT * FROM VALUES (127Y, 32767S, 2147483647, 9223372036854775807L), (-128Y, -32768S, -2147483648, -9223372036854775808L),
  (0Y, 0S, 0, 0L), (-1Y, -1S, -1, -1L), (NULL, NULL, NULL, NULL) AS t(y, s, i, l);

CREATE TEMPORARY VIEW reals AS
SELECT CAST(x AS DOUBLE) AS d, CAST(x AS FLOAT) AS f FROM VALUES ('0'), ('1'), ('-1'), ('0.5'), ('2.5'), ('-3.5'), ('2.675'), ('0.001'),
  ('0.00012345'), ('1234567.891'), ('1e7'), ('-1.5e20'), ('NaN'), ('Infinity'), ('-Infinity'), (NULL) AS t(x);

CREATE TEMPORARY VIEW money AS
SELECT CAST(x AS DECIMAL(10,2)) AS p, CAST(y AS DECIMAL(5,3)) AS q, CAST(z AS DECIMAL(38,18)) AS w, CAST(n AS DECIMAL(38,0)) AS n
FROM VALUES ('12.50', '0.125', '123456789.123456789012345678', '12345678901234567890123456'), ('-0.05', '-3.335', '-0.000000500000000001', '-7'),
  ('99999999.99', '99.999', '1000.5', '3'), ('2.25', '7', '-98765.432109876543210987', '1000000'), (NULL, '1', NULL, NULL) AS t(x, y, z, n);

CREATE TEMPORARY VIEW texts AS
SELECT * FROM VALUES ('Hello World'), (''), ('  padded '), ('a,b,,c'), ('Straße ÉCOLE'), ('日本語😀x'), ('ab12cd345'), ('it''s 50%_\\'), (NULL) AS t(s);

CREATE TEMPORARY VIEW numerals AS
SELECT * FROM VALUES ('12'), (' -7 '), ('+3'), ('1.5'), ('.5'), ('5.'), ('1e3'), ('5e-10'), ('1_000'), ('0x1F'), ('1,000'), (''), ('abc'), ('1d'),
  ('NaN'), ('-inf'), ('128'), ('99.995'), ('2147483648'), ('99999999999999999999'), ('\t8\n'), ('true'), ('N'), (NULL) AS t(s);

CREATE TEMPORARY VIEW stamps AS
SELECT * FROM VALUES ('2024-02-29'), ('2023-02-29'), ('2024'), ('2024-3'), ('2024-3-5'), (' 2024-03-05 '), ('2024-03-05 6'), ('2024-03-05 06:07'),
  ('2024-03-05T06:07:08'), ('2024-03-05 06:07:08.123456789'), ('2024-03-05T06:07:08Z'), ('2024-03-05T06:07:08.5+05:30'), ('2024-03-05 06:07:08-0800'),
  ('2024-03-05 06:07:08 Asia/Tokyo'), ('2024-03-05 06:07:08 UTC'), ('2024-03-05 24:00:00'), ('2024-03-05 noon'), ('2024/03/05'), ('20240305'),
  ('05-03-2024'), ('0001-01-01'), ('2024-13-01'), ('2024-11-03 01:30:00'), ('2024-03-10 02:30:00'), (''), (NULL) AS t(s);

CREATE TEMPORARY VIEW times AS
SELECT CAST(x AS DATE) AS d, CAST(x || 'Z' AS TIMESTAMP) AS ts, CAST(x AS TIMESTAMP_NTZ) AS ntz
FROM VALUES ('2024-02-29 13:05:09.123456'), ('2023-12-31 23:59:59.999'), ('2021-01-03 00:00:00'), ('1969-12-31 23:59:58.5'), ('2024-01-31 12:00:00'),
  ('2024-03-10 06:30:00'), ('2024-11-03 06:30:00'), ('2024-11-03 01:30:00'), ('1950-07-04 04:05:06'), (NULL) AS t(x);

CREATE TEMPORARY VIEW lists AS
SELECT * FROM VALUES (1, array(3, 1, 2), array(2, 5), array('b', 'a'), map('a', 1, 'b', 2), named_struct('x', 1, 'y', 'one')),
  (2, array(1, NULL, 1), array(NULL, 4), array('x', NULL, ''), map('c', NULL), named_struct('x', NULL, 'y', 'two')),
  (3, array(), array(1), array(), map(), named_struct('x', 1, 'y', NULL)), (4, NULL, array(), NULL, NULL, NULL),
  (5, array(7), NULL, array('z'), map('a', 9), named_struct('x', 0, 'y', 'z')) AS t(id, a, b, w, m, r);

CREATE TEMPORARY VIEW docs AS
SELECT * FROM VALUES (1, '{"a":1,"b":"x","c":[1,2,3],"d":{"e":true,"f":null},"g":[{"h":1},{"h":2},{"i":3}]}'), (2, '{"a":"2","b":5,"c":[],"d":7}'),
  (3, '{ "a" : 1.50, "b": {"k": [1, "é\\n"]}, "c": [null, 4], "A": 9 }'), (4, '{"a":null,"b":null}'), (5, '[1,2]'), (6, 'not json'), (7, ''),
  (8, '{"a":3000000000,"b":true,"c":["x"],"d":{"e":"yes"}}'), (9, NULL) AS t(id, j);

CREATE TEMPORARY VIEW staff AS
SELECT * FROM VALUES (1, 'Asha', 10, 120.50, DATE '2020-01-15', NULL), (2, 'Ben', 10, 80.00, DATE '2021-06-01', 1), (3, 'Chen', 20, 80.00, DATE '2021-06-03', 1),
  (4, 'Dara', 20, NULL, DATE '2019-11-30', 3), (5, 'Eli', NULL, 45.25, NULL, 3), (6, 'Fay', 10, 80.00, DATE '2023-02-28', 2),
  (7, NULL, 40, 200.00, DATE '2018-08-08', NULL) AS t(id, name, team, pay, hired, boss);

CREATE TEMPORARY VIEW teams AS
SELECT * FROM VALUES (10, 'Signals', 'Pune'), (20, 'Track', 'Oslo'), (30, 'Depot', 'Oslo'), (NULL, 'Spare', NULL) AS t(team, title, city);

-- Scattered values that both engines can work out alike. Queries sum up hashes of their results.
CREATE TEMPORARY VIEW noise AS
SELECT id, i, l,
  CAST(concat(l % CAST(pow(10, id % 9) AS BIGINT), '.', abs(i) % 100) AS DECIMAL(10,2)) AS p,
  CAST(concat(i % CAST(pow(10, id % 8) AS BIGINT), '.', abs(l)) AS DECIMAL(38,18)) AS w,
  CAST(concat(l % CAST(pow(10, id % 13) AS BIGINT), '.', abs(i)) AS DECIMAL(38,10)) AS v,
  CAST(concat(l % 1000000, 'e', id % 19 - 12) AS DOUBLE) AS d,
  timestamp_micros(l % 2000000000000000 + 1000000000000000) AS ts,
  translate(substr(md5(CAST(id AS STRING)), 1, id % 33), '0123', ' ,é日') AS s
FROM (SELECT CAST(id AS INT) AS id, hash(id) AS i, xxhash64(id) AS l FROM range(1000));
