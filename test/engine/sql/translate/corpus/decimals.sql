SELECT p + q, p - q FROM money
SELECT p * q FROM money
SELECT p / q FROM money
SELECT q / p FROM money
SELECT p % q, pmod(p, q) FROM money
SELECT p DIV q FROM money
SELECT w + w, w - p FROM money
SELECT w * w FROM money
SELECT w * q FROM money
SELECT w / w, w / q FROM money
SELECT p / w FROM money
SELECT w % q FROM money
SELECT n + 1, n - q FROM money
SELECT n + w FROM money
SELECT n * q FROM money
SELECT n * n FROM money
SELECT n / 7, n / q FROM money
SELECT n / w FROM money
SELECT w / n FROM money
SELECT n % 1000, n DIV 100000000000 FROM money
SELECT p + 1, p * 100, p / 3, 1 / p FROM money
SELECT p + 1L, p * 2Y, p * CAST(2 AS INT) FROM money
SELECT p + 1e0, p * 2F, p / 2D FROM money
SELECT p + '1' FROM money
SELECT -p, abs(q), sign(q) FROM money
SELECT p > q, p = 12.5, w < 1000.5, n > w FROM money
SELECT p + NULL FROM money
SELECT coalesce(p, q), coalesce(w, n) FROM money
SELECT p * p * p * p FROM money
SELECT (p / q) / (q / p) FROM money
SELECT p * q / 100 + w FROM money
SELECT try_multiply(n, n), try_add(p, q), try_divide(p, p - p) FROM money
SELECT p / (p - p) FROM money
SELECT round(p), round(p, 1), round(q, 2) FROM money
SELECT round(p, -1), round(p, 5), round(n, -3) FROM money
SELECT round(w, 6), round(w, 0) FROM money
SELECT bround(p), bround(p, 1), bround(q, 2) FROM money
SELECT floor(p), ceil(p), floor(w), ceiling(n) FROM money
SELECT floor(q, 1), ceil(q, 2), floor(p, -1), ceil(p, -2) FROM money
SELECT sum(p), sum(q), sum(w), sum(n) FROM money
SELECT avg(p), avg(q), avg(w), avg(n) FROM money
SELECT min(p), max(w), sum(p * q), sum(DISTINCT q) FROM money
SELECT sum(p) / sum(q), round(avg(p), 2), sum(p) * 100.0 / count(*) FROM money
SELECT 1.0 / 3, 2 / 3.0, 10.00 / 4
SELECT 0.1 + 0.2, 1.10 * 1.10
SELECT 99999999999999999999999999999999999999 + 1
SELECT 99999999999999999999999999999999999999 / 99999999999999999999999999999999999998
SELECT 12345678901234567890123456789012345678 / 70000000000000000000000000000000000000
SELECT 0.12345678901234567890123456789012345678 * 0.98765432109876543210987654321098765432
SELECT 9999999999999999.99 + 0.01, 999999999.99 * 999999999.99
SELECT 99999999999999999.9 * 10
SELECT round(9.99, 1), round(0.5), round(-0.5), bround(0.5), bround(1.5), round(5.5, -3)
SELECT 1.5 % 0.4, -1.5 % 0.4, 5.5 DIV 2
SELECT sum(x) FROM VALUES (60000000000000000000000000000000000000), (60000000000000000000000000000000000000) t(x)
SELECT try_sum(x), try_avg(x) FROM VALUES (60000000000000000000000000000000000000), (60000000000000000000000000000000000000) t(x)
