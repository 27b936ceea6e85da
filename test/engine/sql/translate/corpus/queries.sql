SELECT * FROM staff
TABLE teams
FROM teams SELECT title
SELECT s.*, 1 FROM staff s WHERE id < 3
SELECT ID, Staff.Name, `team` FROM STAFF
SELECT id, id, id AS ID FROM staff
SELECT * FROM (SELECT id, id FROM staff)
SELECT x FROM (SELECT id AS x, team AS x FROM staff)
SELECT staff.id FROM staff s
SELECT nope FROM staff
SELECT x.* FROM staff
SELECT *
SELECT * FROM nowhere
SELECT * EXCEPT (pay, staff.hired) FROM staff
SELECT * EXCEPT (r.x, a, b, w, m) FROM lists
SELECT * EXCEPT (nope) FROM staff
SELECT x, z FROM teams t(x, y, z)
SELECT * FROM teams t(x)
SELECT 1 AS `a b`, 2 AS `q"q`, 3 AS `select`, 4 AS `a``b`, 5 AS _hp1
SELECT id + 1 AS a, a * 2 AS b, a + b FROM staff
SELECT id + 1 AS id, id AS b FROM staff
SELECT id AS k FROM staff WHERE k = 1
SELECT id FROM staff WHERE team
SELECT id FROM staff WHERE NULL
SELECT id FROM staff WHERE 'true'
SELECT 1 WHERE false
SELECT /*+ BROADCAST(t) */ title FROM teams t
SELECT DISTINCT team, pay FROM staff
SELECT DISTINCT m FROM lists
SELECT DISTINCT a FROM lists
SELECT concat_ws('|', *), count(*) OVER () AS n FROM teams
SELECT count(t.*) FROM teams t
SELECT count(DISTINCT *) FROM teams
SELECT * FROM staff TABLESAMPLE (100 PERCENT)
SELECT r = r AS same FROM (SELECT rand() AS r FROM staff)
SELECT a - b FROM (SELECT rand() AS a, a AS b FROM staff)
SELECT pay FROM staff ORDER BY pay
SELECT pay FROM staff ORDER BY pay DESC
SELECT pay FROM staff ORDER BY pay NULLS LAST
SELECT pay FROM staff ORDER BY 1 DESC NULLS FIRST
SELECT name FROM staff ORDER BY team DESC, pay, -id
SELECT -id AS id FROM staff ORDER BY id
SELECT -id AS id FROM staff ORDER BY staff.id
SELECT id AS k FROM staff ORDER BY k % 3, id
SELECT team, name FROM staff ORDER BY ALL DESC
SELECT id FROM staff ORDER BY 2
SELECT id FROM staff ORDER BY 'x', id
SELECT DISTINCT team FROM staff ORDER BY staff.team DESC
SELECT DISTINCT id % 3 FROM staff ORDER BY id % 3
SELECT DISTINCT team AS t FROM staff ORDER BY team
SELECT DISTINCT team FROM staff ORDER BY id
SELECT s FROM texts ORDER BY s
SELECT d FROM reals ORDER BY d DESC
SELECT r FROM lists ORDER BY r
SELECT a FROM lists ORDER BY a DESC
SELECT b FROM lists ORDER BY b
SELECT m FROM lists ORDER BY m
SELECT id, id FROM staff ORDER BY id DESC
SELECT id FROM staff ORDER BY id LIMIT 2
SELECT id FROM staff ORDER BY id DESC LIMIT 1 + 1 OFFSET 3
SELECT id FROM staff ORDER BY id LIMIT ALL OFFSET 5
SELECT id FROM staff LIMIT 0
SELECT id FROM staff LIMIT -1
SELECT id FROM staff LIMIT id
SELECT id FROM staff LIMIT '1'
SELECT id FROM staff SORT BY id DESC
SELECT id FROM staff DISTRIBUTE BY team
SELECT * FROM (SELECT id FROM staff ORDER BY id DESC LIMIT 3) ORDER BY id
VALUES (1, 'a'), (2.5, NULL)
VALUES 1, 2
VALUES (1), ('a')
VALUES (1), ('2')
VALUES (1, 2), (3)
VALUES (NULL), (NULL)
VALUES (DATE '2020-01-01'), (TIMESTAMP '2020-01-01 01:00:00')
VALUES (array(1), struct(1 AS a)), (array(1.5), struct(2L AS a))
VALUES (2), (1) ORDER BY col1
VALUES (1 + 1, upper('a'))
SELECT * FROM range(3)
SELECT * FROM range(10, 0, -4) r(n)
SELECT sum(id) FROM range(2, 2 + 3)
SELECT * FROM range(0, 5, 0)
SELECT * FROM no_such_function(1)
SELECT id, title FROM staff JOIN teams ON staff.team = teams.team
SELECT id, title FROM staff s LEFT JOIN teams t ON s.team = t.team AND city = 'Oslo'
SELECT id, title FROM staff s RIGHT JOIN teams t ON s.team = t.team
SELECT id, title FROM staff s FULL JOIN teams t ON s.team <=> t.team
SELECT id, title FROM staff s FULL JOIN teams t ON s.team > t.team + 10 OR id = 1
SELECT count(*) FROM staff CROSS JOIN teams
SELECT id, title FROM staff s, teams t WHERE s.team = t.team AND pay > 80
SELECT count(*) FROM staff JOIN teams
SELECT * FROM staff s LEFT SEMI JOIN teams t ON s.team = t.team
SELECT * FROM staff s LEFT ANTI JOIN teams t ON s.team = t.team
SELECT * FROM teams ANTI JOIN staff USING (team)
SELECT title FROM staff s SEMI JOIN teams t ON s.team = t.team
SELECT * FROM staff JOIN teams USING (team)
SELECT * FROM staff RIGHT JOIN teams USING (team)
SELECT * FROM staff FULL JOIN teams USING (team)
SELECT team, s.team, t.team FROM staff s FULL JOIN teams t USING (team)
SELECT t.* FROM staff s LEFT JOIN teams t USING (team)
SELECT s.* FROM staff s JOIN teams t USING (team)
SELECT * FROM staff NATURAL JOIN teams
SELECT * FROM staff JOIN teams USING (id)
SELECT team FROM staff JOIN teams ON true
SELECT * FROM teams a JOIN teams b ON a.city = b.city AND a.team < b.team
SELECT s.id, b.name, title FROM staff s LEFT JOIN staff b ON s.boss = b.id LEFT JOIN teams t ON t.team = b.team
SELECT s.id, title FROM staff s LEFT JOIN (staff b JOIN teams t ON t.team = b.team) ON s.boss = b.id
SELECT team, count(*) FROM staff a FULL JOIN teams b USING (team) FULL JOIN teams c USING (team) GROUP BY team
SELECT id, one FROM staff LEFT JOIN (SELECT team, 1 AS one FROM teams) USING (team)
SELECT * FROM (SELECT '10' AS team) JOIN teams USING (team)
SELECT count(*) FROM teams a, teams b RIGHT JOIN staff s ON s.team = b.team
SELECT title, n FROM teams t, LATERAL (SELECT count(*) AS n FROM staff s WHERE s.team = t.team)
SELECT title, name FROM teams t LEFT JOIN LATERAL (SELECT name FROM staff s WHERE s.team = t.team ORDER BY id LIMIT 1)
SELECT title FROM teams t, (SELECT t.team)
SELECT id, title FROM staff s LEFT JOIN teams t ON s.team = t.team WHERE t.team IS NULL
SELECT id, (SELECT max(pay) FROM staff) FROM staff
SELECT id, (SELECT title FROM teams t WHERE t.team = s.team) AS title FROM staff s
SELECT title, (SELECT count(*) FROM staff WHERE team = t.team) AS n FROM teams t
SELECT id FROM staff s WHERE pay > (SELECT avg(pay) FROM staff WHERE team = s.team)
SELECT (SELECT id FROM staff)
SELECT (SELECT id FROM staff WHERE false)
SELECT (SELECT 1, 2)
SELECT title FROM teams t WHERE EXISTS (SELECT * FROM staff WHERE team = t.team)
SELECT title FROM teams t WHERE NOT EXISTS (SELECT 1 FROM staff WHERE team = t.team AND pay > 100)
SELECT id FROM staff WHERE team IN (SELECT team FROM teams)
SELECT id FROM staff WHERE team NOT IN (SELECT team FROM teams)
SELECT id FROM staff WHERE team NOT IN (SELECT team FROM teams WHERE team > 10)
SELECT id, team IN (SELECT team FROM teams) AS x FROM staff
SELECT id FROM staff WHERE (team, pay) IN (SELECT team, max(pay) FROM staff GROUP BY team)
SELECT id FROM staff WHERE (team, boss) NOT IN (SELECT team, 1 FROM teams)
SELECT id FROM staff WHERE id IN (SELECT 1, 2)
SELECT id FROM staff WHERE id IN (SELECT '1')
SELECT id FROM staff s WHERE id IN (SELECT boss FROM staff WHERE team = s.team) OR id = 7
SELECT id, CAST((SELECT avg(b.id * 1e7) FROM staff b WHERE b.boss = s.id) AS STRING) AS x FROM staff s
SELECT id FROM staff s WHERE EXISTS (SELECT 1 FROM teams t WHERE CAST(s.team * 1e0 AS STRING) = concat(t.team, '.0') AND round(s.pay / 3, 1) > 1)
SELECT id FROM staff s WHERE EXISTS (SELECT 1 FROM teams t WHERE date_format(s.hired, 'yy') = CAST(t.team AS STRING))
SELECT team, (SELECT max(title) FROM teams t WHERE t.team = s.team) AS title, count(*) FROM staff s GROUP BY team
SELECT id, pay / (SELECT sum(pay) FROM staff) AS share, try_divide(id, (SELECT 0)) AS z FROM staff
SELECT id, CASE (SELECT min(id) FROM staff) WHEN id THEN (SELECT 'first') WHEN id - 1 THEN 'second' END AS x FROM staff
SELECT id FROM lists l WHERE EXISTS (SELECT 1 FROM ints WHERE array_contains(l.a, ints.a))
SELECT id FROM lists l WHERE EXISTS (SELECT 1 FROM staff WHERE exists(l.a, x -> x = l.id + staff.id))
WITH a AS (SELECT id FROM staff WHERE id < 3) SELECT * FROM a
WITH a(x) AS (SELECT 1), b AS (SELECT x + 1 AS y FROM a) SELECT * FROM a, b, a c
WITH staff AS (SELECT id * 2 AS id FROM staff) SELECT max(staff.id) FROM staff
WITH a AS (SELECT 1 AS x) SELECT * FROM (WITH a AS (SELECT 2 AS x) SELECT * FROM a), a
WITH a AS (SELECT 1 AS x) SELECT (SELECT x FROM A) AS y
WITH a AS (SELECT 1), a AS (SELECT 2) SELECT * FROM a
WITH a(x, y) AS (SELECT 1) SELECT * FROM a
WITH a AS (SELECT * FROM b), b AS (SELECT 1) SELECT * FROM a
WITH RECURSIVE a(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM a WHERE n < 3) SELECT * FROM a
WITH a AS (SELECT id FROM staff) SELECT * FROM a UNION ALL SELECT * FROM a ORDER BY id DESC LIMIT 3
SELECT team FROM staff UNION SELECT team FROM teams
SELECT team FROM staff UNION ALL SELECT team FROM teams
SELECT team FROM staff INTERSECT SELECT team FROM teams
SELECT team FROM staff INTERSECT ALL SELECT team FROM staff WHERE id > 1
SELECT team FROM staff EXCEPT SELECT team FROM teams
SELECT team FROM staff EXCEPT ALL SELECT team FROM teams
SELECT team FROM teams MINUS SELECT team FROM staff
SELECT 1 AS a, NULL AS b UNION ALL SELECT 2.5, 'x' UNION ALL SELECT 3L, NULL
SELECT 1 UNION SELECT '2'
SELECT 1 UNION SELECT 'a'
SELECT 1 UNION SELECT true
SELECT 1 UNION SELECT 1, 2
SELECT 1 UNION SELECT 2 INTERSECT SELECT 3
SELECT 1 UNION SELECT 1 UNION ALL SELECT 1
(SELECT id FROM staff ORDER BY id LIMIT 1) UNION ALL (SELECT id FROM staff ORDER BY id DESC LIMIT 1) ORDER BY 1 DESC
SELECT struct(1 AS a) UNION ALL SELECT struct(2 AS b)
SELECT struct(1 AS a) UNION ALL SELECT struct(2.5 AS A)
SELECT m FROM lists UNION SELECT m FROM lists
SELECT id FROM staff WHERE id < 3 EXCEPT ALL SELECT 1 EXCEPT ALL SELECT 2
SELECT id, explode(a) FROM lists
SELECT id, explode_outer(a) AS x FROM lists
SELECT id, explode(m) FROM lists
SELECT id, posexplode(w) AS (p, x) FROM lists
SELECT id, posexplode_outer(m) FROM lists
SELECT id, inline(array(r, r)) FROM lists
SELECT id, inline_outer(arrays_zip(a, b)) FROM lists
SELECT stack(2, 1, 'a', 2, 'b', 3)
SELECT id, stack(2, 'team', team, 'boss', boss) AS (k, v) FROM staff
SELECT stack(2, 1, 'a', NULL)
SELECT explode(a) + 1 FROM lists
SELECT explode(a), explode(b) FROM lists
SELECT explode(id) FROM lists
SELECT explode(m) AS x FROM lists
SELECT explode(collect_list(id)) FROM lists
SELECT explode(a) AS x FROM lists ORDER BY x DESC
SELECT DISTINCT explode(a) FROM lists
SELECT id, x FROM lists LATERAL VIEW explode(a) t AS x
SELECT id, t.col FROM lists LATERAL VIEW OUTER explode(a) t
SELECT id, x, y FROM lists LATERAL VIEW explode(a) p AS x LATERAL VIEW explode(sequence(1, x)) q AS y WHERE y > 1
SELECT t.* FROM lists LATERAL VIEW posexplode(m) t AS p, k, v
SELECT x, count(*) FROM lists LATERAL VIEW explode(a) AS x GROUP BY x
SELECT * FROM explode(array(1, 2))
SELECT * FROM posexplode(array('a')) t(p, v)
SELECT id, x FROM lists, LATERAL explode(a) t(x)
SELECT id, x FROM lists LEFT JOIN LATERAL explode(b) t(x)
SELECT * FROM inline(array((1, 'a'), (2, 'b')))
SELECT id FROM lists LATERAL VIEW upper(w) t AS x
SELECT * FROM (SELECT team, boss, pay FROM staff) PIVOT (sum(pay) FOR team IN (10, 20, 30))
SELECT * FROM (SELECT team, boss, pay FROM staff) PIVOT (sum(pay) AS total, count(pay) AS n FOR team IN (10 AS ten, NULL))
SELECT * FROM (SELECT team, id FROM staff) PIVOT (count(*) FOR team IN (10, 99))
SELECT * FROM (SELECT city, title, team FROM teams) PIVOT (max(title) FOR city IN ('Oslo', 'Pune'))
SELECT * FROM (SELECT team, boss, id FROM staff) PIVOT (max(id), min(id) + 1 FOR (team, boss) IN ((10, 1) AS a, (20, 3)))
SELECT * FROM (SELECT team, boss, name FROM staff) PIVOT (collect_list(name) FOR team IN (10, 20))
SELECT * FROM (SELECT team, boss, name FROM staff) PIVOT (count(name), first(name) FOR team IN (10, 20))
SELECT * FROM teams PIVOT (title FOR team IN (10))
SELECT * FROM ints UNPIVOT (v FOR k IN (a, b))
SELECT * FROM (SELECT id, team, pay FROM staff) UNPIVOT INCLUDE NULLS (v FOR k IN (team AS t, pay))
SELECT * FROM (SELECT id, team, boss, pay, name FROM staff) UNPIVOT ((x, y) FOR k IN ((team, boss), (pay, id) AS other))
SELECT * FROM teams UNPIVOT (v FOR k IN (team, title))
SELECT id, transform(collect_list(id * 10), id -> id + 1) AS x FROM staff GROUP BY id
SELECT team, transform(collect_list(id), x -> x + team) AS x FROM staff GROUP BY team
SELECT id % 2 AS k, transform(array(1), x -> x + id % 2) AS x FROM staff GROUP BY id % 2
SELECT team AS t, (SELECT count(*) FROM teams WHERE team > 15) + count(*) AS n FROM staff GROUP BY team
SELECT name FROM staff s WHERE pay = (SELECT max(pay) FROM staff WHERE team = s.team AND id IN (SELECT id FROM staff WHERE boss IS NULL))
SELECT team FROM staff s GROUP BY team HAVING EXISTS (SELECT 1 FROM teams t WHERE t.team = s.team)
SELECT team FROM staff s GROUP BY team HAVING EXISTS (SELECT 1 FROM teams t WHERE t.team > max(s.id) * 5)
SELECT id, (SELECT name FROM staff b WHERE b.id < s.id ORDER BY id DESC LIMIT 1) AS before FROM staff s
SELECT id, (SELECT count(*) FROM staff b WHERE b.pay > s.pay) + 1 AS place FROM staff s ORDER BY place, id
SELECT sum((SELECT max(team) FROM teams t WHERE t.team = s.team)) AS x FROM staff s
SELECT id FROM staff ORDER BY (SELECT 1), id DESC
SELECT id, (SELECT sum(x) FROM explode(l.a) t(x)) AS s FROM lists l
SELECT id, d FROM staff s, LATERAL (SELECT id * 2 AS e), LATERAL (SELECT e + s.id AS d)
SELECT id FROM staff s WHERE EXISTS (SELECT team FROM teams WHERE team = s.team UNION SELECT 1 WHERE s.id = 5)
SELECT 1 AS a, a + 1 AS a, 3 AS b
SELECT 1 AS a, 2 AS a, a
SELECT struct(1 AS x) AS s, s.x + 1 AS y
SELECT max(id) AS m FROM staff ORDER BY m
SELECT count(*) FROM staff ORDER BY max(id)
SELECT id FROM staff ORDER BY max(id)
SELECT 5 AS k, count(*) FROM staff GROUP BY k
SELECT 5 AS k, 'a', count(*) FROM staff WHERE false GROUP BY ALL
SELECT id + sum(team) FROM staff GROUP BY ALL
SELECT team, id, count(*) FROM staff GROUP BY 2, 1 ORDER BY 3, 2
SELECT rand() < 2 AS r, count(*) FROM staff GROUP BY r
SELECT team, count(DISTINCT pay), count(DISTINCT boss), sum(DISTINCT pay) FROM staff GROUP BY ROLLUP (team)
SELECT team, sum(pay) AS s, rank() OVER (PARTITION BY grouping(team) ORDER BY sum(pay)) AS r FROM staff GROUP BY ROLLUP (team)
SELECT team, explode(collect_set(pay)) AS p FROM staff GROUP BY team
SELECT id, explode(a) AS x, row_number() OVER (ORDER BY id) AS n FROM lists
SELECT id, explode(a) AS x FROM lists ORDER BY id, x LIMIT 4
SELECT explode(array(1, 2)) AS x, x + 1 AS y
SELECT * FROM teams t LEFT JOIN (SELECT id * 10 AS team, x FROM lists LATERAL VIEW explode(a) AS x) USING (team)
SELECT * FROM (SELECT 1 AS a) NATURAL FULL JOIN (SELECT 2 AS b)
SELECT * FROM staff a JOIN staff b USING (id, team) WHERE id < 3
SELECT a.r, b.id FROM lists a JOIN lists b ON a.r = b.r
SELECT a.id, b.id FROM lists a JOIN lists b ON a.a < b.a
SELECT id FROM lists WHERE a IN (SELECT a FROM lists WHERE id < 3)
SELECT id FROM lists WHERE r IN (SELECT r FROM lists WHERE id = 2)
SELECT id FROM staff WHERE (team, boss) IN ((10, 1), (20, 3))
SELECT id FROM staff WHERE struct(team, name) IN (struct(10, 'Ben'))
SELECT d FROM reals INTERSECT SELECT f FROM reals
SELECT NULL AS x UNION ALL SELECT array(1)
SELECT x, upper(x), x + 1, size(array(x)), count(x) OVER () AS n FROM (SELECT NULL AS x)
SELECT * FROM (SELECT 1 AS `a.b`, struct(2 AS `c d`) AS s) WHERE `a.b` = 1 AND s.`c d` = 2
SELECT t.t, t.t.t FROM (SELECT struct(1 AS t) AS t) t
SELECT current_date FROM (SELECT 1 AS `current_date`)
SELECT key, value FROM (SELECT struct(1 AS key, 2 AS value) AS e) LATERAL VIEW inline(array(e))
SELECT id FROM staff WHERE id IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, NULL) AND name NOT IN ('a', 'b', 'c', 'd', 'e', 'f', 'Ben')
SELECT id FROM staff LIMIT 2 OFFSET 6
SELECT title FROM teams |> WHERE title > 'S'
SELECT * FROM IDENTIFIER('teams')
SELECT id, CASE WHEN id > 99 THEN CAST('x' AS INT) ELSE 0 END AS a, if(id > 99, 1 / 0, 1) AS b FROM staff
SELECT array(id, team) AS pair, explode(pair) AS x FROM staff
SELECT id, explode(a) AS x, count(*) OVER (PARTITION BY id) AS n FROM lists
SELECT explode(collect_list(id) OVER ()) AS x FROM lists WHERE id < 3
SELECT 5 AS k, count(*) FROM staff GROUP BY ALL
SELECT -a AS a FROM ints GROUP BY -a ORDER BY -a
SELECT DISTINCT -a AS a FROM ints ORDER BY -a
SELECT a FROM ints WHERE (a IN (SELECT b FROM ints)) = false
SELECT a FROM ints WHERE true <> (a IN (SELECT b FROM ints WHERE b > 0))
SELECT a FROM ints WHERE NOT ((a IN (SELECT b FROM ints) OR a = 0) = true)
SELECT x.*, y.* FROM (SELECT 2 AS b, 1 AS a) x JOIN (SELECT 3 AS c, 1 AS a) y USING (a)
SELECT x.*, y.* FROM (SELECT 2 AS b, 1 AS a) x FULL JOIN (SELECT 3 AS c, 1 AS a) y USING (a)
SELECT x.*, y.* FROM (SELECT 2 AS b, 1 AS a) x RIGHT JOIN (SELECT 3 AS c, 1 AS a) y USING (a)
