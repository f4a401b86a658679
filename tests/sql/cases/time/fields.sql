CREATE TEMPORARY VIEW moments AS SELECT timestamp(s) AS ts, timestamp_ntz AS ntz, date(s) AS d, n
FROM (SELECT s, CAST(s AS TIMESTAMP_NTZ) AS timestamp_ntz, n FROM VALUES
  ('2020-02-29 23:59:59.999999', 12), ('2021-03-13 02:30:00', 1), ('2021-11-07 01:30:00-08:00', 0),
  ('2021-11-08 01:30:00', -1), ('1969-12-31 23:59:59.5', -14), ('1582-10-10 12:00:00', 400),
  ('1883-11-18 12:03:00', 3), ('2500-07-31 00:00:01', -25), ('2021-01-03 00:00:00', 53), (NULL, 1) AS v(s, n));

-- case: fields of a date
SELECT year(d), quarter(d), month(d), day(d), dayofmonth(d), dayofweek(d), weekday(d), dayofyear(d),
  weekofyear(d), dayname(d), monthname(d), last_day(d) FROM moments;
-- schema: year(d) int, quarter(d) int, month(d) int, day(d) int, dayofmonth(d) int, dayofweek(d) int, weekday(d) int, dayofyear(d) int, weekofyear(d) int, dayname(d) string, monthname(d) string, last_day(d) date
-- row: 1582, 4, 10, 10, 10, 1, 6, 283, 40, 'Sun', 'Oct', 1582-10-31
-- row: 1883, 4, 11, 18, 18, 1, 6, 322, 46, 'Sun', 'Nov', 1883-11-30
-- row: 1969, 4, 12, 31, 31, 4, 2, 365, 1, 'Wed', 'Dec', 1969-12-31
-- row: 2020, 1, 2, 29, 29, 7, 5, 60, 9, 'Sat', 'Feb', 2020-02-29
-- row: 2021, 1, 1, 3, 3, 1, 6, 3, 53, 'Sun', 'Jan', 2021-01-31
-- row: 2021, 1, 3, 13, 13, 7, 5, 72, 10, 'Sat', 'Mar', 2021-03-31
-- row: 2021, 4, 11, 7, 7, 1, 6, 311, 44, 'Sun', 'Nov', 2021-11-30
-- row: 2021, 4, 11, 8, 8, 2, 0, 312, 45, 'Mon', 'Nov', 2021-11-30
-- row: 2500, 3, 7, 31, 31, 7, 5, 212, 30, 'Sat', 'Jul', 2500-07-31
-- row: None, None, None, None, None, None, None, None, None, None, None, None

-- case: fields of timestamps follow the session's zone
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT day(ts), hour(ts), minute(ts), second(ts), hour(ntz), hour(d), unix_micros(ts) FROM moments;
-- schema: day(ts) int, hour(ts) int, minute(ts) int, second(ts) int, hour(ntz) int, hour(d) int, unix_micros(ts) bigint
-- row: 10, 12, 0, 0, 12, 0, -12219653222000000
-- row: 13, 2, 30, 0, 2, 0, 1615631400000000
-- row: 18, 12, 3, 0, 12, 0, -2717640242000000
-- row: 29, 23, 59, 59, 23, 0, 1583049599999999
-- row: 3, 0, 0, 0, 0, 0, 1609660800000000
-- row: 31, 0, 0, 1, 0, 0, 16743481201000000
-- row: 31, 23, 59, 59, 23, 0, 28799500000
-- row: 7, 1, 30, 0, 1, 0, 1636277400000000
-- row: 8, 1, 30, 0, 1, 0, 1636363800000000
-- row: None, None, None, None, None, None, None

-- case: extract from timestamps
-- set: spark.sql.session.timeZone=+05:30
SELECT extract(yearofweek FROM ts), extract(dow FROM ts), date_part('DOW_ISO', ntz), datepart('secs', ts),
  extract(h FROM d), extract(qtr FROM ntz), date_part(NULL, d) FROM moments;
-- schema: extract(yearofweek FROM ts) int, extract(dow FROM ts) int, date_part(DOW_ISO, ntz) int, datepart(secs FROM ts) decimal(8,6), extract(h FROM d) int, extract(qtr FROM ntz) int, date_part(NULL, d) double
-- row: 1582, 1, 7, 0.000000, 0, 4, None
-- row: 1883, 1, 7, 0.000000, 0, 4, None
-- row: 1970, 4, 3, 59.500000, 0, 4, None
-- row: 2020, 1, 7, 0.000000, 0, 1, None
-- row: 2020, 7, 6, 59.999999, 0, 1, None
-- row: 2021, 1, 7, 0.000000, 0, 4, None
-- row: 2021, 2, 1, 0.000000, 0, 4, None
-- row: 2021, 7, 6, 0.000000, 0, 1, None
-- row: 2500, 7, 6, 1.000000, 0, 3, None
-- row: None, None, None, None, None, None, None

-- case: years outside 1 to 9999
SELECT year(d), dayofweek(d), weekofyear(d), dayname(d), string(last_day(d)), string(trunc(d, 'week')), string(add_months(d, 1)), extract(yearofweek FROM d)
FROM VALUES (date'0000-02-10'), (date'-0044-01-01'), (date'+12345-12-31') AS v(d);
-- schema: year(d) int not null, dayofweek(d) int not null, weekofyear(d) int not null, dayname(d) string not null, last_day(d) string not null, trunc(d, week) string, add_months(d, 1) string not null, extract(yearofweek FROM d) int not null
-- row: -44, 1, 52, 'Sun', '-0044-01-31', '-0045-12-26', '-0044-02-01', -45
-- row: 0, 5, 6, 'Thu', '0000-02-29', '0000-02-07', '0000-03-10', 0
-- row: 12345, 2, 1, 'Mon', '+12345-12-31', '+12345-12-31', '+12346-01-31', 12346

-- case: extract from intervals
SELECT extract(day FROM i), extract(hour FROM i), extract(minute FROM i), extract(second FROM i), extract(year FROM m), extract(month FROM m)
FROM VALUES (INTERVAL '3 04:05:06.7' DAY TO SECOND, INTERVAL '2-11' YEAR TO MONTH), (INTERVAL '-3 23:59:00.1' DAY TO SECOND, INTERVAL '-0-1' YEAR TO MONTH) AS v(i, m);
-- schema: extract(day FROM i) int not null, extract(hour FROM i) tinyint not null, extract(minute FROM i) tinyint not null, extract(second FROM i) decimal(8,6) not null, extract(year FROM m) int not null, extract(month FROM m) tinyint not null
-- row: -3, -23, -59, -0.100000, 0, -1
-- row: 3, 4, 5, 6.700000, 2, 11

-- case: extract from a calendar interval
SELECT extract(y FROM i), extract(mon FROM i), extract(d FROM i), extract(h FROM i), extract(m FROM i), extract(s FROM i)
FROM (SELECT make_interval(n, 14, 1, 2, 49 * n, 61, 1.5) AS i FROM VALUES (1), (-2) AS v(n));
-- schema: extract(y FROM i) int not null, extract(mon FROM i) tinyint not null, extract(d FROM i) int not null, extract(h FROM i) tinyint not null, extract(m FROM i) tinyint not null, extract(s FROM i) decimal(8,6) not null
-- row: 0, -10, 5, 0, -58, -58.500000
-- row: 2, 2, 11, 2, 1, 1.500000

-- case: an interval has only the fields of its type
SELECT extract(day FROM INTERVAL 49 HOURS);
-- error: INVALID_EXTRACT_FIELD

-- case: there is no epoch field
SELECT extract(epoch FROM d) FROM moments;
-- error: INVALID_EXTRACT_FIELD

-- case: the field must be constant
SELECT date_part(string(n), d) FROM moments;
-- error: NON_FOLDABLE_ARGUMENT

-- case: counts since 1970
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT unix_date(d), unix_seconds(ts), unix_millis(ts), unix_micros(ntz), unix_timestamp(ts), unix_timestamp(d),
  to_unix_timestamp(ntz), date_from_unix_date(n), from_unixtime(n * 100000000L) FROM moments;
-- schema: unix_date(d) int, unix_seconds(ts) bigint, unix_millis(ts) bigint, unix_micros(ntz) bigint, unix_timestamp(ts, yyyy-MM-dd HH:mm:ss) bigint, unix_timestamp(d, yyyy-MM-dd HH:mm:ss) bigint, to_unix_timestamp(ntz, yyyy-MM-dd HH:mm:ss) bigint, date_from_unix_date(n) date not null, from_unixtime((n * 100000000), yyyy-MM-dd HH:mm:ss) string
-- row: -1, 28799, 28799500, -500000, 28799, -57600, 0, 1969-12-18, '1925-08-20 23:06:40'
-- row: -141432, -12219653222, -12219653222000, -12219681600000000, -12219653222, -12219696422, -12219681600, 1971-02-05, '3237-07-19 16:06:40'
-- row: -31455, -2717640242, -2717640242000, -2717668620000000, -2717640242, -2717683622, -2717668620, 1970-01-04, '1979-07-04 22:20:00'
-- row: 18321, 1583049599, 1583049599999, 1583020799999999, 1583049599, 1582963200, 1583020799, 1970-01-13, '2008-01-10 13:20:00'
-- row: 18630, 1609660800, 1609660800000, 1609632000000000, 1609660800, 1609660800, 1609632000, 1970-02-23, '2137-12-13 06:13:20'
-- row: 18699, 1615631400, 1615631400000, 1615602600000000, 1615631400, 1615622400, 1615602600, 1970-01-02, '1973-03-03 01:46:40'
-- row: 18938, 1636277400, 1636277400000, 1636248600000000, 1636277400, 1636268400, 1636248600, 1970-01-01, '1969-12-31 16:00:00'
-- row: 18939, 1636363800, 1636363800000, 1636335000000000, 1636363800, 1636358400, 1636335000, 1969-12-31, '1966-10-31 06:13:20'
-- row: 193790, 16743481201, 16743481201000, 16743456001000000, 16743481201, 16743481200, 16743456001, 1969-12-07, '1890-10-11 11:33:20'
-- row: None, None, None, None, None, None, None, 1970-01-02, '1973-03-03 01:46:40'

-- case: timestamps from counts
SELECT timestamp_seconds(n), timestamp_seconds(n / 8), timestamp_seconds(n * 0.001), timestamp_millis(n), timestamp_micros(n), timestamp_seconds(double('nan')) FROM moments;
-- schema: timestamp_seconds(n) timestamp not null, timestamp_seconds((n / 8)) timestamp, timestamp_seconds((n * 0.001)) timestamp not null, timestamp_millis(n) timestamp not null, timestamp_micros(n) timestamp not null, timestamp_seconds(nan) timestamp
-- row: 1969-12-31 23:59:35, 1969-12-31 23:59:56.875000, 1969-12-31 23:59:59.975000, 1969-12-31 23:59:59.975000, 1969-12-31 23:59:59.999975, None
-- row: 1969-12-31 23:59:46, 1969-12-31 23:59:58.250000, 1969-12-31 23:59:59.986000, 1969-12-31 23:59:59.986000, 1969-12-31 23:59:59.999986, None
-- row: 1969-12-31 23:59:59, 1969-12-31 23:59:59.875000, 1969-12-31 23:59:59.999000, 1969-12-31 23:59:59.999000, 1969-12-31 23:59:59.999999, None
-- row: 1970-01-01 00:00:00, 1970-01-01 00:00:00, 1970-01-01 00:00:00, 1970-01-01 00:00:00, 1970-01-01 00:00:00, None
-- row: 1970-01-01 00:00:01, 1970-01-01 00:00:00.125000, 1970-01-01 00:00:00.001000, 1970-01-01 00:00:00.001000, 1970-01-01 00:00:00.000001, None
-- row: 1970-01-01 00:00:01, 1970-01-01 00:00:00.125000, 1970-01-01 00:00:00.001000, 1970-01-01 00:00:00.001000, 1970-01-01 00:00:00.000001, None
-- row: 1970-01-01 00:00:03, 1970-01-01 00:00:00.375000, 1970-01-01 00:00:00.003000, 1970-01-01 00:00:00.003000, 1970-01-01 00:00:00.000003, None
-- row: 1970-01-01 00:00:12, 1970-01-01 00:00:01.500000, 1970-01-01 00:00:00.012000, 1970-01-01 00:00:00.012000, 1970-01-01 00:00:00.000012, None
-- row: 1970-01-01 00:00:53, 1970-01-01 00:00:06.625000, 1970-01-01 00:00:00.053000, 1970-01-01 00:00:00.053000, 1970-01-01 00:00:00.000053, None
-- row: 1970-01-01 00:06:40, 1970-01-01 00:00:50, 1970-01-01 00:00:00.400000, 1970-01-01 00:00:00.400000, 1970-01-01 00:00:00.000400, None

-- case: a count that is too large
SELECT timestamp_millis(9223372036854775807);
-- error: DATETIME_OVERFLOW

-- case: a count that is finer than a microsecond
SELECT timestamp_seconds(0.0000001);
-- error: any

-- case: unix_seconds does not take text
SELECT unix_seconds('2020-01-01');
-- error: DATATYPE_MISMATCH

-- case: truncation
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT string(date_trunc('YY', ts)) AS c0,
  string(date_trunc('quarter', ts)) AS c1,
  string(date_trunc('mon', ts)) AS c2,
  string(date_trunc('week', ts)) AS c3,
  string(date_trunc('dd', ts)) AS c4,
  string(date_trunc('hour', ts)) AS c5,
  string(date_trunc('minute', ts)) AS c6,
  string(date_trunc('second', ts)) AS c7,
  string(date_trunc('millisecond', ts)) AS c8,
  string(date_trunc('decade', ts)) AS c9 FROM moments;
-- schema: c0 string, c1 string, c2 string, c3 string, c4 string, c5 string, c6 string, c7 string, c8 string, c9 string
-- row: '1582-01-01 00:00:00', '1582-10-01 00:00:00', '1582-10-01 00:00:00', '1582-10-04 00:00:00', '1582-10-10 00:00:00', '1582-10-10 12:00:00', '1582-10-10 12:00:00', '1582-10-10 12:00:00', '1582-10-10 12:00:00', None
-- row: '1883-01-01 00:00:00', '1883-10-01 00:00:00', '1883-11-01 00:00:00', '1883-11-12 00:00:00', '1883-11-18 00:00:00', '1883-11-18 12:00:00', '1883-11-18 12:03:00', '1883-11-18 12:03:00', '1883-11-18 12:03:00', None
-- row: '1969-01-01 00:00:00', '1969-10-01 00:00:00', '1969-12-01 00:00:00', '1969-12-29 00:00:00', '1969-12-31 00:00:00', '1969-12-31 23:00:00', '1969-12-31 23:59:00', '1969-12-31 23:59:59', '1969-12-31 23:59:59.5', None
-- row: '2020-01-01 00:00:00', '2020-01-01 00:00:00', '2020-02-01 00:00:00', '2020-02-24 00:00:00', '2020-02-29 00:00:00', '2020-02-29 23:00:00', '2020-02-29 23:59:00', '2020-02-29 23:59:59', '2020-02-29 23:59:59.999', None
-- row: '2021-01-01 00:00:00', '2021-01-01 00:00:00', '2021-01-01 00:00:00', '2020-12-28 00:00:00', '2021-01-03 00:00:00', '2021-01-03 00:00:00', '2021-01-03 00:00:00', '2021-01-03 00:00:00', '2021-01-03 00:00:00', None
-- row: '2021-01-01 00:00:00', '2021-01-01 00:00:00', '2021-03-01 00:00:00', '2021-03-08 00:00:00', '2021-03-13 00:00:00', '2021-03-13 02:00:00', '2021-03-13 02:30:00', '2021-03-13 02:30:00', '2021-03-13 02:30:00', None
-- row: '2021-01-01 00:00:00', '2021-10-01 00:00:00', '2021-11-01 00:00:00', '2021-11-01 00:00:00', '2021-11-07 00:00:00', '2021-11-07 01:00:00', '2021-11-07 01:30:00', '2021-11-07 01:30:00', '2021-11-07 01:30:00', None
-- row: '2021-01-01 00:00:00', '2021-10-01 00:00:00', '2021-11-01 00:00:00', '2021-11-08 00:00:00', '2021-11-08 00:00:00', '2021-11-08 01:00:00', '2021-11-08 01:30:00', '2021-11-08 01:30:00', '2021-11-08 01:30:00', None
-- row: '2500-01-01 00:00:00', '2500-07-01 00:00:00', '2500-07-01 00:00:00', '2500-07-26 00:00:00', '2500-07-31 00:00:00', '2500-07-31 00:00:00', '2500-07-31 00:00:00', '2500-07-31 00:00:01', '2500-07-31 00:00:01', None
-- row: None, None, None, None, None, None, None, None, None, None

-- case: truncation at a fixed offset
-- set: spark.sql.session.timeZone=+05:30
SELECT date_trunc('day', ts), date_trunc('hour', ts), trunc(d, 'Month'), trunc(d, 'week'), trunc(d, 'day') FROM moments;
-- schema: date_trunc(day, ts) timestamp, date_trunc(hour, ts) timestamp, trunc(d, Month) date, trunc(d, week) date, trunc(d, day) date
-- row: 1582-10-09 18:30:00, 1582-10-10 06:30:00, 1582-10-01, 1582-10-04, None
-- row: 1883-11-17 18:30:00, 1883-11-18 06:30:00, 1883-11-01, 1883-11-12, None
-- row: 1969-12-30 18:30:00, 1969-12-31 17:30:00, 1969-12-01, 1969-12-29, None
-- row: 2020-02-28 18:30:00, 2020-02-29 17:30:00, 2020-02-01, 2020-02-24, None
-- row: 2021-01-02 18:30:00, 2021-01-02 18:30:00, 2021-01-01, 2020-12-28, None
-- row: 2021-03-12 18:30:00, 2021-03-12 20:30:00, 2021-03-01, 2021-03-08, None
-- row: 2021-11-06 18:30:00, 2021-11-07 09:30:00, 2021-11-01, 2021-11-01, None
-- row: 2021-11-07 18:30:00, 2021-11-07 19:30:00, 2021-11-01, 2021-11-08, None
-- row: 2500-07-30 18:30:00, 2500-07-30 18:30:00, 2500-07-01, 2500-07-26, None
-- row: None, None, None, None, None

-- case: a day that starts at one o'clock
-- set: spark.sql.session.timeZone=America/Sao_Paulo
SELECT string(date_trunc('day', timestamp'2018-11-04 12:00:00')) AS c0,
  string(timestamp(date'2018-11-04')) AS c1;
-- schema: c0 string, c1 string not null
-- row: '2018-11-04 01:00:00', '2018-11-04 01:00:00'

-- case: units from a column
SELECT trunc(date'2020-05-15', s), date_trunc(s, timestamp'2020-05-15 10:11:12.3456') FROM VALUES ('year'), ('MM'), ('hour'), ('millisecond'), ('x') AS v(s);
-- schema: trunc(DATE '2020-05-15', s) date, date_trunc(s, TIMESTAMP '2020-05-15 10:11:12.3456') timestamp
-- row: 2020-01-01, 2020-01-01 00:00:00
-- row: 2020-05-01, 2020-05-01 00:00:00
-- row: None, 2020-05-15 10:00:00
-- row: None, 2020-05-15 10:11:12.345000
-- row: None, None

-- case: buckets
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT string(time_bucket(INTERVAL 15 MINUTES, ts)) AS c0,
  string(time_bucket(INTERVAL 1 DAY, ts)) AS c1,
  string(time_bucket(INTERVAL 36 HOURS, ts)) AS c2,
  string(time_bucket(INTERVAL 5 MONTHS, ts)) AS c3,
  string(time_bucket(INTERVAL 1 MONTH, ntz, timestamp_ntz'2000-01-31 09:00:00')) AS c4,
  string(time_bucket(INTERVAL 7 DAYS, ntz, timestamp_ntz'2024-01-01')) AS c5 FROM moments;
-- schema: c0 string, c1 string, c2 string, c3 string, c4 string, c5 string
-- row: '1582-10-10 11:52:02', '1582-10-10 00:00:00', '1582-10-10 00:00:00', '1582-07-01 00:00:00', '1582-09-30 09:00:00', '1582-10-04 00:00:00'
-- row: '1883-11-18 11:52:02', '1883-11-18 00:00:00', '1883-11-18 00:00:00', '1883-10-01 00:00:00', '1883-10-31 09:00:00', '1883-11-12 00:00:00'
-- row: '1969-12-31 23:45:00', '1969-12-31 00:00:00', '1969-12-30 12:00:00', '1969-08-01 00:00:00', '1969-12-31 09:00:00', '1969-12-29 00:00:00'
-- row: '2020-02-29 23:45:00', '2020-02-29 00:00:00', '2020-02-29 00:00:00', '2020-01-01 00:00:00', '2020-02-29 09:00:00', '2020-02-24 00:00:00'
-- row: '2021-01-03 00:00:00', '2021-01-03 00:00:00', '2021-01-03 00:00:00', '2020-11-01 00:00:00', '2020-12-31 09:00:00', '2020-12-28 00:00:00'
-- row: '2021-03-13 02:30:00', '2021-03-13 00:00:00', '2021-03-13 00:00:00', '2020-11-01 00:00:00', '2021-02-28 09:00:00', '2021-03-08 00:00:00'
-- row: '2021-11-07 01:30:00', '2021-11-07 00:00:00', '2021-11-06 12:00:00', '2021-09-01 00:00:00', '2021-10-31 09:00:00', '2021-11-01 00:00:00'
-- row: '2021-11-08 01:30:00', '2021-11-08 00:00:00', '2021-11-08 00:00:00', '2021-09-01 00:00:00', '2021-10-31 09:00:00', '2021-11-08 00:00:00'
-- row: '2500-07-31 00:00:00', '2500-07-31 00:00:00', '2500-07-30 12:00:00', '2500-06-01 00:00:00', '2500-06-30 09:00:00', '2500-07-26 00:00:00'
-- row: None, None, None, None, None, None

-- case: a bucket has a size
SELECT time_bucket(INTERVAL 0 DAYS, ts) FROM moments;
-- error: DATATYPE_MISMATCH

-- case: between zones
SELECT from_utc_timestamp(ts, 'Europe/Paris'), to_utc_timestamp(ts, 'PST'), to_utc_timestamp(ts, 'GMT+1'),
  convert_timezone('America/New_York', 'Asia/Kolkata', ntz), convert_timezone('-03:30', ntz) FROM moments;
-- schema: from_utc_timestamp(ts, Europe/Paris) timestamp, to_utc_timestamp(ts, PST) timestamp, to_utc_timestamp(ts, GMT+1) timestamp, convert_timezone(America/New_York, Asia/Kolkata, ntz) timestamp_ntz, convert_timezone(current_timezone(), -03:30, ntz) timestamp_ntz
-- row: 1582-10-10 12:09:21, 1582-10-10 19:52:58, 1582-10-10 11:00:00, 1582-10-10 22:49:30, 1582-10-10 08:30:00
-- row: 1883-11-18 12:12:21, 1883-11-18 19:55:58, 1883-11-18 11:03:00, 1883-11-18 22:20:12, 1883-11-18 08:33:00
-- row: 1970-01-01 00:59:59.500000, 1970-01-01 07:59:59.500000, 1969-12-31 22:59:59.500000, 1970-01-01 10:29:59.500000, 1969-12-31 20:29:59.500000
-- row: 2020-03-01 00:59:59.999999, 2020-03-01 07:59:59.999999, 2020-02-29 22:59:59.999999, 2020-03-01 10:29:59.999999, 2020-02-29 20:29:59.999999
-- row: 2021-01-03 01:00:00, 2021-01-03 08:00:00, 2021-01-02 23:00:00, 2021-01-03 10:30:00, 2021-01-02 20:30:00
-- row: 2021-03-13 03:30:00, 2021-03-13 10:30:00, 2021-03-13 01:30:00, 2021-03-13 13:00:00, 2021-03-12 23:00:00
-- row: 2021-11-07 10:30:00, 2021-11-07 17:30:00, 2021-11-07 08:30:00, 2021-11-07 11:00:00, 2021-11-06 22:00:00
-- row: 2021-11-08 02:30:00, 2021-11-08 09:30:00, 2021-11-08 00:30:00, 2021-11-08 12:00:00, 2021-11-07 22:00:00
-- row: 2500-07-31 02:00:01, 2500-07-31 07:00:01, 2500-07-30 23:00:01, 2500-07-31 09:30:01, 2500-07-30 20:30:01
-- row: None, None, None, None, None

-- case: zones from a column
SELECT from_utc_timestamp(timestamp'2021-11-07 01:30:00', s), to_utc_timestamp(timestamp'2021-11-07 01:30:00', s), convert_timezone(s, 'UTC', timestamp_ntz'2021-03-14 02:30:00') FROM VALUES ('America/Chicago'), ('+2'), ('EST'), ('Australia/Lord_Howe') AS v(s);
-- schema: from_utc_timestamp(TIMESTAMP '2021-11-07 01:30:00', s) timestamp not null, to_utc_timestamp(TIMESTAMP '2021-11-07 01:30:00', s) timestamp not null, convert_timezone(s, UTC, TIMESTAMP_NTZ '2021-03-14 02:30:00') timestamp_ntz not null
-- row: 2021-11-06 20:30:00, 2021-11-07 06:30:00, 2021-03-14 07:30:00
-- row: 2021-11-06 20:30:00, 2021-11-07 06:30:00, 2021-03-14 08:30:00
-- row: 2021-11-07 03:30:00, 2021-11-06 23:30:00, 2021-03-14 00:30:00
-- row: 2021-11-07 12:30:00, 2021-11-06 14:30:00, 2021-03-13 15:30:00

-- case: an unknown zone
SELECT from_utc_timestamp(ts, 'Mars/Olympus') FROM moments;
-- error: INVALID_TIMEZONE

-- case: an unknown zone in a column
SELECT to_utc_timestamp(timestamp'2020-01-01', s) FROM VALUES ('cet') AS v(s);
-- error: INVALID_TIMEZONE

-- case: one moment for the whole query
-- set: spark.sql.session.timeZone=PST
SELECT current_timestamp() = now(), current_date = date(current_timestamp), unix_timestamp() = unix_seconds(now()),
  localtimestamp() = CAST(now() AS TIMESTAMP_NTZ), now() = (SELECT max(now()) FROM range(3)) AS inner, current_timezone();
-- schema: (current_timestamp() = now()) boolean not null, (current_date() = current_timestamp()) boolean not null, (unix_timestamp(current_timestamp(), yyyy-MM-dd HH:mm:ss) = unix_seconds(now())) boolean not null, (localtimestamp() = CAST(now() AS TIMESTAMP_NTZ)) boolean not null, inner boolean, current_timezone() string not null
-- row: True, True, True, True, True, 'PST'

-- case: the present in VALUES
SELECT d = current_date() FROM VALUES (current_date()) AS v(d);
-- schema: (d = current_date()) boolean not null
-- row: True
