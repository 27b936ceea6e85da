SELECT 1, -1, 1Y, 1S, 1L, 1.5, 1.5F, 1.5D, 1e2, 1.5BD, 2147483648, 9223372036854775808, .5, 0.00, 1E2BD
SELECT NULL, true, FALSE
SELECT X'0aFF', X''
SELECT 'a\tb', 'q\'q', "d\"d", r'a\nb', 'a' 'b', '\u00e9', '\101', '\%', '\z'
SELECT ''
SELECT 'a\0b', length('a\0b')
SELECT DATE '2024-02-29', TIMESTAMP '2024-02-29 01:02:03.5', TIMESTAMP_NTZ '2024-02-29 01:02:03'
SELECT DATE '2023-02-29'
SELECT DATE '2024-3' AS d, TIMESTAMP '2024-03-05 06:07:08+02:00' AS t
SELECT 1e-2BD, -0.0D, 1e10, 1e-5
SELECT a + b, a - b, a * b, -a, +a FROM ints
SELECT a / b FROM ints
SELECT a % b FROM ints
SELECT a DIV b FROM ints
SELECT mod(a, b), pmod(a, b) FROM ints
SELECT a & b, a | b, a ^ b, ~a FROM ints
SELECT a << b, a >> b, a >>> b FROM ints
SELECT b / a FROM ints
SELECT b % a FROM ints
SELECT b DIV a FROM ints
SELECT pmod(b, a) FROM ints
SELECT try_divide(b, a), try_mod(b, a) FROM ints
SELECT a = b, a <> b, a < b, a <= b, a > b, a >= b FROM ints
SELECT a <=> b, a <=> NULL, a IS DISTINCT FROM b, a IS NOT DISTINCT FROM NULL FROM ints
SELECT a IS NULL, a IS NOT NULL FROM ints
SELECT a BETWEEN 0 AND b, a NOT BETWEEN -7 AND 1 FROM ints
SELECT a IN (7, 0), a NOT IN (7, NULL), a IN (b, 125) FROM ints
SELECT (a, b) IN ((7, 2), (1, NULL)) AS x FROM ints
SELECT a > 0 AND b > 2, a > 0 OR b > 2, NOT a > 0 FROM ints
SELECT (a > 0) IS TRUE, (a > 0) IS NOT FALSE, (a > 0) IS UNKNOWN FROM ints
SELECT a <> 0 AND b / a > 0 FROM ints
SELECT a = 0 OR b % a = 2 FROM ints
SELECT CASE WHEN a = 0 THEN NULL ELSE b / a END FROM ints
SELECT if(a = 0, -1, b DIV a) FROM ints
SELECT b / nullif(a, 0) FROM ints
SELECT a + 1.5, a + 1.5D, a + 1.5F, a + 1L, a + 1Y FROM ints
SELECT a + '1', '2' * a FROM ints
SELECT a = '7', a < '10' FROM ints
SELECT a = '7.5' FROM ints
SELECT a IN ('7', 0) FROM ints
SELECT a + NULL, NULL / a FROM ints
SELECT a || b FROM ints
SELECT a + true FROM ints
SELECT a = true FROM ints
SELECT a AND true FROM ints
SELECT a FROM ints WHERE a <> 0 AND b / a > 0
SELECT y + 1Y FROM limits
SELECT s + 1S FROM limits
SELECT i + 1 FROM limits
SELECT l + 1 FROM limits
SELECT -i FROM limits
SELECT abs(l) FROM limits
SELECT i * 2 FROM limits
SELECT y + 1, s * 2, i + 1L FROM limits
SELECT y * s FROM limits
SELECT l / 2, y / 2Y FROM limits
SELECT i % -1, l % -1 FROM limits
SELECT i DIV -1, y DIV 2Y FROM limits
SELECT l DIV -1 FROM limits
SELECT try_add(i, 1), try_subtract(l, 1), try_multiply(y, 2Y) FROM limits
SELECT i << 1, l << 1, y << 1, i << 33 FROM limits
SELECT i >>> 1, l >>> 60, l >> 63, i >>> 0 FROM limits
SELECT y & s, i | l, ~y FROM limits
SELECT l + 0.5 FROM limits
SELECT l = 9223372036854775807.0, i < 1e10 FROM limits
SELECT pmod(y, 5Y), pmod(l, 7) FROM limits
SELECT d + 1, d * 2, -d, d - d FROM reals
SELECT f + f, f * 2, f + d FROM reals
SELECT d / 2, f / 2F FROM reals
SELECT d % 2, pmod(d, 2) FROM reals
SELECT 1 / d FROM reals
SELECT try_divide(1, d) FROM reals
SELECT d = d, d > 1e300, d <=> f FROM reals
SELECT d DIV 2 FROM reals
SELECT d IN (1, double('NaN')) FROM reals
SELECT f = 2.675, f = 2.675F FROM reals
SELECT '1' + '2'
SELECT '1.5' + 1
SELECT '1.5' + 1.0
SELECT '6' / '3'
SELECT '6' / 4
SELECT -'3'
SELECT '7' DIV 2
SELECT '7' % 4
SELECT NULL + NULL
SELECT -NULL
SELECT NULL = NULL, NULL <=> NULL
SELECT NULL / 0
SELECT 1 / 0
SELECT 1.0 / 0.0
SELECT 1e0 / 0
SELECT 1 + 2 * 3 - 4 / 2, 2 * 3 % 4, 1 + 2 || 3
SELECT 'a' < 'B', 'é' > 'z', '' < ' ', '10' < '9'
SELECT true > false, 'true' = true
SELECT 'true' AND true
SELECT NOT NULL, NULL AND false, NULL OR true
SELECT X'01' < X'0100', X'61' = 'a'
SELECT 0.0D = -0.0D
SELECT 1 & 1.0
SELECT '3' & 1
SELECT ! true
SELECT 1 == 1, 1 != 2
SELECT CASE WHEN a > 0 THEN 'up' WHEN a < 0 THEN 'down' END FROM ints
SELECT CASE a WHEN 7 THEN 1 WHEN 0 THEN 2.5 ELSE b END FROM ints
SELECT CASE a WHEN NULL THEN 1 ELSE 0 END FROM ints
SELECT CASE WHEN a > 0 THEN '5' ELSE 1 END FROM ints
SELECT CASE WHEN a THEN 1 END FROM ints
SELECT CASE WHEN a > 0 THEN DATE '2020-01-01' ELSE 1 END FROM ints
SELECT CASE WHEN a > 0 THEN array(a) ELSE array(1.5) END FROM ints
SELECT CASE WHEN a > 0 THEN NULL END FROM ints
SELECT coalesce(a, b), coalesce(NULL, a, 0.5), coalesce(a, 1L) FROM ints
SELECT coalesce(a, '3') FROM ints
SELECT coalesce(a, 'x') FROM ints
SELECT coalesce(a, b, 1 / 0) FROM ints
SELECT nvl(a, 0), ifnull(b, a) FROM ints
SELECT nvl2(a, 'y', 'n'), nvl2(b, a, 0.5) FROM ints
SELECT nullif(a, 7), nullif(a, b), nullif(a, 7.0) FROM ints
SELECT nullifzero(a), zeroifnull(a) FROM ints
SELECT if(a > b, a, 0.5) FROM ints
SELECT if(a, 1, 2) FROM ints
SELECT isnull(a), isnotnull(b), equal_null(a, b) FROM ints
SELECT greatest(a, b), least(a, b, 0) FROM ints
SELECT greatest(a, 1.5), least(a, 1e0) FROM ints
SELECT greatest(a, '1') FROM ints
SELECT greatest(a) FROM ints
SELECT decode(a, 7, 'seven', NULL, 'none', 'other'), decode(a, 0, 1) FROM ints
SELECT assert_true(b IS NULL OR b <> 0) AS x FROM ints
SELECT assert_true(a > 0) FROM ints
SELECT if(a = 0, raise_error('zero'), a) FROM ints
SELECT if(a = 99, raise_error('no'), a) AS x FROM ints
SELECT isnan(d), nanvl(d, 0), nanvl(f, 1F) FROM reals
SELECT greatest(d, 1), least(d, 1) FROM reals
SELECT r = r, r <=> r, r = named_struct('x', 1, 'y', NULL) FROM lists
SELECT r < named_struct('x', 1, 'y', 'a'), r >= named_struct('p', 0, 'q', 'z') FROM lists
SELECT a = a, a < b, a > array(1, 0) FROM lists
SELECT m = m FROM lists
SELECT greatest(a, b), least(r, named_struct('x', 1, 'y', 'a')) FROM lists
SELECT (id, 1) < (3, 0) AS x FROM lists
SELECT a IN (array(7), array()) FROM lists
SELECT a || b FROM lists
SELECT coalesce(a, array(0L)), coalesce(m, map('z', 0.5)) FROM lists
SELECT coalesce(1Y, 1S), coalesce(1, 1F), coalesce(1.5, 1F), coalesce(1L, 1.5), coalesce(NULL, NULL)
SELECT coalesce(DATE '2020-01-01', TIMESTAMP '2020-01-01 01:00:00')
SELECT coalesce('2020-01-01', DATE '2020-01-01')
SELECT coalesce(true, 1)
SELECT coalesce('1.5', 1.5)
SELECT coalesce(named_struct('a', 1), named_struct('b', 1))
SELECT coalesce(array('1'), array(2))
SELECT typeof(1), typeof(1.0), typeof(NULL), typeof(array(1)), typeof(map('a', 1L)), typeof(named_struct('a', 1e0)), typeof(INTERVAL 1 DAY)
SELECT current_database(), current_catalog(), current_schema(), current_timezone()
SELECT length(uuid()), uuid() = uuid() AS same
SELECT rand() BETWEEN 0 AND 1 AS x, typeof(randn()) AS y, typeof(random()) AS z
SELECT rand(42)
SELECT no_such_function(1)
SELECT upper()
SELECT upper('a', 'b')
SELECT upper(array(1))
