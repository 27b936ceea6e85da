CREATE TABLE t (id INT, code CHAR(3), wide CHAR(5), text STRING, found STRING) USING delta;
INSERT INTO t VALUES (1, 'a', 'a', 'a', NULL), (2, 'ab', 'abc', 'ab ', NULL), (3, NULL, '', '', NULL);
INSERT OVERWRITE t SELECT id, code, wide, text, to_json(array(code = 'a', code = 'a    ', code = wide, code = text, code < 'ab', code >= 'ab', code <> 'ab', code <=> 'a', code IN ('a', 'abcdef'), code BETWEEN 'a' AND 'a', code LIKE 'a', code = concat('a', ''), upper(code) = 'A', wide = '', CASE code WHEN 'a' THEN true END, nullif(code, 'a') IS NULL, code IN (SELECT x FROM VALUES ('a') v(x)), code IN (wide))) FROM t;
UPDATE t SET text = 'hit' WHERE code = 'a';
DELETE FROM t WHERE code = 'ab';
