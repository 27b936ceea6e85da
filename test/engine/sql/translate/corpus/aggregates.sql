SELECT count(*), count(1), count(pay), count(DISTINCT pay), count(NULL) FROM staff
SELECT count(team, pay), count(DISTINCT team, pay), count_if(pay > 50) FROM staff
SELECT sum(id), sum(pay), sum(DISTINCT team), sum(id * 1e0), sum(CAST(id AS STRING)), sum(NULL) FROM staff
SELECT avg(id), avg(pay), mean(team), avg(DISTINCT pay), try_avg(id), try_sum(id) FROM staff
SELECT min(name), max(name), min(hired), max(pay), max(id > 3) FROM staff
SELECT max(struct(pay, id)), min(struct(pay, id)), min(array(team, id)) FROM staff
SELECT max_by(name, pay), min_by(name, pay), max_by(id, struct(team, id)), min_by(pay, hired) FROM staff
SELECT first(boss), first(boss, true), last(name), last(name) IGNORE NULLS, any_value(id), first_value(id), last_value(id) FROM staff
SELECT collect_list(team), array_agg(name), sort_array(collect_set(team)), sort_array(collect_list(DISTINCT pay)) FROM staff
SELECT bool_and(pay > 50), bool_or(pay > 150), every(id > 0), any(id > 9), some(id = 1) FROM staff
SELECT bit_and(team), bit_or(id), bit_xor(id) FROM staff
SELECT sum(pay) FILTER (WHERE team = 10), count(*) FILTER (WHERE pay IS NULL), collect_list(id) FILTER (WHERE id > 9) FROM staff
SELECT listagg(name), string_agg(name, ', ') FROM staff
SELECT listagg(name, '-') WITHIN GROUP (ORDER BY pay DESC, id) AS x, listagg(DISTINCT CAST(team AS STRING), ',') WITHIN GROUP (ORDER BY CAST(team AS STRING)) AS y FROM staff
SELECT approx_count_distinct(team) FROM staff
SELECT sum(name) FROM staff
SELECT sum(hired) FROM staff
SELECT sum(id > 1) FROM staff
SELECT sum(sum(id)) FROM staff
SELECT id, count(*) FROM staff
SELECT count() FROM staff
SELECT median(id), median(pay), mode(pay), mode(team) FROM staff
SELECT percentile(id, 0.25), percentile(pay, array(0, 0.5, 0.9)) FROM staff
SELECT percentile(id, 2) FROM staff
SELECT percentile_approx(pay, 0.5), approx_percentile(id, array(0.1, 0.5, 1.0), 100), percentile_approx(hired, 0.5) FROM staff
SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY id) AS a, percentile_disc(0.3) WITHIN GROUP (ORDER BY id) AS b, percentile_disc(0.3) WITHIN GROUP (ORDER BY id DESC) AS c, mode() WITHIN GROUP (ORDER BY boss) AS d FROM staff
SELECT histogram_numeric(id, 2) FROM staff
SELECT stddev(pay), stddev_samp(id), stddev_pop(id), std(id) FROM staff -- about
SELECT variance(pay), var_samp(id), var_pop(id) FROM staff -- about
SELECT skewness(pay), kurtosis(pay) FROM staff -- about
SELECT corr(id, pay), covar_pop(id, pay), covar_samp(id, pay) FROM staff -- about
SELECT regr_count(pay, id), regr_avgx(pay, id), regr_avgy(id, team), regr_slope(pay, id), regr_intercept(pay, id), regr_r2(pay, id) FROM staff -- about
SELECT regr_sxx(pay, id), regr_syy(pay, id), regr_sxy(pay, id) FROM staff -- about
SELECT team, stddev(pay), var_pop(pay), skewness(pay), kurtosis(pay), covar_samp(id, pay), regr_slope(pay, id), regr_r2(pay, id) FROM staff GROUP BY team -- about
SELECT team, corr(id, pay) FROM staff GROUP BY team -- about
SELECT count(*), sum(id), avg(pay), min(name), collect_list(id), collect_set(id), count_if(true), bool_or(true), first(id), median(id), listagg(name), regr_count(id, id) FROM staff WHERE id > 99
SELECT sum(l) FROM limits WHERE l > 0 OR l = -1
SELECT sum(x) FROM VALUES (9223372036854775807), (1) t(x)
SELECT try_sum(x), avg(x) FROM VALUES (9223372036854775807), (1) t(x)
SELECT min(d), max(d), sum(d), count(DISTINCT d) FROM reals
SELECT sum(f), avg(f) FROM reals WHERE abs(f) < 3
SELECT max(m) FROM lists
SELECT stddev(d) FROM reals
SELECT count(*)
SELECT sum(1), max('a')
SELECT team, count(*), sum(pay) FROM staff GROUP BY team
SELECT team FROM staff GROUP BY 1
SELECT team AS t, max(id) FROM staff GROUP BY t
SELECT team, year(hired), count(*) FROM staff GROUP BY ALL
SELECT id % 2, count(*) FROM staff GROUP BY staff.ID % 2
SELECT (id % 2) + 1, upper(CAST(id % 2 AS STRING)) FROM staff GROUP BY id % 2
SELECT id FROM staff GROUP BY id % 2
SELECT name FROM staff GROUP BY team
SELECT team, count(*) FROM staff GROUP BY 2
SELECT team FROM staff GROUP BY 3
SELECT 'all', count(*) FROM staff GROUP BY 1
SELECT count(*) FROM staff WHERE false GROUP BY 'x'
SELECT * FROM teams GROUP BY team, title, city
SELECT team + 1 AS team, count(*) FROM staff GROUP BY team ORDER BY team DESC
SELECT r.x, count(*) FROM lists GROUP BY r.x
SELECT r.x, count(*) FROM lists GROUP BY r
SELECT a, count(*) FROM lists GROUP BY a
SELECT m, count(*) FROM lists GROUP BY m
SELECT team, team + sum(id) FROM staff GROUP BY team, team
SELECT CASE WHEN pay > 80 THEN 'high' ELSE 'low' END AS band, count(*) FROM staff GROUP BY CASE WHEN pay > 80 THEN 'high' ELSE 'low' END
SELECT id FROM staff WHERE sum(id) > 1
SELECT sum(id) AS s, s * 2 AS d FROM staff
SELECT team * 2 AS t, t + 1 AS u, count(*) FROM staff GROUP BY team
SELECT x, count(*) FROM VALUES (0.0D), (-0.0D), (double('NaN')), (double('NaN')) t(x) GROUP BY x
SELECT team FROM staff GROUP BY team HAVING count(*) > 1
SELECT team, sum(pay) AS total FROM staff GROUP BY team HAVING total > 100 AND team > 10
SELECT sum(id) AS team FROM staff GROUP BY team HAVING team > 10
SELECT team, sum(pay) AS pay FROM staff GROUP BY team HAVING pay > 100
SELECT team, sum(pay) AS pay FROM staff GROUP BY team HAVING sum(pay) > 100
SELECT 1 FROM staff HAVING max(id) > 1
SELECT id FROM staff HAVING id > 1
SELECT team FROM staff GROUP BY team HAVING pay > 1
SELECT team FROM staff GROUP BY team HAVING sum(pay) > (SELECT avg(pay) FROM staff)
SELECT team FROM staff GROUP BY team ORDER BY sum(pay) DESC
SELECT team, sum(pay) AS pay FROM staff GROUP BY team ORDER BY sum(pay)
SELECT year(hired) AS y, count(*) FROM staff GROUP BY year(hired) HAVING year(hired) > 2019 ORDER BY year(hired)
SELECT team, count(*) FROM staff GROUP BY team ORDER BY count(*) DESC, team
SELECT team, boss, count(*) FROM staff GROUP BY ROLLUP (team, boss)
SELECT team, boss, sum(team), grouping(team), grouping_id() FROM staff GROUP BY CUBE (team, boss)
SELECT team, boss, count(*), grouping_id(team, boss) FROM staff GROUP BY GROUPING SETS ((team), (boss), ())
SELECT team, count(*) FROM staff GROUP BY team WITH ROLLUP HAVING grouping(team) = 1
SELECT team, boss, pay, count(*) FROM staff GROUP BY team, ROLLUP ((boss, pay))
SELECT team, count(*) FROM staff GROUP BY GROUPING SETS ((team), (team))
SELECT team, boss, count(*) FROM staff GROUP BY team, boss GROUPING SETS ((team), (team, boss))
SELECT team, count(*) FROM staff WHERE false GROUP BY ROLLUP (team)
SELECT coalesce(CAST(id % 2 AS STRING), 'all') AS k, count(*) FROM staff GROUP BY ROLLUP (id % 2) ORDER BY grouping(id % 2), k
SELECT grouping(team) FROM staff GROUP BY team
SELECT percentile(id, 0.5, boss) FROM staff WHERE boss > 0
SELECT approx_count_distinct(id) FROM range(5000)
SELECT mode(team, true) FROM staff
SELECT avg(x), sum(x) FROM VALUES (0.1D), (0.2D), (0.3D) t(x)
SELECT max_by(x, y), min_by(x, y) FROM VALUES (1, 5), (2, 5), (3, NULL) t(x, y)
SELECT avg(x) FROM VALUES (CAST(0.00005 AS DECIMAL(38,5))), (0), (0) t(x)
SELECT avg(x) FROM VALUES (99999999999999999999999999999999999999), (1) t(x)
SELECT sum(a * 1Y), avg(CAST(a AS FLOAT)), min(a > 0), max(X'01') FROM ints
SELECT count(DISTINCT r), collect_set(r.x) IS NULL AS x FROM lists
SELECT collect_list(team), array_agg(name), sort_array(collect_set(team)) FROM staff
SELECT sort_array(collect_list(DISTINCT pay)) FROM staff
SELECT corr(DISTINCT a, b) FROM ints
