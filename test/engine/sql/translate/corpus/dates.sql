SELECT year(d), quarter(d), month(d), day(d), dayofmonth(d) FROM times
SELECT dayofyear(d), dayofweek(d), weekday(d), weekofyear(d) FROM times
SELECT dayname(d), monthname(d) FROM times
SELECT hour(ts), minute(ts), second(ts), hour(ntz), hour(d) FROM times
SELECT year(ts), day(ntz) FROM times
SELECT extract(YEAR FROM d), extract(YEAROFWEEK FROM d), extract(DOW FROM d), extract(DOW_ISO FROM d), extract(DOY FROM ts), extract(WEEK FROM ts) FROM times
SELECT extract(SECOND FROM ts), extract(HOUR FROM ntz), date_part('min', ts), datepart('QTR', d), extract(SECOND FROM d) FROM times
SELECT extract(EPOCH FROM ts) FROM times
SELECT date_add(d, 1), date_sub(d, 60), dateadd(d, -1), date_add(ts, 1Y) FROM times
SELECT date_add(d, 1L) FROM times
SELECT date_add(d, '2') FROM times
SELECT datediff(d, '2024-01-01'), date_diff(ts, d) FROM times
SELECT add_months(d, 1), add_months(d, -12), add_months(ts, 0) FROM times
SELECT months_between(ts, '2023-11-30'), months_between(d, DATE '2020-01-31', false) FROM times
SELECT last_day(d), next_day(d, 'Mon'), next_day(d, 'th'), next_day(d, 'SUNDAY') FROM times
SELECT next_day(d, 'x') FROM times
SELECT trunc(d, 'year'), trunc(d, 'MM'), trunc(d, 'quarter'), trunc(d, 'week'), trunc(d, 'day') FROM times
SELECT date_trunc('YEAR', ts), date_trunc('mon', ts), date_trunc('week', d), date_trunc('DD', ntz) FROM times
SELECT date_trunc('hour', ts), date_trunc('minute', ts), date_trunc('second', ts), date_trunc('millisecond', ts), date_trunc('x', ts) FROM times
SELECT date_trunc(if(year(d) > 2023, 'month', 'hour'), ts) AS x FROM times
SELECT unix_date(d), date_from_unix_date(unix_date(d) + 1) FROM times
SELECT unix_seconds(ts), unix_millis(ts), unix_micros(ts) FROM times
SELECT unix_timestamp(ts), unix_timestamp(d), to_unix_timestamp(ntz) FROM times
SELECT from_unixtime(unix_seconds(ts)), from_unixtime(unix_seconds(ts), 'yyyyMMdd') FROM times
SELECT timestamp_micros(unix_micros(ts)), timestamp_millis(unix_millis(ts)) FROM times
SELECT to_date(ts), to_timestamp(d), to_timestamp_ntz(ts), to_timestamp_ltz(ntz), to_date(ts, 'yyyy') FROM times
SELECT timestampadd(HOUR, 25, ts), timestampadd(MONTH, 1, ts), timestampadd(YEAR, -1, ntz), timestampadd(DAY, 1, d) FROM times
SELECT dateadd(WEEK, 2, ts), timestampadd(MILLISECOND, 1, ts), timestampadd(QUARTER, 1, ts) FROM times
SELECT timestampdiff(DAY, ts, TIMESTAMP '2024-03-31 12:00:00'), timestampdiff(MONTH, ts, TIMESTAMP '2024-03-31 12:00:00'), timestampdiff(YEAR, TIMESTAMP '2025-02-28 13:05:09', ts) FROM times
SELECT datediff(SECOND, d, ts), timestampdiff(WEEK, d, DATE '2024-01-01'), timestampdiff(MONTH, d, DATE '2024-02-29') FROM times
SELECT d + 1, d - 1, 1 + d FROM times
SELECT d + 1L FROM times
SELECT d - DATE '2024-01-01' FROM times
SELECT ts - TIMESTAMP '2024-01-01 00:00:00', ts - d, ntz - ntz FROM times
SELECT d + INTERVAL 1 DAY, d - INTERVAL 1 MONTH, d + INTERVAL 1 YEAR FROM times
SELECT d + INTERVAL 1 HOUR, d - INTERVAL '1 12' DAY TO HOUR FROM times
SELECT ts + INTERVAL 90 MINUTES, ts - INTERVAL 1 MONTH, INTERVAL 2 DAYS + ntz FROM times
SELECT ts + INTERVAL '1 day 2 hours', ts - INTERVAL '0.5' SECOND FROM times
SELECT ts + INTERVAL 1 MONTH 1 DAY FROM times
SELECT ts + make_interval(0, 1, 0, 1, 1, 0, 0.5) AS a, d - make_interval(1, 0, 1) AS b FROM times
SELECT d + make_interval(0, 0, 0, 0, 1) FROM times
SELECT ts + 1 FROM times
SELECT d + d FROM times
SELECT d - NULL FROM times
SELECT d + NULL FROM times
SELECT ts - NULL FROM times
SELECT d - '2024-01-01' FROM times
SELECT ts - '2024-01-01' FROM times
SELECT d > '2024-01-01', ts >= '2024-02-29', d = ts, d < ntz, ts = ntz FROM times
SELECT d BETWEEN '2021-01-01' AND '2024-01-31', d IN ('2024-02-29', DATE '2021-01-03') FROM times
SELECT d = 20240229 FROM times
SELECT d > 'soon' FROM times
SELECT extract(DAY FROM ts - TIMESTAMP '2024-01-01 00:00:00') AS d, extract(HOUR FROM ts - d) AS h, extract(SECOND FROM ts - d) AS s FROM times
SELECT CAST(ts - d AS STRING) AS a, CAST(ts - d AS BIGINT) AS b FROM times
SELECT min(d), max(ts), max(ntz), sum(ts - d), avg(ts - d) FROM times
SELECT from_utc_timestamp(ts, 'Asia/Kolkata'), to_utc_timestamp(ts, 'America/New_York') FROM times
SELECT from_utc_timestamp(ts, '+02:00'), from_utc_timestamp(ts, 'GMT-3'), to_utc_timestamp(ts, 'UTC'), from_utc_timestamp(ts, '-8') FROM times
SELECT from_utc_timestamp(ts, 'PST'), from_utc_timestamp(ts, 'IST'), from_utc_timestamp(ts, 'EST'), from_utc_timestamp(ts, 'CET') FROM times
SELECT from_utc_timestamp(ts, if(year(d) > 2023, 'Europe/Oslo', '+01:30')) AS x FROM times
SELECT from_utc_timestamp(ts, 'Mars/Olympus') FROM times
SELECT from_utc_timestamp(ts, NULL) FROM times
SELECT convert_timezone('America/New_York', 'Asia/Tokyo', ntz), convert_timezone('Europe/Oslo', ntz) FROM times
SELECT date_format(ts, 'yyyy-MM-dd HH:mm:ss.SSS') FROM times
SELECT date_format(ts, 'y yy yyyyy M MM MMM MMMM d dd D DDD') FROM times
SELECT date_format(ts, 'E EEEE a h hh K k H m s S SSSSSSSSS') FROM times
SELECT date_format(ts, 'Q QQ QQQ QQQQ q G GGGG L LLL') FROM times
SELECT date_format(ts, "yyyy-MM-dd'T'HH:mm:ssXXX 'o''clock' ''") FROM times
SELECT date_format(ts, 'X x xx xxx Z ZZZZZ VV z') FROM times
SELECT date_format(d, 'dd/MM/yyyy[ HH]'), date_format(ntz, 'HHmm'), date_format(ts, '') FROM times
SELECT date_format(ts, 'YYYY-MM-dd') FROM times
SELECT date_format(ts, 'yyyy-MM-ddTHH') FROM times
SELECT date_format(ts, 'u') FROM times
SELECT date_format(ts, 'MMMMM') FROM times
SELECT date_format(ts, 'zzzz') FROM times
SELECT date_format(ts, NULL) FROM times
SELECT date_format(ts, if(year(d) > 2023, 'y', 'M')) FROM times
SELECT s, try_to_timestamp(s) FROM stamps
SELECT s, try_to_timestamp(s, 'yyyy-MM-dd') FROM stamps
SELECT s, try_to_timestamp(s, 'y-M-d') FROM stamps
SELECT s, try_to_timestamp(s, 'yyyyMMdd'), try_to_timestamp(s, 'dd-MM-yyyy'), try_to_timestamp(s, 'yyyy/MM/dd') FROM stamps
SELECT s, try_to_timestamp(s, "yyyy-MM-dd'T'HH:mm:ss[.SSS][XXX]") FROM stamps
SELECT s, try_to_timestamp(s, 'yyyy-MM-dd HH:mm:ss'), try_to_timestamp(s, 'yyyy-MM-dd HH:mm:ss.SSSSSSSSS') FROM stamps
SELECT s, try_to_timestamp(s, 'yyyy-MM-dd HH:mm:ssZ'), try_to_timestamp(s, 'yyyy-MM-dd HH:mm:ss VV'), try_to_timestamp(s, 'yyyy-MM-dd HH:mm:ss z') FROM stamps
SELECT s, try_to_timestamp(s, 'yyyy[-MM[-dd[ HH:mm]]]') FROM stamps
SELECT to_date(s) FROM stamps
SELECT to_date(s, 'yyyy-MM-dd') FROM stamps
SELECT unix_timestamp(s) FROM stamps
SELECT to_date('5 mar 24', 'd MMM yy'), to_date('March 5, 2024', 'MMMM d, yyyy'), to_date('2024-066', 'yyyy-DDD'), to_date('12/31/99', 'MM/dd/yy')
SELECT to_date(20240305, 'yyyyMMdd')
SELECT to_timestamp('12:05 AM', 'hh:mm a'), to_timestamp('12:05 pm', 'hh:mm a'), to_timestamp('07', 'hh'), to_timestamp('24', 'kk')
SELECT try_to_timestamp('13:05 PM', 'hh:mm a'), try_to_timestamp('13:05 PM', 'HH:mm a'), try_to_timestamp('01:05 PM', 'HH:mm a'), try_to_timestamp('2023-366', 'yyyy-DDD')
SELECT to_timestamp('20240305060708123', 'yyyyMMddHHmmssSSS')
SELECT to_timestamp('20240305060708', 'yyyyMMddHHmmss')
SELECT to_date('Tue 2024-03-05', 'EEE yyyy-MM-dd')
SELECT to_timestamp_ntz('2024-03-05 06', 'yyyy-MM-dd HH'), to_timestamp(1.5), to_date(NULL), to_date('2024', NULL)
SELECT unix_timestamp('2024-03-05 06:07:08'), unix_timestamp('05.03.2024', 'dd.MM.yyyy'), to_unix_timestamp('1969', 'yyyy')
SELECT from_unixtime(0), from_unixtime(-1), from_unixtime('86400'), from_unixtime(1.9), from_unixtime(1709618828000)
SELECT timestamp_seconds(1), timestamp_seconds(-1.5), timestamp_seconds(1.25D), timestamp_seconds(double('NaN'))
SELECT timestamp_seconds(0.1234567)
SELECT timestamp_millis(1.5)
SELECT year('2024-03-05 06:07:08'), hour('2024-03-05 06:07:08'), month(NULL)
SELECT year(2024)
SELECT '2024-03-05 06:00:00' + INTERVAL 1 HOUR
SELECT make_date(2024, 2, 29), make_date(NULL, 1, 1)
SELECT make_date(2023, 2, 29)
SELECT make_date(2023, 13, 1)
SELECT make_timestamp(2024, 2, 29, 1, 2, 3.5), make_timestamp(2024, 2, 29, 1, 2, 60), make_timestamp(2024, 7, 1, 0, 0, 0, 'Europe/Oslo')
SELECT make_timestamp_ntz(2024, 1, 1, 0, 0, 1), make_timestamp_ltz(2024, 1, 1, 0, 0, NULL)
SELECT make_timestamp(2024, 1, 1, 24, 0, 0)
SELECT try_make_timestamp(2024, 2, 30, 0, 0, 0), try_make_timestamp_ntz(2024, 1, 1, 0, 61, 0), try_make_timestamp_ltz(2024, 1, 1, 0, 0, 0)
SELECT DATE '1582-10-10' + 1, dayofweek(DATE '1000-01-01'), date_format(DATE '0005-01-01', 'yyyy y'), CAST(TIMESTAMP '1500-03-01 00:00:00' AS LONG)
SELECT current_date = to_date(now()) AS a, curdate() = current_date() AS b, current_timestamp = now() AS c, typeof(localtimestamp()) AS d, unix_timestamp() > 0 AS e
SELECT INTERVAL 1 DAY, INTERVAL 2 YEARS, INTERVAL '1-2' YEAR TO MONTH, INTERVAL '-1 02:03:04.5' DAY TO SECOND, INTERVAL 1 WEEK, INTERVAL 1 HOUR 30 MINUTES
SELECT INTERVAL 1 DAY + INTERVAL 1 HOUR, INTERVAL 1 YEAR - INTERVAL 1 MONTH, -INTERVAL 1 DAY, abs(INTERVAL -1 MONTH)
SELECT INTERVAL 1 DAY + INTERVAL 1 MONTH
SELECT INTERVAL 1 DAY * 1.5, 3 * INTERVAL 1 MONTH, INTERVAL 1 HOUR / 7, INTERVAL 1 YEAR / 8, INTERVAL 1 MONTH * 2.5D
SELECT INTERVAL 1 DAY / INTERVAL 5 HOURS, INTERVAL 1 DAY DIV INTERVAL 5 HOURS
SELECT INTERVAL 1 DAY / INTERVAL 5 HOURS
SELECT INTERVAL 1 DAY DIV INTERVAL 5 HOURS
SELECT INTERVAL 1 DAY / 0
SELECT try_divide(INTERVAL 1 DAY, 0), try_add(DATE '2020-01-01', 1)
SELECT INTERVAL 1 DAY = INTERVAL 24 HOURS, INTERVAL 1 YEAR > INTERVAL 11 MONTHS
SELECT INTERVAL 30 DAYS = INTERVAL 1 MONTH
SELECT make_dt_interval(1, 2, 3, 4.5), make_dt_interval(1), make_ym_interval(1, 14)
SELECT extract(YEAR FROM INTERVAL '3-4' YEAR TO MONTH), extract(MONTH FROM INTERVAL '-3-4' YEAR TO MONTH), extract(MINUTE FROM INTERVAL 100 MINUTES)
SELECT extract(DAY FROM INTERVAL 50 HOURS)
SELECT CAST(make_interval(1, 2) AS STRING)
SET TIME ZONE 'America/New_York'
SELECT CAST(ts AS STRING), CAST(ts AS DATE), CAST(ts AS TIMESTAMP_NTZ) FROM times
SELECT CAST(ntz AS TIMESTAMP), CAST(d AS TIMESTAMP) FROM times
SELECT year(ts), day(ts), hour(ts), hour(ntz), extract(HOUR FROM ts) FROM times
SELECT date_format(ts, 'yyyy-MM-dd HH:mm XXX Z x VV') FROM times
SELECT date_format(ts, 'z') FROM times
SELECT ts + INTERVAL 1 DAY, ts + INTERVAL 24 HOURS, ts + INTERVAL 1 HOUR, ts - INTERVAL 1 DAY FROM times
SELECT ts + INTERVAL 8 MONTHS, ts - INTERVAL 4 MONTHS FROM times
SELECT ts - TIMESTAMP '2024-01-01 00:00:00', ts - d FROM times
SELECT date_trunc('day', ts), date_trunc('hour', ts), date_trunc('month', ts), date_trunc('minute', ts) FROM times
SELECT timestampadd(HOUR, 24, ts), timestampadd(DAY, 1, ts), timestampadd(MINUTE, 90, ts) FROM times
SELECT timestampdiff(HOUR, TIMESTAMP '2024-03-09 12:00:00', ts), months_between(ts, d) FROM times
SELECT unix_timestamp(d), unix_timestamp(ntz), from_unixtime(unix_seconds(ts)) FROM times
SELECT d = ts, d < ts, ts > '2024-03-10 01:00:00', ts = ntz FROM times
SELECT from_utc_timestamp(ts, 'Asia/Tokyo'), convert_timezone('UTC', ntz) FROM times
SELECT to_json(struct(ts, d, ntz)) FROM times
SELECT s, try_cast(s AS TIMESTAMP) FROM stamps
SELECT s, try_to_timestamp(s, 'yyyy-MM-dd HH:mm:ss') FROM stamps
SELECT TIMESTAMP '2024-11-03 01:30:00' AS a, TIMESTAMP '2024-03-10 02:30:00' AS b, make_timestamp(2024, 11, 3, 1, 30, 0), current_timezone()
SELECT sequence(TIMESTAMP '2024-03-09 12:00:00', TIMESTAMP '2024-03-11 12:00:00'), sequence(DATE '2024-11-02', DATE '2024-11-05')
SELECT to_date('2024-03-05T01:00:00Z', "yyyy-MM-dd'T'HH:mm:ssX"), to_date('2024-03-05T01:00:00Z')
SELECT CAST(TIMESTAMP '1800-01-01 00:00:00' AS LONG), CAST(TIMESTAMP '2100-07-01 00:00:00' AS LONG)
SET TIME ZONE '+05:30'
SELECT CAST(ts AS STRING), CAST(ntz AS TIMESTAMP), minute(ts) FROM times
SELECT date_trunc('hour', ts), date_trunc('day', ts), date_format(ts, 'HH:mm X xx') FROM times
SELECT DATE 'today' = current_date() AS a, DATE 'yesterday' = current_date() - 1 AS b, TIMESTAMP 'epoch' AS c, CAST('tomorrow' AS DATE) > current_date() AS d
SELECT to_date('today')
SELECT extract(DAY FROM make_interval(0, 1, 0, 2))
SELECT timestampadd(DAY, 1, '2024-01-01'), date_add('2024-01-01 10:00:00', 1), last_day('2024-02-01'), datediff('2024-01-02 00:00:01', '2024-01-01 23:59:59')
SELECT date_format('2024-03-05', 'F'), date_format('2024-03-05', 'O')
SELECT TIMESTAMP '9999-12-31 23:59:59.999999' AS a, DATE '9999-12-31' + 1 AS b, TIMESTAMP '0001-01-01 00:00:00' AS c
SELECT from_utc_timestamp(TIMESTAMP '2024-07-01 00:00:00', 'asia/tokyo')
SELECT from_utc_timestamp(TIMESTAMP '2024-07-01 00:00:00', 'US/Eastern'), from_utc_timestamp(TIMESTAMP '2024-07-01 00:00:00', 'BST'), from_utc_timestamp(TIMESTAMP '2024-07-01 00:00:00', 'Etc/GMT+5'), from_utc_timestamp(TIMESTAMP '2024-07-01 00:00:00', 'UTC+5:30')
SELECT try_to_timestamp('2024-07-01 00:00:00 PDT', 'yyyy-MM-dd HH:mm:ss z'), try_to_timestamp('2024-07-01 00:00:00 EST', 'yyyy-MM-dd HH:mm:ss z'), try_to_timestamp('2024-07-01 00:00:00 GMT', 'yyyy-MM-dd HH:mm:ss z')
SELECT try_add(DATE '2024-01-01', INTERVAL 1 MONTH), try_multiply(INTERVAL 2 YEARS, 2000000000), try_subtract(TIMESTAMP '2024-01-01 00:00:00', INTERVAL 1 DAY)
SELECT INTERVAL '1' DAY = '1'
SELECT sign(INTERVAL -1 DAY)
SELECT median(ts - d) FROM times
SELECT current_timestamp() = now()
