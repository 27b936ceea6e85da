CREATE TABLE t (id INT, seq INT, v STRING) USING delta;
INSERT INTO t VALUES (1, 10, 'a'), (2, 10, 'b'), (3, 10, 'c'), (4, 10, 'd'), (NULL, 10, 'n');
MERGE INTO t USING (SELECT * FROM VALUES (1, 20, 'a2', 'U'), (2, 20, NULL, 'D'), (3, 5, 'old', 'U'), (5, 20, 'e', 'I'), (6, 20, 'f', 'D'), (NULL, 20, 'n2', 'I') AS s(id, seq, v, op)) s ON t.id = s.id
  WHEN MATCHED AND s.op = 'D' THEN DELETE WHEN MATCHED AND s.seq > t.seq THEN UPDATE SET * WHEN NOT MATCHED AND op <> 'D' THEN INSERT *;
MERGE INTO t USING (SELECT * FROM VALUES (1, 30), (1, 40) AS s(id, seq)) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET seq = s.seq;
MERGE INTO t USING (SELECT * FROM VALUES (1, 30), (1, 40) AS s(id, seq)) s ON t.id = s.id WHEN MATCHED AND s.seq = 40 THEN UPDATE SET seq = s.seq;
MERGE INTO t USING (SELECT * FROM VALUES (1, 30), (1, 40), (7, 1), (7, 2) AS s(id, seq)) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, seq) VALUES (id, seq);
MERGE INTO t USING (SELECT * FROM VALUES (7), (7) AS s(id)) s ON t.id = s.id WHEN MATCHED THEN DELETE;
MERGE INTO t AS x USING (SELECT 1 AS id) s ON x.id = s.id WHEN MATCHED THEN UPDATE SET x.v = concat(x.v, '!')
  WHEN NOT MATCHED BY SOURCE AND id IS NULL THEN DELETE WHEN NOT MATCHED BY SOURCE AND seq = 10 THEN UPDATE SET seq = seq + 1;
MERGE INTO t USING (SELECT 3 AS low) s ON t.id > s.low AND t.seq < 15 WHEN MATCHED THEN UPDATE SET v = 'above';
MERGE INTO t USING (SELECT id + 1 AS id, seq, v FROM t) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *;
MERGE INTO t USING (SELECT 1 AS id, 'x' AS v) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *;
MERGE INTO t USING (SELECT '1' AS ID, '77' AS SEQ, 5 AS V) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *;
MERGE INTO t USING (SELECT 1 AS id, 3000000000 AS seq) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET seq = s.seq;
MERGE INTO t USING (SELECT 1 AS id, 2.9 AS seq) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET seq = s.seq;
MERGE INTO t USING (SELECT 1 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET seq = id;
MERGE INTO t USING (SELECT 9 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.id, t.v);
MERGE INTO t USING (SELECT 2 AS id, 1 AS other) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET other = s.other;
SET spark.databricks.delta.schema.autoMerge.enabled = true;
MERGE INTO t USING (SELECT * FROM VALUES (1, 'x'), (8, 'y') AS s(id, extra)) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
MERGE INTO t USING (SELECT 2 AS id, true AS flag, 1 AS unused) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET flag = s.flag;
MERGE INTO t USING (SELECT 1 AS id WHERE false) s ON t.id = s.id WHEN NOT MATCHED BY SOURCE AND t.id > 3 THEN DELETE;
MERGE INTO t USING (SELECT id, named_struct('a', id) AS s FROM t) u ON t.id = u.id WHEN MATCHED THEN UPDATE SET *;
MERGE INTO t USING (SELECT 2 AS id, named_struct('b', 'two', 'a', 2) AS s) u ON t.id = u.id WHEN MATCHED THEN UPDATE SET *;
