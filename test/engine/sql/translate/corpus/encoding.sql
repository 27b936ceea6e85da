SELECT md5(s), sha1(s), sha(s) FROM texts
SELECT sha2(s, 256), sha2(s, 0), sha2(s, 1) FROM texts
SELECT sha2(s, 224) FROM texts
SELECT sha2(s, 384) FROM texts
SELECT sha2(s, 512) FROM texts
SELECT crc32(s) FROM texts
SELECT hash(s), hash(s, 1) FROM texts
SELECT xxhash64(s), xxhash64(repeat(s, 9), 1) FROM texts
SELECT hex(s), unhex(hex(s)) FROM texts
SELECT base64(s), CAST(unbase64(base64(s)) AS STRING) FROM texts
SELECT base64(repeat(s, 12)) FROM texts
SELECT unhex(s) FROM texts
SELECT encode(s, 'UTF-8'), decode(encode(s, 'utf-8'), 'UTF-8') FROM texts
SELECT encode(s, 'US-ASCII') FROM texts
SELECT encode(s, 'UTF-16') FROM texts
SELECT url_encode(s), url_decode(url_encode(s)) FROM texts
SELECT url_decode(s) FROM texts
SELECT try_url_decode(s) FROM texts
SELECT to_binary(s, 'utf-8'), try_to_binary(s), try_to_binary(s, 'base64') FROM texts
SELECT to_binary(s) FROM texts
SELECT is_valid_utf8(s) FROM texts
SELECT hash(y), hash(s), hash(i), hash(l), hash(y, l) FROM limits
SELECT xxhash64(y), xxhash64(i), xxhash64(l), xxhash64(i, l) FROM limits
SELECT hex(y), hex(l), bin(i) FROM limits
SELECT conv(i, 10, 16), conv(i, 10, -16), conv(l, 10, 36) FROM limits
SELECT md5(i) FROM limits
SELECT hash(d), hash(f), xxhash64(d), xxhash64(f) FROM reals
SELECT hash(p), xxhash64(q) FROM money
SELECT hash(w), xxhash64(n) FROM money
SELECT hash(d), hash(ts), hash(ntz), xxhash64(d, ts) FROM times
SELECT hash(a), hash(r), hash(w), xxhash64(a, r) FROM lists
SELECT hash(m) FROM lists
SELECT hash(*) FROM staff
SELECT hash(true), hash(NULL), hash(X'ff80'), xxhash64(false), hash(-0.0D)
SELECT md5(concat_ws('|', id, name, pay, hired)) FROM staff
SELECT conv('ff', 16, 10), conv('101', 2, 10), conv('zz', 36, 2), conv('12x4', 10, 10), conv('x', 10, 2), conv('', 10, 2), conv('1', 1, 10), conv(' 7 ', 10, 2)
SELECT conv('fffffffffffffffff', 16, 10)
SELECT unhex('F'), unhex('0aB'), hex(X'00ff'), hex(1.9), bin('5')
SELECT unbase64('YQ'), unbase64('YW\r\nI='), unbase64('Y*W*I')
SELECT unbase64('Y')
SELECT encode('é', 'ISO-8859-1'), decode(X'E9', 'ISO-8859-1'), encode('a', 'US-ASCII')
SELECT decode(X'FF', 'UTF-8')
SELECT CAST(X'FF' AS STRING)
SELECT url_encode('a b*~-_.+/'), url_decode('a+b%2B%C3%A9')
SELECT aes_encrypt('a', '0123456789abcdef', 'ECB')
