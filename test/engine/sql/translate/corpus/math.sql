SELECT abs(d), negative(d), positive(f) FROM reals
SELECT sign(d), signum(f) FROM reals
SELECT round(d), round(d, 2), round(d, -2) FROM reals
SELECT round(f, 2), bround(f) FROM reals
SELECT bround(d), bround(d, 2), bround(d, 4) FROM reals
SELECT floor(d), ceil(d), ceiling(f) FROM reals
SELECT rint(d) FROM reals
SELECT sqrt(d) FROM reals
SELECT width_bucket(d, 0, 3, 6), width_bucket(d, 3, -3, 4), width_bucket(d, 1, 1, 2) FROM reals
SELECT cbrt(d) FROM reals -- about
SELECT exp(d), expm1(d) FROM reals -- about
SELECT ln(d), log(d) FROM reals -- about
SELECT log10(d), log2(d), log1p(d) FROM reals -- about
SELECT log(2, d), log(d, 8) FROM reals -- about
SELECT pow(d, 2), power(2, d), pow(d, 0.5), pow(1, d) FROM reals -- about
SELECT sin(d), cos(d), tan(d) FROM reals -- about
SELECT cot(d), sec(d), csc(d) FROM reals -- about
SELECT asin(d), acos(d), atan(d) FROM reals -- about
SELECT atan2(d, 1), atan2(0, d) FROM reals -- about
SELECT sinh(d), cosh(d), tanh(d) FROM reals -- about
SELECT asinh(d), acosh(d), atanh(d) FROM reals -- about
SELECT degrees(d), radians(d) FROM reals -- about
SELECT hypot(d, 3) FROM reals -- about
SELECT round(a), round(a, -1), bround(a, -1), round(a, 2) FROM ints
SELECT floor(a), ceil(a), floor(a, -1), ceil(a, -1) FROM ints
SELECT abs(a), sign(a) FROM ints
SELECT factorial(a) FROM ints
SELECT shiftleft(a, b), shiftright(a, 1), shiftrightunsigned(a, 1) FROM ints
SELECT bit_count(a), bit_get(a, 0), getbit(a, 31) FROM ints
SELECT bit_get(a, 32) FROM ints
SELECT round(1.5, a) FROM ints
SELECT div(a, b) FROM ints
SELECT pow(a, b) FROM ints -- about
SELECT try_add(a, b), try_subtract(a, 0.5), try_divide(a, 0) FROM ints
SELECT round(i, -1) FROM limits
SELECT round(y, -3) FROM limits
SELECT bit_count(y), bit_count(l), bit_count(true) FROM limits
SELECT pi(), e()
SELECT abs('-1.5'), round('2.5'), floor('2.5'), sqrt('4')
SELECT abs(NULL), round(NULL), floor(NULL), sqrt(NULL)
SELECT round(2.5, NULL)
SELECT round(0.285D, 2), round(1.005D, 2), round(-0.4D), round(1e-20, 25), round(123456789.987654321D, 5)
SELECT floor(2.567D, 2), ceil(-2.567D, 1)
SELECT factorial(20), factorial(21)
SELECT log10(1000), log2(8), ln(1), log(10, 1000)
SELECT abs(true)
SELECT try_add(i, 1) IS NULL AS a, div(l, 2) FROM limits
SELECT round(-0.001D, 2), CAST(round(-0.4D) AS STRING), bround(-0.4F), round(99.5), round(CAST(0.5 AS DECIMAL(38,38)))
