SELECT s RLIKE '^[A-Z]', s RLIKE '\\d+$', s NOT RLIKE 'o', s REGEXP '' FROM texts
SELECT rlike(s, '\\s'), regexp(s, 'a.b'), regexp_like(s, '(?i)hello|école') FROM texts
SELECT s RLIKE '\\p{Alpha}{5}', s RLIKE '\\p{L}{6}', s RLIKE '\\p{IsHan}', s RLIKE '[^\\x00-\\x7F]' FROM texts
SELECT s RLIKE '\\Q50%_\\\\E', s RLIKE '[\\w&]\\W', s RLIKE '[]a]', s RLIKE '[a-]' FROM texts
SELECT s RLIKE '\\bWorld\\b', s RLIKE '\\Aab', s RLIKE 'c\\z' FROM texts
SELECT s RLIKE NULL FROM texts
SELECT s RLIKE '(' FROM texts
SELECT s RLIKE '*a' FROM texts
SELECT s RLIKE '[b-a]' FROM texts
SELECT s RLIKE 'a{' FROM texts
SELECT s RLIKE 'a(?=b)' FROM texts
SELECT s RLIKE '(l)\\1' FROM texts
SELECT s RLIKE 'a*+' FROM texts
SELECT s RLIKE '[a-z&&[^b]]' FROM texts
SELECT s RLIKE '(?x) a b' FROM texts
SELECT 'a' RLIKE substr(s, 1, 1) FROM texts
SELECT regexp_extract(s, '(\\d+)'), regexp_extract(s, '([a-z]+)(\\d+)', 2), regexp_extract(s, '\\w+', 0) FROM texts
SELECT regexp_extract(s, '(x)?(l+)', 1), regexp_extract(s, '(?<n>l+?)') FROM texts
SELECT regexp_extract(s, '\\d+') FROM texts
SELECT regexp_extract(s, 'zzz') FROM texts
SELECT regexp_extract_all(s, '(\\d)'), regexp_extract_all(s, '[a-z]+', 0) FROM texts
SELECT regexp_extract_all(s, '(a)|(b)', 2) FROM texts
SELECT regexp_extract_all(s, '\\d*', 0) FROM texts
SELECT regexp_count(s, 'l'), regexp_count(s, '\\d*'), regexp_count(s, '') FROM texts
SELECT regexp_substr(s, '\\d+'), regexp_instr(s, '\\d+'), regexp_instr(s, 'x') FROM texts
SELECT regexp_replace(s, '[aeiou]', '*'), regexp_replace(s, '\\s+', '') FROM texts
SELECT regexp_replace(s, '(\\w)(\\w)', '$2$1'), regexp_replace(s, 'l', '\\$'), regexp_replace(s, 'l', '\\\\') FROM texts
SELECT regexp_replace(s, '(?<c>l)', '${c}0'), regexp_replace(s, '(l)', '$10'), regexp_replace(s, 'l', '[$0]') FROM texts
SELECT regexp_replace(s, '^ +| +$', ''), regexp_replace(s, '^', '>'), regexp_replace(s, '$', '<') FROM texts
SELECT regexp_replace(s, '\\s*', ''), regexp_replace(s, '^a*', '-') FROM texts
SELECT regexp_replace(s, '', '-') FROM texts
SELECT regexp_replace(s, 'l*', '-') FROM texts
SELECT regexp_replace(s, 'l', 'L', 4), regexp_replace(s, 'l', NULL) FROM texts
SELECT regexp_replace(s, 'l', '$1') FROM texts
SELECT regexp_replace('a-b', '-', left(s, 2)) FROM texts
SELECT regexp_replace(s, '.', 'x') FROM texts
SELECT split(s, ','), split(s, '[ ,]+') FROM texts
SELECT split(s, ',', 2), split(s, ',', 3), split(s, ',', 1), split(s, ',', 0) FROM texts
SELECT split(s, '') FROM texts
SELECT split(s, '', 2) FROM texts
SELECT split(s, '\\d'), split(s, '^a'), split(s, '.') FROM texts
SELECT split(s, '\\s*') FROM texts
SELECT split(s, NULL) FROM texts
SELECT split(s, '\\s*,\\s*')[0] FROM texts
SELECT 'a\n' RLIKE 'a$', 'a\r\n' RLIKE '^(a|b)$', 'a\nb' RLIKE 'a$', 'a\nb' RLIKE '(?m)a$'
SELECT 'a\rb' RLIKE 'a.b', 'a\nb' RLIKE '(?s)a.b', '\u000b' RLIKE '\\s', '\u00a0' RLIKE '\\h', '\r\n' RLIKE '^\\R\\z'
SELECT 'É' RLIKE '(?i)é', 'K' RLIKE '(?i)[j-l]', 'aB' RLIKE '(?i:A)b', 'A' RLIKE '(?i)[^a]'
SELECT regexp_replace('a\n', 'a$', 'b')
SELECT 'é' RLIKE '\\w', '٣' RLIKE '\\d', 'A' RLIKE '\\u0041', 'A' RLIKE '\\0101'
SELECT 'éa' RLIKE '\\ba'
SELECT split('a|b', '\\|'), split('a.b.', '\\.'), split(',a', ',')
SELECT regexp_replace(12345, '(\\d{2})', '$1-')
SELECT regexp_extract_all('ab12c', '\\d*', 0), regexp_count('ab12c', '\\d*'), regexp_count('abc', ''), regexp_replace('abc', '', '-')
SELECT regexp_count('é', '')
SELECT regexp_replace('hello', '(?<c>l)', '$' '{c}0')
SELECT regexp_replace('${a}', 'x', 'y')
SELECT s RLIKE p FROM texts, VALUES ('^[A-Z]\\w+'), ('\\d{3}$'), ('a.b|(?:x)'), (NULL) t(p)
SELECT 'a' RLIKE p FROM VALUES ('a(?=b)'), ('a') t(p)
SELECT regexp_extract_all(s, '\\d*', 0), regexp_count(s, 'l'), regexp_count(s, '\\d*'), regexp_replace(s, '', '-') FROM texts WHERE s NOT RLIKE '\\p{So}'
SELECT regexp_replace(s, '(l)', '$10'), regexp_replace(s, 'l', '[$0]') FROM texts
