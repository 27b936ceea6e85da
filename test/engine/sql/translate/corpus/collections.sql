SELECT array(1, 2.5), array(), array(NULL), array('a', NULL), array(array(1), array(1L))
SELECT array(1, 'a')
SELECT array(1, '2')
SELECT array(1, true)
SELECT map('a', 1, 'b', 2.5), map(), map(1, NULL)
SELECT map('a', 1, 'a', 2)
SELECT map(NULL, 1)
SELECT map('a')
SELECT struct(1, 'a'), struct(1 AS x, 2 y), (1, 2) AS pair, named_struct('a b', array(1))
SELECT named_struct('a', 1, 'a', 2)
SELECT named_struct(1, 1)
SELECT struct()
SELECT array(struct(1 AS a), struct(2 AS a)).a, map('k', struct(1 AS a))['k'].a, struct(struct(1 AS b) AS a).a.B
SELECT map(1, 'a')[1L], map(1L, 'a')[1], map('1', 'a')[1], map(1, 'a')['1']
SELECT flatten(array(array(1), array(), array(2, NULL))), flatten(array(array(1), NULL))
SELECT flatten(array(1))
SELECT size(NULL)
SELECT sort_array(shuffle(array(1, 2, 3))) AS x
SELECT sort_array(array(double('NaN'), 1, NULL, -1)), array_max(array(double('NaN'), 1)), array_distinct(array(double('NaN'), double('NaN')))
SELECT sort_array(array(struct(1 AS a), NULL, struct(NULL AS a), struct(0 AS a))), array_min(array(array(1, 2), array(1, NULL)))
SELECT sequence(1, 4), sequence(4, 1), sequence(1, 10, 4), sequence(1L, 1), sequence(1Y, 2Y), sequence(1, NULL)
SELECT sequence(1, 4, -1)
SELECT sequence(1, 4, 0)
SELECT sequence(1.0, 2.0)
SELECT sequence(DATE '2024-01-30', DATE '2024-02-02'), sequence(DATE '2024-01-31', DATE '2024-05-01', INTERVAL 1 MONTH), sequence(DATE '2024-01-15', DATE '2024-01-01', INTERVAL -7 DAYS)
SELECT sequence(TIMESTAMP '2024-01-01 00:00:00', TIMESTAMP '2024-01-01 01:00:00', INTERVAL 25 MINUTES)
SELECT str_to_map('a:1,b:2:3,c'), str_to_map('a=1;b=', ';', '='), str_to_map(''), str_to_map(NULL)
SELECT str_to_map('a:1,a:2')
SELECT map_from_arrays(array(1, 2), array('a', NULL)), map_from_arrays(NULL, array(1))
SELECT map_from_arrays(array(1, 2), array('a'))
SELECT map_from_entries(array((1, 'a'), (2, 'b'))) AS a, map_from_entries(array((1, 'a'), NULL)) AS b
SELECT size(a), cardinality(m), array_size(w) FROM lists
SELECT a[0] FROM lists
SELECT get(a, 0), get(a, 2), get(a, -1) FROM lists
SELECT element_at(a, 1) FROM lists
SELECT try_element_at(a, 1), try_element_at(a, -2), try_element_at(a, id) FROM lists
SELECT try_element_at(a, 0) FROM lists
SELECT m['a'], element_at(m, 'b'), try_element_at(m, 'z'), m.a FROM lists
SELECT r.x, r['y'], lists.r.x, R.X FROM lists
SELECT r.z FROM lists
SELECT id.x FROM lists
SELECT r.* FROM lists
SELECT struct(*) AS x FROM lists
SELECT struct(id, r.x, id + 1), struct(r.*) FROM lists
SELECT array_contains(a, 1), array_contains(a, 9), array_contains(a, 1.0), array_contains(w, '') FROM lists
SELECT array_contains(a, NULL) FROM lists
SELECT array_contains(a, '1') FROM lists
SELECT array_position(a, 1), array_position(w, 'q') FROM lists
SELECT array_remove(a, 1), array_remove(a, CAST(NULL AS INT)) FROM lists
SELECT array_append(a, 9), array_append(a, NULL), array_prepend(w, 'p') FROM lists
SELECT array_append(a, 1.5) FROM lists
SELECT array_insert(a, 1, 9), array_insert(a, 5, 9), array_insert(a, -1, 9), array_insert(a, -4, 9) FROM lists
SELECT array_insert(a, 0, 9) FROM lists
SELECT array_compact(a), array_distinct(a) FROM lists
SELECT array_union(a, b), array_intersect(a, b), array_except(a, b) FROM lists
SELECT array_union(a, array(1.5)) FROM lists
SELECT arrays_overlap(a, b) FROM lists
SELECT array_max(a), array_min(a), array_max(w) FROM lists
SELECT array_join(w, '-'), array_join(w, '', '?'), array_join(a, ',') FROM lists
SELECT array_repeat(id, 2), array_repeat(a, id - 3), array_repeat('x', NULL) FROM lists
SELECT sort_array(a), sort_array(a, false), array_sort(a), array_sort(w) FROM lists
SELECT reverse(a) FROM lists
SELECT slice(a, 2, 5), slice(a, -2, 1), slice(a, 1, 0), slice(a, -9, 2) FROM lists
SELECT slice(a, 0, 1) FROM lists
SELECT arrays_zip(a, w), arrays_zip(a, array(1)) FROM lists
SELECT concat(a, b, array(0L)) FROM lists
SELECT concat_ws('|', w) FROM lists
SELECT map_keys(m), map_values(m), map_entries(m) FROM lists
SELECT map_contains_key(m, 'a') FROM lists
SELECT map_concat(m, map('z', 0)) FROM lists
SELECT map_concat(m, map('a', 0)) FROM lists
SELECT map_from_entries(map_entries(m)) FROM lists
SELECT a[0], element_at(a, -1), a[id - id] FROM lists WHERE id <> 3
SELECT transform(a, x -> x + id), transform(a, (x, i) -> x * i) FROM lists
SELECT transform(w, x -> upper(x) || '!') FROM lists
SELECT transform(a, x -> transform(b, y -> x + y)) FROM lists
SELECT transform(a, x -> transform(b, x -> x + 1)) FROM lists
SELECT transform(a, id -> struct(id, r.y)) FROM lists
SELECT transform(a, x -> 6 / x), transform(a, x -> CAST(x / 3 AS STRING)) FROM lists
SELECT transform(array(r), e -> e.y) FROM lists
SELECT filter(a, x -> x > 1), filter(a, (x, i) -> i > 0), filter(w, x -> x IS NULL) FROM lists
SELECT filter(a, x -> x) FROM lists
SELECT exists(a, x -> x > 2), forall(a, x -> x > 0) FROM lists
SELECT aggregate(a, 0, (t, x) -> t + x), reduce(a, 1L, (t, x) -> t * coalesce(x, 1), t -> t / 2) FROM lists
SELECT aggregate(w, '', (t, x) -> concat_ws('.', t, x)) FROM lists
SELECT aggregate(a, named_struct('n', 0, 's', 0), (t, x) -> named_struct('n', t.n + 1, 's', t.s + x), t -> t.s - t.n) FROM lists
SELECT aggregate(a, 0, (t, x) -> t + 0.5) FROM lists
SELECT aggregate(a, CAST(array() AS ARRAY<INT>), (t, x) -> array(x) || t) FROM lists
SELECT array_sort(array_compact(a), (p, q) -> q - p) FROM lists
SELECT array_sort(w, (p, q) -> CASE WHEN p IS NULL THEN -1 WHEN q IS NULL THEN 1 ELSE length(q) - length(p) END) FROM lists
SELECT zip_with(a, b, (x, y) -> coalesce(x, 0) + y) FROM lists
SELECT transform_keys(m, (k, v) -> k || id), transform_values(m, (k, v) -> v * 1.5) FROM lists
SELECT transform_keys(m, (k, v) -> 1) FROM lists
SELECT map_filter(m, (k, v) -> v > 1) FROM lists
SELECT map_zip_with(m, map('a', 10, 'z', 20), (k, x, y) -> coalesce(x, 0) + y) FROM lists
SELECT transform(a, (x, y, z) -> x) FROM lists
SELECT transform(a, 1) FROM lists
SELECT transform(a, x -> x + (SELECT 1)) FROM lists
SELECT transform(collect_list(id), x -> x + count(*)) FROM lists
SELECT transform(array(NULL), x -> x), transform(array(), x -> 1), filter(array(), x -> true), aggregate(array(), 0, (a, b) -> a), array_distinct(array(NULL, NULL))
SELECT array_distinct(array(struct(1 AS a), struct(1 AS a), struct(NULL AS a), struct(NULL AS a))) AS a, array_contains(array(array(1, NULL)), array(1, NULL)) AS b, array_position(array(0.0D), -0.0D) AS c
SELECT map(array(1), 'a')[array(1)] AS a, map(1.5, 'a')[1.5] AS b, map(DATE '2020-01-01', 1)['2020-01-01'] AS c
SELECT map(1, 'a')[1.5]
SELECT element_at(map(1, 'a'), 1.0), element_at(array(1), 1L)
SELECT array(1, 2)['0']
SELECT array(1, 2)[NULL], element_at(array(1), NULL), map(1, 2)[NULL]
SELECT arrays_zip(), concat(array(), array(1)), array_join(array(), ',')
SELECT array_repeat(rand() < 2, 2) AS a, size(array_distinct(array_repeat(rand(), 3))) AS b, size(array_distinct(transform(sequence(1, 3), x -> rand()))) AS c
SELECT aggregate(array(1.5, 2.5), CAST(0 AS DECIMAL(10,1)), (a, x) -> CAST(a + x AS DECIMAL(10,1))) AS a, aggregate(array(1, 2), 0D, (a, x) -> a + x) AS b, aggregate(array(1), map('a', 0), (m, x) -> map_concat(m, map('b', x))) AS c
SELECT transform(array('2024-01-02', 'x'), s -> try_cast(s AS DATE)) AS a, transform(array('1', 'x'), s -> try_add(try_cast(s AS INT), 1)) AS b, transform(array(1.5), x -> x / 3) AS c
SELECT transform(array(array('a,b')), l -> transform(l, (s, i) -> from_json(to_json(struct(s, i)), 's STRING, i INT'))) AS x
SELECT array_sort(array(3, 1, 2, 1), (a, b) -> CAST(sign(a - b) AS INT)) AS x
SELECT flatten(transform(array(1, 2), x -> sequence(1, x))) AS x
SELECT sequence(1, 2000000000, 1000000000), sequence(DATE '2024-01-01', DATE '2024-01-01', INTERVAL 1 DAY)
SELECT map_from_arrays(array('a'), array(NULL)), map_concat(), map_keys(map()), size(map())
SELECT concat(array(), array(1)), array_join(array(), ','), element_at(array(1), NULL), map(1, 2)[NULL]
SELECT concat(array(), array(1)), array_join(array(), ',')
SELECT element_at(map(1, 'a'), 1.9D), element_at(map(1, 'a'), 4294967297), element_at(map(1, 'a'), 1L)
SELECT sort_array(array(2, 1), NULL)
