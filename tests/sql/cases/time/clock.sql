-- set: spark.sql.timeType.enabled=true
CREATE TEMPORARY VIEW times AS SELECT * FROM VALUES (time'00:00'), (time'12:34:56.789012'), (time'22:59:59'), (NULL) AS v(t);

-- case: fields
SELECT hour(t), minute(t), second(t), extract(second FROM t), time_to_seconds(t), time_to_millis(t), time_to_micros(t), date_format(t, 'h:mm a SS') FROM times;
-- schema: hour(t) int, minute(t) int, second(t) int, extract(second FROM t) decimal(8,6), time_to_seconds(t) decimal(14,6), time_to_millis(t) bigint, time_to_micros(t) bigint, date_format(t, h:mm a SS) string
-- row: 0, 0, 0, 0.000000, 0.000000, 0, 0, '12:00 AM 00'
-- row: 12, 34, 56, 56.789012, 45296.789012, 45296789, 45296789012, '12:34 PM 78'
-- row: 22, 59, 59, 59.000000, 82799.000000, 82799000, 82799000000, '10:59 PM 00'
-- row: None, None, None, None, None, None, None, None

-- case: arithmetic
SELECT t + INTERVAL 1 HOUR, t - time'12:00', time_diff('minute', time'12:00', t), time_trunc('MILLISECOND', t), time_trunc('hour', t) FROM times;
-- schema: t + INTERVAL '01' HOUR time(6), t - TIME '12:00:00' interval hour to second, time_diff(minute, TIME '12:00:00', t) bigint, time_trunc(MILLISECOND, t) time(6), time_trunc(hour, t) time(6)
-- row: 01:00:00, -1 day, 12:00:00, -720, 00:00:00, 00:00:00
-- row: 13:34:56.789012, 0:34:56.789012, 34, 12:34:56.789000, 12:00:00
-- row: 23:59:59, 10:59:59, 659, 22:59:59, 22:00:00
-- row: None, None, None, None, None

-- case: a time stays within its day
SELECT t + INTERVAL 2 HOURS FROM times;
-- error: DATETIME_OVERFLOW

-- case: an unknown unit
SELECT time_trunc('day', t) FROM times;
-- error: INVALID_PARAMETER_VALUE

-- case: making times
SELECT make_time(n, 2, 3.5), time_from_seconds(n * 1.5), time_from_millis(n), time_from_micros(n) FROM VALUES (0), (23), (NULL) AS v(n);
-- schema: make_time(n, 2, 3.5) time(6), time_from_seconds((n * 1.5)) time(6), time_from_millis(n) time(6), time_from_micros(n) time(6)
-- row: 00:02:03.500000, 00:00:00, 00:00:00, 00:00:00
-- row: 23:02:03.500000, 00:00:34.500000, 00:00:00.023000, 00:00:00.000023
-- row: None, None, None, None

-- case: no such time
SELECT make_time(1, 0, 60);
-- error: DATETIME_FIELD_OUT_OF_BOUNDS

-- case: a count past the day
SELECT time_from_seconds(86400);
-- error: DATETIME_FIELD_OUT_OF_BOUNDS

-- case: from text
SELECT try_to_time(s), try_to_time(s, 'H.mm') FROM VALUES ('1:2:3.5'), ('7.05'), ('1:01 PM'), ('12:00:00 am'), ('24:00'), ('x') AS v(s);
-- schema: try_to_time(to_time(s)) time(6), try_to_time(to_time(s, H.mm)) time(6)
-- row: 00:00:00, None
-- row: 01:02:03.500000, None
-- row: 13:01:00, None
-- row: None, 07:05:00
-- row: None, None
-- row: None, None

-- case: text that is no time
SELECT to_time('x');
-- error: CANNOT_PARSE_TIME

-- case: timestamps from a date and a time
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT make_timestamp(date'2021-03-14', t), make_timestamp(date'2021-03-14', t, 'CET'), make_timestamp_ntz(date'2021-03-14', t), make_timestamp(date'2021-03-14') FROM times;
-- schema: make_timestamp(DATE '2021-03-14', t) timestamp, make_timestamp(DATE '2021-03-14', t, CET) timestamp, make_timestamp_ntz(DATE '2021-03-14', t) timestamp_ntz, make_timestamp(DATE '2021-03-14') timestamp not null
-- row: 2021-03-14 08:00:00, 2021-03-13 23:00:00, 2021-03-14 00:00:00, 2021-03-14 08:00:00
-- row: 2021-03-14 19:34:56.789012, 2021-03-14 11:34:56.789012, 2021-03-14 12:34:56.789012, 2021-03-14 08:00:00
-- row: 2021-03-15 05:59:59, 2021-03-14 21:59:59, 2021-03-14 22:59:59, 2021-03-14 08:00:00
-- row: None, None, None, 2021-03-14 08:00:00

-- case: casts
SELECT string(CAST(t AS TIME(2))) AS c0,
  string(CAST(t AS INT)) AS c1,
  string(CAST(t AS DECIMAL(12, 3))) AS c2,
  string(CAST(string(t) AS TIME(0))) AS c3 FROM times;
-- schema: c0 string, c1 string, c2 string, c3 string
-- row: '00:00:00', '0', '0.000', '00:00:00'
-- row: '12:34:56.78', '45296', '45296.789', '12:34:56'
-- row: '22:59:59', '82799', '82799.000', '22:59:59'
-- row: None, None, None, None

-- case: a time has no year
SELECT date_format(t, 'yyyy') FROM times;
-- error: INVALID_PARAMETER_VALUE
