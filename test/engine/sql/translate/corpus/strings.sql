SELECT upper(s), lower(s) FROM texts
SELECT ucase(s), lcase(s), initcap(s) FROM texts
SELECT length(s), char_length(s), character_length(s), len(s) FROM texts
SELECT octet_length(s), bit_length(s) FROM texts
SELECT reverse(s) FROM texts
SELECT ascii(s) FROM texts
SELECT trim(s), ltrim(s), rtrim(s), btrim(s) FROM texts
SELECT trim(BOTH 'Hd ' FROM s), trim(LEADING 'a,' FROM s), trim(TRAILING 'x😀' FROM s) FROM texts
SELECT btrim(s, 'ac'), trim('H', s), trim(BOTH '' FROM s) FROM texts
SELECT substring(s, 2), substring(s, 2, 3), substr(s, 0, 2) FROM texts
SELECT substr(s, -3), substr(s, -3, 2), substr(s, -8, 4), substr(s, 20) FROM texts
SELECT substring(s FROM 2 FOR 2), substr(s, 2, 0), substr(s, 2, -1), substr(s, NULL), substr(s, 1, NULL) FROM texts
SELECT left(s, 3), right(s, 3), left(s, 0), left(s, -1), right(s, -1), right(s, 99) FROM texts
SELECT lpad(s, 8), rpad(s, 8, 'xy'), lpad(s, 8, ''), lpad(s, 0, 'x'), rpad(s, -1, 'x') FROM texts
SELECT lpad(s, NULL, 'x'), rpad(s, 3, NULL) FROM texts
SELECT repeat(s, 2), repeat(s, 0), repeat(s, -1) FROM texts
SELECT replace(s, 'l', 'LL'), replace(s, ','), replace(s, '', 'x') FROM texts
SELECT translate(s, 'lo日', '0'), translate(s, 'aa', 'xy') FROM texts
SELECT overlay(s PLACING '__' FROM 2), overlay(s PLACING '_' FROM 2 FOR 3), overlay(s, 'x', 1, 0) FROM texts
SELECT instr(s, 'o'), instr(s, ''), instr(s, 'x') FROM texts
SELECT locate('o', s), locate('o', s, 6), locate('o', s, 0), locate('', s, 3), locate('o', s, NULL) FROM texts
SELECT position('b' IN s), position(',', s, 3) FROM texts
SELECT contains(s, 'b'), startswith(s, ''), endswith(s, 'd') FROM texts
SELECT split_part(s, ',', 2), split_part(s, ',', -1), split_part(s, ',', 9), split_part(s, '', 1) FROM texts
SELECT split_part(s, ',', 0) FROM texts
SELECT substring_index(s, ',', 2), substring_index(s, ',', -2), substring_index(s, ',', 0), substring_index(s, 'l', 9) FROM texts
SELECT find_in_set('b', s), find_in_set('', s), find_in_set('a,b', s) FROM texts
SELECT concat(s, '!'), concat(s, NULL), concat(s), s || 1 || true FROM texts
SELECT concat_ws('-', s, NULL, 'x'), concat_ws(s, 'a', 'b'), concat_ws('-') FROM texts
SELECT levenshtein(s, 'Hello'), levenshtein(s, '日本'), levenshtein(s, 'abc', 4) FROM texts
SELECT soundex(s) FROM texts
SELECT mask(s), mask(s, 'Q', NULL, 'd', '*') FROM texts
SELECT luhn_check(s) FROM texts
SELECT elt(2, 'a', s) FROM texts
SELECT elt(3, 'a', s) FROM texts
SELECT s LIKE 'H%', s LIKE '_,%', s NOT LIKE '%d', s LIKE '' FROM texts
SELECT s LIKE '%\%\_%', s LIKE '%\\\\', s LIKE '%!%%' ESCAPE '!' FROM texts
SELECT s LIKE '____x', s LIKE s || '%' AS x FROM texts
SELECT s ILIKE 'hello%', s ILIKE '%école' FROM texts
SELECT s LIKE ANY ('H%', 'a%'), s LIKE ALL ('%a%', '%b%'), s NOT LIKE ALL ('H%', NULL) FROM texts
SELECT s NOT LIKE ANY ('a%', '%c') FROM texts
SELECT like(s, '%o%'), ilike(s, '%O%') FROM texts
SELECT s LIKE 'a\\b' FROM texts
SELECT s LIKE NULL FROM texts
SELECT concat(1, 2.50, 1e0, DATE '2020-01-01'), concat(), concat(X'61', X'62'), concat(X'61', 'b')
SELECT concat(array(1), 'a')
SELECT concat_ws(',', array('a', NULL, 'b'), 'c', array(), 1), concat_ws(',', array(1, 2))
SELECT length(123), upper(true), substr(12345, 2, 2), length(X'0001'), lpad(7, 3, 0)
SELECT substr('hello', '2', 2.9), left('hello', 2L)
SELECT substr(X'010203', 2), substr(X'010203', -1, 1)
SELECT char(65), chr(321), chr(-1), chr(233), chr(0)
SELECT space(2), space(-1)
SELECT soundex('Robert'), soundex('Tymczak'), soundex('Ashcraft'), soundex('Pfister'), soundex('hh')
SELECT luhn_check('79927398713'), luhn_check('79927398710')
SELECT lower('ΟΔΟΣ ΣΑΣ'), lower('İ'), upper('ﬁn'), upper('ǆ')
SELECT initcap('o\'neil mc-donald\tx éa')
SELECT trim('\t a\n'), trim('\u00a0a ')
SELECT reverse('e\u0301a'), length('e\u0301'), substr('e\u0301a', 2, 1), left('e\u0301a', 1)
SELECT 'a\nb' LIKE 'a_b', 12 LIKE '1%'
SELECT lpad(X'01', 3, X'00')
SELECT contains(X'0102', X'02'), startswith(12, 1)
SELECT substring_index('aaa', 'aa', -1), substring_index('aaaa', 'aa', 2)
SELECT 'a' COLLATE UTF8_LCASE = 'A'
SELECT format_string('%s|%5s|%-5s|', s, 'a', 'b') FROM texts
SELECT printf('%.2s %S', s, 'a') FROM texts
SELECT format_string('%d|%5d|%-5d|%05d|%+d|%,d', a, a, a, a, a, a * 1000) FROM ints
SELECT format_string('%x %X %o %b', a, a, a, a) FROM ints
SELECT format_string('%2$s %1$s %%', a, b) FROM ints
SELECT format_string('%f', a) FROM ints
SELECT format_string('%s %s', a) FROM ints
SELECT format_number(a * 1000, 2), format_number(a, 0), format_number(a, -1) FROM ints
SELECT format_string('%.2f|%8.1f|%f|%,.0f|%08.2f', d, d, d, d, d) FROM reals
SELECT format_string('%s', d) FROM reals
SELECT format_string('%e', d) FROM reals
SELECT format_string('%d', d) FROM reals
SELECT format_number(d, 2), format_number(d, 0), format_number(d, 5) FROM reals WHERE abs(d) < 1e15
SELECT format_number(p, 1), format_number(n, 2), format_number(w, 10) FROM money
SELECT format_string('%s %.1f', p, p) FROM money
SELECT format_number(p, '#,##0.0') FROM money
SELECT to_char(p, '99999999.99') FROM money
SELECT format_number(double('NaN'), 1), format_number(double('-Infinity'), 1), format_number(-0.001D, 1)
SELECT to_number('$1,234.50', '$9,999.99')
SELECT to_char(DATE '2020-01-02', 'yyyy/MM'), to_varchar(TIMESTAMP '2020-01-02 03:04:05', 'HH'), to_char(X'6162', 'hex'), to_char(X'6162', 'base64'), to_char(X'6162', 'utf-8')
SELECT sentences('Hi there.')
SELECT parse_url(u, 'HOST'), parse_url(u, 'PATH'), parse_url(u, 'QUERY'), parse_url(u, 'QUERY', 'b'), parse_url(u, 'REF'), parse_url(u, 'PROTOCOL'), parse_url(u, 'FILE'), parse_url(u, 'AUTHORITY'), parse_url(u, 'USERINFO'), parse_url(u, 'host') FROM VALUES ('https://me:pw@example.org:8080/a/b%20c?a=1&b=x%2By#top'), ('http://example.org'), ('/just/path?b='), ('mailto:a@example.org'), ('http://a_b.example/x'), ('file:///tmp/x'), (NULL) t(u)
SELECT parse_url('http://a b/', 'HOST')
SELECT try_parse_url('http://a b/', 'HOST'), try_parse_url('http://a/', 'HOST')
SELECT lpad(X'01', 3), rpad(X'0102', 5, X'0A0B'), lpad(X'0102', 1), overlay(X'010203' PLACING X'FF' FROM 2), left(X'0102', 1)
SELECT contains(X'0102', X'10'), startswith(X'FF01', X'FF'), endswith(X'FF01', X'01')
SELECT 'a%' LIKE 'a\\%', 'a' LIKE 'a\\%', 'a\\' LIKE 'a\\\\', 'A_' ILIKE 'a\\_', 'ab' LIKE 'a#_' ESCAPE '#'
SELECT format_string('%s %s', p, true) FROM money
SELECT right(X'0102', 1), trim(X'206120'), reverse(X'6162'), repeat(X'61', 2), replace(X'61', X'61', X'62')
SELECT to_char(x, '9999.99'), to_char(x, '0000.00'), to_char(x, '9,999'), to_char(x, '$9,999.99'), to_char(x, 'S9999.99'), to_char(x, '9999.99MI'), to_char(x, '9999.99PR'), to_char(x, '0,000.9'), to_char(x, 'MI99'), to_char(x, '9999D99S') FROM VALUES (0), (0.5), (12.34), (-12), (454), (1234.5), (-1234.56), (99999), (NULL) t(x)
SELECT try_to_number(x, '9999'), try_to_number(x, '0000'), try_to_number(x, '9,999.99'), try_to_number(x, '$9,999.99'), try_to_number(x, 'S9999.9'), try_to_number(x, '9999MI'), try_to_number(x, '9999PR') FROM VALUES ('12'), ('0012'), ('12345'), ('1,234.5'), ('1234.5'), ('12,34'), ('$12.34'), ('-12'), ('+1.5'), ('12-'), ('<12>'), (' 12 '), ('.5'), ('1.234'), (''), ('x'), ('12.'), (NULL) t(x)
SELECT to_number('x', '9')
SELECT s LIKE s || '%' FROM texts WHERE s NOT RLIKE '\\p{So}'
SELECT mask(s), mask(s, 'Q', NULL, 'd', '*') FROM texts WHERE s NOT RLIKE '\\p{So}'
SELECT s LIKE '____x' FROM texts
