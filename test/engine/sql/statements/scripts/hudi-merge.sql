CREATE TABLE t (id INT, seq INT, v STRING, p STRING) USING hudi PARTITIONED BY (p) TBLPROPERTIES (type = 'cow', primaryKey = 'id', preCombineField = 'seq');
INSERT INTO t VALUES (1, 10, 'a', 'x'), (2, 10, 'b', 'x'), (3, 10, 'c', 'x'), (4, 10, 'd', 'x'), (5, 10, 'e', 'x');
MERGE INTO t USING (SELECT * FROM VALUES (1, 30, 'newest', 'x'), (1, 20, 'newer', 'x'), (2, 5, 'late', 'x'), (3, 20, 'moved', 'y'), (6, 2, 'second', 'x'), (6, 1, 'first', 'x') AS s(id, seq, v, p)) s
  ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
MERGE INTO t USING (SELECT * FROM VALUES (4, 5, 'x', 'D'), (5, 20, 'x', 'D'), (2, 30, 'x', 'U'), (2, 20, 'x', 'D'), (7, 1, 'x', 'I'), (7, 2, 'x', 'D') AS s(id, seq, p, op)) s ON t.id = s.id
  WHEN MATCHED AND op = 'D' THEN DELETE WHEN MATCHED THEN UPDATE SET seq = s.seq, v = concat(t.v, '!') WHEN NOT MATCHED AND op <> 'D' THEN INSERT (id, seq, p) VALUES (s.id, s.seq, s.p);
MERGE INTO t USING (SELECT 1 AS id, 40 AS seq) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET seq = s.seq, v = 'no partition';
MERGE INTO t USING (SELECT 1 AS id, 50 AS seq, 'other' AS v, 'x' AS p) s ON t.id = s.id AND t.v = s.v WHEN MATCHED THEN UPDATE SET *;
MERGE INTO t USING (SELECT 1 AS id, 60 AS seq, 'v' AS v, 'x' AS p) s ON t.id = s.id AND t.seq < s.seq WHEN MATCHED THEN UPDATE SET *;
MERGE INTO t USING (SELECT 1 AS id, 60 AS seq, 'v' AS v, 'x' AS p) s ON t.id = s.id + 1 WHEN MATCHED THEN UPDATE SET *;
MERGE INTO t USING (SELECT 8 AS id, 60 AS seq, 'v' AS v, 'x' AS p) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, v, p) VALUES (s.id, s.v, s.p);
MERGE INTO t USING (SELECT * FROM VALUES (1, 70, 'kept', 'x'), (9, 1, 'one', 'x'), (9, 2, 'two', 'x') AS s(id, seq, v, p)) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *;
