SELECT id, row_number() OVER (ORDER BY pay, id) FROM staff
SELECT id, row_number() OVER (PARTITION BY team ORDER BY hired DESC) FROM staff
SELECT id, rank() OVER (ORDER BY pay DESC) AS r, dense_rank() OVER (ORDER BY pay NULLS LAST) AS d FROM staff
SELECT id, rank() OVER (ORDER BY pay) FROM staff
SELECT id, percent_rank() OVER (ORDER BY pay) AS p, cume_dist() OVER (ORDER BY pay) AS c, ntile(3) OVER (ORDER BY id) AS n FROM staff
SELECT id, lag(pay) OVER (ORDER BY id), lead(pay, 2) OVER (ORDER BY id) FROM staff
SELECT id, lag(pay, 1, 0) OVER (ORDER BY id) AS a, lead(name, -1, 'none') OVER (ORDER BY id) AS b, lag(id, 0) OVER (ORDER BY id) AS c FROM staff
SELECT id, lag(boss) IGNORE NULLS OVER (ORDER BY id) AS a, lead(pay) IGNORE NULLS OVER (ORDER BY id) AS b FROM staff
SELECT id, nth_value(boss, 2) OVER (ORDER BY id) AS a, nth_value(boss, 2) IGNORE NULLS OVER (ORDER BY id) AS b FROM staff
SELECT id, first_value(name) OVER (PARTITION BY team ORDER BY id) AS f, last_value(name) OVER (PARTITION BY team ORDER BY id) AS l FROM staff
SELECT id, last(pay, true) OVER (ORDER BY id) AS a, first(boss) IGNORE NULLS OVER (ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS b FROM staff
SELECT id, sum(pay) OVER (), count(*) OVER (PARTITION BY team) FROM staff
SELECT id, sum(id) OVER (ORDER BY pay) FROM staff
SELECT id, avg(pay) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM staff
SELECT id, sum(id) OVER (ORDER BY id ROWS 2 PRECEDING) AS a, count(*) OVER (ORDER BY id ROWS BETWEEN 2 FOLLOWING AND 3 FOLLOWING) AS b FROM staff
SELECT id, count(*) OVER (ORDER BY pay RANGE BETWEEN 40 PRECEDING AND CURRENT ROW) AS a, sum(id) OVER (ORDER BY team DESC RANGE BETWEEN 10 PRECEDING AND 10 FOLLOWING) AS b FROM staff
SELECT id, count(*) OVER (ORDER BY hired RANGE BETWEEN 2 PRECEDING AND CURRENT ROW) AS a, count(*) OVER (ORDER BY hired RANGE BETWEEN INTERVAL 1 YEAR PRECEDING AND CURRENT ROW) AS b FROM staff
SELECT id, count(*) OVER (ORDER BY CAST(hired AS TIMESTAMP) RANGE BETWEEN INTERVAL 2 DAYS PRECEDING AND CURRENT ROW) AS a FROM staff
SELECT id, collect_list(boss) OVER (ORDER BY id) AS a, size(collect_set(pay) OVER (PARTITION BY team)) AS b FROM staff
SELECT id, min(name) OVER (ORDER BY id DESC) AS a, max_by(name, id) OVER (PARTITION BY team) AS b, max(struct(pay, id)) OVER () AS c FROM staff
SELECT id, pay / sum(pay) OVER (PARTITION BY team) AS share, pay - lag(pay) OVER (ORDER BY id) AS step FROM staff
SELECT id, row_number() OVER (ORDER BY struct(pay, id) DESC) AS n FROM staff
SELECT row_number() OVER (ORDER BY 1) AS n, row_number() OVER (ORDER BY (SELECT NULL)) > 0 AS m FROM staff
SELECT id, median(id) OVER (PARTITION BY team) AS m, count_if(pay > 50) OVER (ORDER BY id) AS c FROM staff
SELECT row_number() OVER () FROM staff
SELECT row_number() FROM staff
SELECT upper(name) OVER () FROM staff
SELECT count(DISTINCT pay) OVER () FROM staff
SELECT sum(id) FILTER (WHERE id > 1) OVER () FROM staff
SELECT rank() OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM staff
SELECT sum(id) OVER (ORDER BY name RANGE 1 PRECEDING) FROM staff
SELECT sum(id) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND 1 PRECEDING) FROM staff
SELECT sum(id) OVER w FROM staff
SELECT ntile(0) OVER (ORDER BY id) FROM staff
SELECT id, sum(row_number() OVER (ORDER BY id)) OVER (ORDER BY id) AS x FROM staff
SELECT id, sum(id) OVER w AS s, rank() OVER w AS r FROM staff WINDOW w AS (PARTITION BY team ORDER BY id)
SELECT team, sum(pay), rank() OVER (ORDER BY sum(pay) DESC) AS r, sum(count(*)) OVER () AS n FROM staff GROUP BY team
SELECT team, count(*) OVER () AS n FROM staff GROUP BY team HAVING count(*) > 1
SELECT id FROM staff WHERE row_number() OVER (ORDER BY id) = 1
SELECT * EXCEPT (n) FROM (SELECT *, row_number() OVER (PARTITION BY team ORDER BY hired DESC) AS n FROM staff) WHERE n = 1
SELECT id FROM staff ORDER BY row_number() OVER (ORDER BY pay DESC, id)
SELECT DISTINCT team, max(pay) OVER (PARTITION BY team) AS top FROM staff
SELECT id, row_number() OVER (ORDER BY id DESC) AS n, n * 2 AS m FROM staff ORDER BY n
SELECT id FROM staff QUALIFY row_number() OVER (PARTITION BY team ORDER BY id) = 1
SELECT a, sum(b) OVER (w ORDER BY a, b) FROM ints WINDOW w AS (PARTITION BY a > 0)
