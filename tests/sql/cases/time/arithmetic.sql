CREATE TEMPORARY VIEW moments AS SELECT timestamp(s) AS ts, timestamp_ntz AS ntz, date(s) AS d, n
FROM (SELECT s, CAST(s AS TIMESTAMP_NTZ) AS timestamp_ntz, n FROM VALUES
  ('2020-02-29 23:59:59.999999', 12), ('2021-03-13 02:30:00', 1), ('2021-11-07 01:30:00-08:00', 0),
  ('2021-11-08 01:30:00', -1), ('1969-12-31 23:59:59.5', -14), ('1582-10-10 12:00:00', 400),
  ('1883-11-18 12:03:00', 3), ('2500-07-31 00:00:01', -25), ('2021-01-03 00:00:00', 53), (NULL, 1) AS v(s, n));

-- case: adding days and months
SELECT date_add(d, n), date_sub(d, n), d + n, n + d, d - n, add_months(d, n), datediff(d, '2020-01-01'), next_day(d, 'su'), d - date'2020-01-01' FROM moments;
-- schema: date_add(d, n) date, date_sub(d, n) date, date_add(d, n) date, date_add(d, n) date, date_sub(d, n) date, add_months(d, n) date, datediff(d, 2020-01-01) int, next_day(d, su) date, (d - DATE '2020-01-01') interval day
-- row: 1583-11-14, 1581-09-05, 1583-11-14, 1583-11-14, 1581-09-05, 1616-02-10, -159694, 1582-10-17, -159694 days, 0:00:00
-- row: 1883-11-21, 1883-11-15, 1883-11-21, 1883-11-21, 1883-11-15, 1884-02-18, -49717, 1883-11-25, -49717 days, 0:00:00
-- row: 1969-12-17, 1970-01-14, 1969-12-17, 1969-12-17, 1970-01-14, 1968-10-31, -18263, 1970-01-04, -18263 days, 0:00:00
-- row: 2020-03-12, 2020-02-17, 2020-03-12, 2020-03-12, 2020-02-17, 2021-02-28, 59, 2020-03-01, 59 days, 0:00:00
-- row: 2021-02-25, 2020-11-11, 2021-02-25, 2021-02-25, 2020-11-11, 2025-06-03, 368, 2021-01-10, 368 days, 0:00:00
-- row: 2021-03-14, 2021-03-12, 2021-03-14, 2021-03-14, 2021-03-12, 2021-04-13, 437, 2021-03-14, 437 days, 0:00:00
-- row: 2021-11-07, 2021-11-07, 2021-11-07, 2021-11-07, 2021-11-07, 2021-11-07, 676, 2021-11-14, 676 days, 0:00:00
-- row: 2021-11-07, 2021-11-09, 2021-11-07, 2021-11-07, 2021-11-09, 2021-10-08, 677, 2021-11-14, 677 days, 0:00:00
-- row: 2500-07-06, 2500-08-25, 2500-07-06, 2500-07-06, 2500-08-25, 2498-06-30, 175528, 2500-08-01, 175528 days, 0:00:00
-- row: None, None, None, None, None, None, None, None, None

-- case: days of the week from a column
-- set: spark.sql.ansi.enabled=false
SELECT next_day(date'2020-01-01', s) FROM VALUES ('WED'), ('thursday'), ('Tu'), ('x') AS v(s);
-- schema: next_day(DATE '2020-01-01', s) date
-- row: 2020-01-02
-- row: 2020-01-07
-- row: 2020-01-08
-- row: None

-- case: an unknown day of the week
SELECT next_day(d, 'x') FROM moments;
-- error: ILLEGAL_DAY_OF_WEEK

-- case: days as text
-- set: spark.sql.ansi.enabled=false
SELECT date_add(d, '3') FROM moments;
-- schema: date_add(d, 3) date
-- row: 1582-10-13
-- row: 1883-11-21
-- row: 1970-01-03
-- row: 2020-03-03
-- row: 2021-01-06
-- row: 2021-03-16
-- row: 2021-11-10
-- row: 2021-11-11
-- row: 2500-08-03
-- row: None

-- case: days as text that is no number
-- set: spark.sql.ansi.enabled=false
SELECT date_add(d, 'x') FROM moments;
-- error: SECOND_FUNCTION_ARGUMENT_NOT_INTEGER

-- case: days are not a BIGINT
SELECT date_add(d, 1L) FROM moments;
-- error: DATATYPE_MISMATCH

-- case: dates and intervals
SELECT d + INTERVAL 2 DAYS, d - INTERVAL 2 DAYS, INTERVAL 1 YEAR + d, d - INTERVAL 36 HOURS, d + make_interval(0, n, 0, 1), d + NULL FROM moments;
-- schema: date_add(d, extractansiintervaldays(INTERVAL '2' DAY)) date, date_add(d, (- extractansiintervaldays(INTERVAL '2' DAY))) date, d + INTERVAL '1' YEAR date, d - INTERVAL '36' HOUR timestamp, d + make_interval(0, n, 0, 1, 0, 0, 0.000000) date, d + NULL timestamp
-- row: 1582-10-12, 1582-10-08, 1583-10-10, 1582-10-08 12:00:00, 1616-02-11, None
-- row: 1883-11-20, 1883-11-16, 1884-11-18, 1883-11-16 12:00:00, 1884-02-19, None
-- row: 1970-01-02, 1969-12-29, 1970-12-31, 1969-12-29 12:00:00, 1968-11-01, None
-- row: 2020-03-02, 2020-02-27, 2021-02-28, 2020-02-27 12:00:00, 2021-03-01, None
-- row: 2021-01-05, 2021-01-01, 2022-01-03, 2021-01-01 12:00:00, 2025-06-04, None
-- row: 2021-03-15, 2021-03-11, 2022-03-13, 2021-03-11 12:00:00, 2021-04-14, None
-- row: 2021-11-09, 2021-11-05, 2022-11-07, 2021-11-05 12:00:00, 2021-11-08, None
-- row: 2021-11-10, 2021-11-06, 2022-11-08, 2021-11-06 12:00:00, 2021-10-09, None
-- row: 2500-08-02, 2500-07-29, 2501-07-31, 2500-07-29 12:00:00, 2498-07-01, None
-- row: None, None, None, None, None, None

-- case: a date takes no hours of a calendar interval
SELECT d + make_interval(0, 0, 0, 0, 1) FROM moments;
-- error: INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION

-- case: a date drops the hours of a calendar interval
-- set: spark.sql.ansi.enabled=false
SELECT d - make_interval(0, 0, 0, 0, 25) FROM moments;
-- schema: d - make_interval(0, 0, 0, 0, 25, 0, 0.000000) date
-- row: 1582-10-08
-- row: 1883-11-16
-- row: 1969-12-29
-- row: 2020-02-27
-- row: 2021-01-01
-- row: 2021-03-11
-- row: 2021-11-05
-- row: 2021-11-06
-- row: 2500-07-29
-- row: None

-- case: days follow the wall clock and hours do not
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT unix_micros(ts + make_dt_interval(n)) AS c0,
  unix_micros(ts + INTERVAL 24 HOURS) AS c1,
  unix_micros(ts - INTERVAL 23 HOURS) AS c2,
  unix_micros(ts + make_ym_interval(0, n)) AS c3,
  unix_micros(ts - make_interval(0, 1, 0, n, 2)) AS c4,
  unix_micros(timestampadd(DAY, n, ts)) AS c5,
  unix_micros(timestampadd(HOUR, 24, ts)) AS c6,
  unix_micros(timestampadd(QUARTER, n, ts)) AS c7 FROM moments;
-- schema: c0 bigint, c1 bigint, c2 bigint, c3 bigint, c4 bigint, c5 bigint, c6 bigint, c7 bigint
-- row: -1180800500000, 115199500000, -54000500000, -36777600500000, -1447200500000, -1180800500000, 115199500000, -110566800500000
-- row: -12185093222000000, -12219566822000000, -12219736022000000, -11167646822000000, -12256812422000000, -12185093222000000, -12219566822000000, -9063893222000000
-- row: -2717380620000000, -2717553420000000, -2717723042000000, -2709691020000000, -2720585042000000, -2717380620000000, -2717553842000000, -2693966220000000
-- row: 1584082799999999, 1583135999999999, 1582966799999999, 1614585599999999, 1579327199999999, 1584082799999999, 1583135999999999, 1677657599999999
-- row: 1614240000000000, 1609747200000000, 1609578000000000, 1748934000000000, 1602392400000000, 1614240000000000, 1609747200000000, 2027660400000000
-- row: 1615717800000000, 1615717800000000, 1615548600000000, 1618306200000000, 1613118600000000, 1615717800000000, 1615717800000000, 1623576600000000
-- row: 1636277400000000, 1636363800000000, 1636194600000000, 1636277400000000, 1633588200000000, 1636277400000000, 1636363800000000, 1636277400000000
-- row: 1636277400000000, 1636450200000000, 1636281000000000, 1633681800000000, 1633761000000000, 1636277400000000, 1636450200000000, 1628411400000000
-- row: 16741321201000000, 16743567601000000, 16743398401000000, 16677730801000000, 16742955601000000, 16741321201000000, 16743567601000000, 16546230001000000
-- row: None, None, None, None, None, None, None, None

-- case: timestamps without a zone
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT ntz + INTERVAL 25 HOURS, ntz - INTERVAL 1 YEAR, ntz - d, timestampadd(WEEK, n, ntz), timestampadd(MILLISECOND, n, ntz) FROM moments;
-- schema: ntz + INTERVAL '25' HOUR timestamp_ntz, ntz - INTERVAL '1' YEAR timestamp_ntz, (ntz - d) interval day to second, timestampadd(WEEK, n, ntz) timestamp_ntz, timestampadd(MILLISECOND, n, ntz) timestamp_ntz
-- row: 1582-10-11 13:00:00, 1581-10-10 12:00:00, 12:00:00, 1590-06-10 12:00:00, 1582-10-10 12:00:00.400000
-- row: 1883-11-19 13:03:00, 1882-11-18 12:03:00, 12:03:00, 1883-12-09 12:03:00, 1883-11-18 12:03:00.003000
-- row: 1970-01-02 00:59:59.500000, 1968-12-31 23:59:59.500000, 23:59:59.500000, 1969-09-24 23:59:59.500000, 1969-12-31 23:59:59.486000
-- row: 2020-03-02 00:59:59.999999, 2019-02-28 23:59:59.999999, 23:59:59.999999, 2020-05-23 23:59:59.999999, 2020-03-01 00:00:00.011999
-- row: 2021-01-04 01:00:00, 2020-01-03 00:00:00, 0:00:00, 2022-01-09 00:00:00, 2021-01-03 00:00:00.053000
-- row: 2021-03-14 03:30:00, 2020-03-13 02:30:00, 2:30:00, 2021-03-20 02:30:00, 2021-03-13 02:30:00.001000
-- row: 2021-11-08 02:30:00, 2020-11-07 01:30:00, 1:30:00, 2021-11-07 01:30:00, 2021-11-07 01:30:00
-- row: 2021-11-09 02:30:00, 2020-11-08 01:30:00, 1:30:00, 2021-11-01 01:30:00, 2021-11-08 01:29:59.999000
-- row: 2500-08-01 01:00:01, 2499-07-31 00:00:01, 0:00:01, 2500-02-06 00:00:01, 2500-07-31 00:00:00.975000
-- row: None, None, None, None, None

-- case: differences are on the wall clock
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT ts - timestamp'2021-01-01 02:30:00', d - ts, months_between(ts, '2021-02-28 10:00:00'), months_between(ts, '2021-03-14 12:00:00', false),
  timestampdiff(YEAR, timestamp'2021-01-31 02:00:00', ts) AS years, timestampdiff(QUARTER, timestamp'2021-01-31 02:00:00', ts) AS quarters, timestampdiff(MONTH, timestamp'2021-01-31 02:00:00', ts) AS months, timestampdiff(WEEK, timestamp'2021-01-31 02:00:00', ts) AS weeks, timestampdiff(HOUR, timestamp'2021-01-31 02:00:00', ts) AS hours FROM moments;
-- schema: (ts - TIMESTAMP '2021-01-01 02:30:00') interval day to second, (d - ts) interval day to second, months_between(ts, 2021-02-28 10:00:00, true) double, months_between(ts, 2021-03-14 12:00:00, false) double, years bigint, quarters bigint, months bigint, weeks bigint, hours bigint
-- row: -160060 days, 9:30:00, -1 day, 12:00:00, -5260.57795699, -5261.127688172, -438, -1753, -5259, -22869, -3842150
-- row: -18629 days, 21:29:59.500000, -1 day, 0:00:00.500000, -614.0, -614.4341401583, -51, -204, -612, -2665, -447794
-- row: -307 days, 21:29:59.999999, -1 day, 0:00:00.000001, -12.0, -12.498656287336, 0, -3, -10, -48, -8066
-- row: -50083 days, 9:33:00, -1 day, 11:57:00, -1647.31982527, -1647.8695564516, -137, -548, -1646, -7158, -1202701
-- row: 1 day, 21:30:00, 0:00:00, -1.81989247, -2.369623655914, 0, 0, 0, -4, -674
-- row: 175161 days, 21:30:01, -1 day, 23:59:59, 5753.0, 5752.5336025239, 479, 1917, 5753, 25018, 4203166
-- row: 309 days, 23:00:00, -1 day, 22:30:00, 8.3125, 7.7627688172043, 0, 3, 9, 39, 6719
-- row: 310 days, 23:00:00, -1 day, 22:30:00, 8.34341398, 7.7936827956989, 0, 3, 9, 40, 6743
-- row: 71 days, 0:00:00, -1 day, 21:30:00, 0.50604839, -0.043682795698925, 0, 0, 1, 5, 984
-- row: None, None, None, None, None, None, None, None, None

-- case: text and intervals
-- set: spark.sql.ansi.enabled=false
SELECT s + INTERVAL 1 HOUR, s - make_interval(0, 1), s - date'2020-01-01' FROM VALUES ('2020-03-31'), ('2020-01-01 23:30:00'), ('x') AS v(s);
-- schema: s + INTERVAL '01' HOUR string, s - make_interval(0, 1, 0, 0, 0, 0, 0.000000) string, (s - DATE '2020-01-01') interval day
-- row: '2020-01-02 00:30:00', '2019-12-01 23:30:00', 0:00:00
-- row: '2020-03-31 01:00:00', '2020-02-29 00:00:00', 90 days, 0:00:00
-- row: None, None, None

-- case: a timestamp out of range
SELECT timestampadd(YEAR, 1000000, ts) FROM moments;
-- error: DATETIME_OVERFLOW

-- case: a unit in quotes
SELECT timestampadd('DAY', 1, ts) FROM moments;
-- error: INVALID_PARAMETER_VALUE

-- case: sums of intervals
SELECT make_dt_interval(n) + INTERVAL 1 HOUR, INTERVAL 1 DAY - INTERVAL 1 MINUTE, -make_dt_interval(n), abs(make_dt_interval(n)), make_dt_interval(n) div INTERVAL 5 HOURS,
  string(make_ym_interval(n) - INTERVAL 1 MONTH) AS c0,
  string(make_interval(n, 1, 1, 1, 1, 1, 1.5) + make_interval(0, 0, 0, n)) AS c1,
  string(- make_interval(n, 0, 0, 2)) AS c2, sign(make_ym_interval(n)) FROM moments;
-- schema: (make_dt_interval(n, 0, 0, 0.000000) + INTERVAL '01' HOUR) interval day to second not null, (INTERVAL '1' DAY - INTERVAL '01' MINUTE) interval day to minute not null, (- make_dt_interval(n, 0, 0, 0.000000)) interval day to second not null, abs(make_dt_interval(n, 0, 0, 0.000000)) interval day to second not null, (make_dt_interval(n, 0, 0, 0.000000) div INTERVAL '05' HOUR) bigint, c0 string not null, c1 string not null, c2 string not null, sign(make_ym_interval(n, 0)) double
-- row: -1 day, 1:00:00, 23:59:00, 1 day, 0:00:00, 1 day, 0:00:00, -4, "INTERVAL '-1-1' YEAR TO MONTH", '-11 months 7 days 1 hours 1 minutes 1.5 seconds', '1 years -2 days', -1.0
-- row: -14 days, 1:00:00, 23:59:00, 14 days, 0:00:00, 14 days, 0:00:00, -67, "INTERVAL '-14-1' YEAR TO MONTH", '-13 years -11 months -6 days 1 hours 1 minutes 1.5 seconds', '14 years -2 days', -1.0
-- row: -25 days, 1:00:00, 23:59:00, 25 days, 0:00:00, 25 days, 0:00:00, -120, "INTERVAL '-25-1' YEAR TO MONTH", '-24 years -11 months -17 days 1 hours 1 minutes 1.5 seconds', '25 years -2 days', -1.0
-- row: 1 day, 1:00:00, 23:59:00, -1 day, 0:00:00, 1 day, 0:00:00, 4, "INTERVAL '0-11' YEAR TO MONTH", '1 years 1 months 9 days 1 hours 1 minutes 1.5 seconds', '-1 years -2 days', 1.0
-- row: 1 day, 1:00:00, 23:59:00, -1 day, 0:00:00, 1 day, 0:00:00, 4, "INTERVAL '0-11' YEAR TO MONTH", '1 years 1 months 9 days 1 hours 1 minutes 1.5 seconds', '-1 years -2 days', 1.0
-- row: 12 days, 1:00:00, 23:59:00, -12 days, 0:00:00, 12 days, 0:00:00, 57, "INTERVAL '11-11' YEAR TO MONTH", '12 years 1 months 20 days 1 hours 1 minutes 1.5 seconds', '-12 years -2 days', 1.0
-- row: 1:00:00, 23:59:00, 0:00:00, 0:00:00, 0, "INTERVAL '-0-1' YEAR TO MONTH", '1 months 8 days 1 hours 1 minutes 1.5 seconds', '-2 days', 0.0
-- row: 3 days, 1:00:00, 23:59:00, -3 days, 0:00:00, 3 days, 0:00:00, 14, "INTERVAL '2-11' YEAR TO MONTH", '3 years 1 months 11 days 1 hours 1 minutes 1.5 seconds', '-3 years -2 days', 1.0
-- row: 400 days, 1:00:00, 23:59:00, -400 days, 0:00:00, 400 days, 0:00:00, 1920, "INTERVAL '399-11' YEAR TO MONTH", '400 years 1 months 408 days 1 hours 1 minutes 1.5 seconds', '-400 years -2 days', 1.0
-- row: 53 days, 1:00:00, 23:59:00, -53 days, 0:00:00, 53 days, 0:00:00, 254, "INTERVAL '52-11' YEAR TO MONTH", '53 years 1 months 61 days 1 hours 1 minutes 1.5 seconds', '-53 years -2 days', 1.0

-- case: intervals round half up
SELECT string(INTERVAL 3 MONTHS * x) AS c0,
  string(INTERVAL 3 MONTHS / x) AS c1,
  string(INTERVAL 5 MICROSECONDS * double(x)) AS c2,
  string(INTERVAL 5 MICROSECONDS / double(x)) AS c3,
  string(INTERVAL 7 MONTHS / int(x * 4)) AS c4,
  string(int(x * 4) * INTERVAL 1 DAY) AS c5,
  string(INTERVAL 1 DAY / CAST(x AS DECIMAL(38, 20))) AS c6,
  string(INTERVAL 1 DAY * string(x)) AS c7,
  string(make_interval(1, 1, 1, 1, 1, 1, 1) * x) AS c8,
  string(make_interval(1, 1, 1, 1, 1, 1, 1) / x) AS c9
FROM VALUES (0.5), (-0.5), (2.0), (-1.7), (NULL) AS v(x);
-- schema: c0 string, c1 string, c2 string, c3 string, c4 string, c5 string, c6 string, c7 string, c8 string, c9 string
-- row: "INTERVAL '-0-2' YEAR TO MONTH", "INTERVAL '-0-6' YEAR TO MONTH", "INTERVAL '-0 00:00:00.000003' DAY TO SECOND", "INTERVAL '-0 00:00:00.00001' DAY TO SECOND", "INTERVAL '-0-4' YEAR TO MONTH", "INTERVAL '-2 00:00:00' DAY TO SECOND", "INTERVAL '-2 00:00:00' DAY TO SECOND", "INTERVAL '-0 12:00:00' DAY TO SECOND", '-6 months -4 days -30 minutes -30.5 seconds', '-2 years -2 months -16 days -2 hours -2 minutes -2 seconds'
-- row: "INTERVAL '-0-5' YEAR TO MONTH", "INTERVAL '-0-2' YEAR TO MONTH", "INTERVAL '-0 00:00:00.000009' DAY TO SECOND", "INTERVAL '-0 00:00:00.000003' DAY TO SECOND", "INTERVAL '-0-1' YEAR TO MONTH", "INTERVAL '-6 00:00:00' DAY TO SECOND", "INTERVAL '-0 14:07:03.529412' DAY TO SECOND", "INTERVAL '-1 16:48:00' DAY TO SECOND", '-1 years -10 months -13 days -16 hours -7 minutes -43.7 seconds', '-7 months -4 days -17 hours -32 minutes -21.764706 seconds'
-- row: "INTERVAL '0-2' YEAR TO MONTH", "INTERVAL '0-6' YEAR TO MONTH", "INTERVAL '0 00:00:00.000003' DAY TO SECOND", "INTERVAL '0 00:00:00.00001' DAY TO SECOND", "INTERVAL '0-4' YEAR TO MONTH", "INTERVAL '2 00:00:00' DAY TO SECOND", "INTERVAL '2 00:00:00' DAY TO SECOND", "INTERVAL '0 12:00:00' DAY TO SECOND", '6 months 4 days 30 minutes 30.5 seconds', '2 years 2 months 16 days 2 hours 2 minutes 2 seconds'
-- row: "INTERVAL '0-6' YEAR TO MONTH", "INTERVAL '0-2' YEAR TO MONTH", "INTERVAL '0 00:00:00.00001' DAY TO SECOND", "INTERVAL '0 00:00:00.000003' DAY TO SECOND", "INTERVAL '0-1' YEAR TO MONTH", "INTERVAL '8 00:00:00' DAY TO SECOND", "INTERVAL '0 12:00:00' DAY TO SECOND", "INTERVAL '2 00:00:00' DAY TO SECOND", '2 years 2 months 16 days 2 hours 2 minutes 2 seconds', '6 months 4 days 30 minutes 30.5 seconds'
-- row: None, None, None, None, None, None, None, None, None, None

-- case: an interval over zero fails even without ANSI
-- set: spark.sql.ansi.enabled=false
SELECT INTERVAL 1 DAY / n FROM moments;
-- error: INTERVAL_DIVIDED_BY_ZERO

-- case: an interval that is too long
-- set: spark.sql.ansi.enabled=false
SELECT make_ym_interval(0, 2147483647) + make_ym_interval(0, n) FROM moments;
-- error: INTERVAL_ARITHMETIC_OVERFLOW

-- case: the most negative interval has no opposite
SELECT - INTERVAL '-2147483648' MONTH;
-- error: INTERVAL_ARITHMETIC_OVERFLOW

-- case: a product that is too long
SELECT INTERVAL 106751991 DAYS * n FROM moments;
-- error: any

-- case: try_ forms
SELECT try_add(d, n), try_add(ts, INTERVAL 1 DAY), try_subtract(ts, d), try_divide(INTERVAL 1 DAY, n), try_multiply(n, INTERVAL 50000000 DAYS) IS NULL AS long,
  try_add(INTERVAL 2147483640 MONTHS, make_ym_interval(0, n)) IS NULL AS months, try_add(ts, INTERVAL 300000 YEARS) FROM moments;
-- schema: try_add(d, n) date, try_add(ts, INTERVAL '1' DAY) timestamp, try_subtract(ts, d) interval day to second, try_divide(INTERVAL '1' DAY, n) interval day to second, long boolean not null, months boolean not null, try_add(ts, INTERVAL '300000' YEAR) timestamp
-- row: 1583-11-14, 1582-10-11 12:00:00, 12:00:00, 0:03:36, True, True, None
-- row: 1883-11-21, 1883-11-19 12:03:00, 12:03:00, 8:00:00, True, False, None
-- row: 1969-12-17, 1970-01-01 23:59:59.500000, 23:59:59.500000, -1 day, 22:17:08.571429, True, False, None
-- row: 2020-03-12, 2020-03-01 23:59:59.999999, 23:59:59.999999, 2:00:00, True, True, None
-- row: 2021-02-25, 2021-01-04 00:00:00, 0:00:00, 0:27:10.188679, True, True, None
-- row: 2021-03-14, 2021-03-14 02:30:00, 2:30:00, 1 day, 0:00:00, False, False, None
-- row: 2021-11-07, 2021-11-08 09:30:00, 9:30:00, None, False, False, None
-- row: 2021-11-07, 2021-11-09 01:30:00, 1:30:00, -1 day, 0:00:00, False, False, None
-- row: 2500-07-06, 2500-08-01 00:00:01, 0:00:01, -1 day, 23:02:24, True, False, None
-- row: None, None, None, 1 day, 0:00:00, False, False, None

-- case: timestamps don't add
SELECT ts + ts FROM moments;
-- error: DATATYPE_MISMATCH

-- case: making dates and timestamps
-- set: spark.sql.ansi.enabled=false
SELECT make_date(y, m, d), make_timestamp(y, m, d, h, 30, s), make_timestamp_ntz(y, m, d, h, 30, s), try_make_timestamp_ltz(y, m, d, h, 30, s, 'America/Denver')
FROM VALUES (2020, 2, 29, 23, 59.999999), (2021, 2, 29, 0, 0), (2021, 3, 14, 2, 60), (2021, 11, 7, 1, 60.5), (2021, 13, 1, 1, 1), (1, 1, 2, 24, 0), (1500, 1, 0, 1, 1), (2000, 1, 1, 1, -1), (NULL, 1, 1, 1, 1) AS v(y, m, d, h, s);
-- schema: make_date(y, m, d) date, make_timestamp(y, m, d, h, 30, s) timestamp, make_timestamp_ntz(y, m, d, h, 30, s) timestamp_ntz, try_make_timestamp_ltz(y, m, d, h, 30, s, America/Denver) timestamp
-- row: 0001-01-02, None, None, None
-- row: 2000-01-01, None, None, None
-- row: 2020-02-29, 2020-02-29 23:30:59.999999, 2020-02-29 23:30:59.999999, 2020-03-01 06:30:59.999999
-- row: 2021-03-14, 2021-03-14 02:31:00, 2021-03-14 02:31:00, 2021-03-14 09:31:00
-- row: 2021-11-07, None, None, None
-- row: None, None, None, None
-- row: None, None, None, None
-- row: None, None, None, None
-- row: None, None, None, None

-- case: no such date
SELECT make_date(2021, 2, 28 + n) FROM moments;
-- error: DATETIME_FIELD_OUT_OF_BOUNDS

-- case: no such time
SELECT make_timestamp(2021, 2, 28, n, 0, 0) FROM moments;
-- error: DATETIME_FIELD_OUT_OF_BOUNDS

-- case: a fraction of a leap second
SELECT make_timestamp(2021, 2, 28, 0, 0, 60.5);
-- error: INVALID_FRACTION_OF_SECOND

-- case: making intervals
SELECT make_dt_interval(), make_dt_interval(n, 25, -1, 0.5), string(make_ym_interval(n)) AS c0,
  string(make_interval()) AS c1,
  string(try_make_interval(n * 1000000)) AS c2,
  string(make_interval(0, 0, n, 1, 2, 3, 4.000005)) AS c3 FROM moments;
-- schema: make_dt_interval(0, 0, 0, 0.000000) interval day to second not null, make_dt_interval(n, 25, -1, 0.5) interval day to second not null, c0 string not null, c1 string not null, c2 string, c3 string not null
-- row: 0:00:00, -13 days, 0:59:00.500000, "INTERVAL '-14-0' YEAR TO MONTH", '0 seconds', '-14000000 years', '-97 days 2 hours 3 minutes 4.000005 seconds'
-- row: 0:00:00, -24 days, 0:59:00.500000, "INTERVAL '-25-0' YEAR TO MONTH", '0 seconds', '-25000000 years', '-174 days 2 hours 3 minutes 4.000005 seconds'
-- row: 0:00:00, 0:59:00.500000, "INTERVAL '-1-0' YEAR TO MONTH", '0 seconds', '-1000000 years', '-6 days 2 hours 3 minutes 4.000005 seconds'
-- row: 0:00:00, 1 day, 0:59:00.500000, "INTERVAL '0-0' YEAR TO MONTH", '0 seconds', '0 seconds', '1 days 2 hours 3 minutes 4.000005 seconds'
-- row: 0:00:00, 13 days, 0:59:00.500000, "INTERVAL '12-0' YEAR TO MONTH", '0 seconds', '12000000 years', '85 days 2 hours 3 minutes 4.000005 seconds'
-- row: 0:00:00, 2 days, 0:59:00.500000, "INTERVAL '1-0' YEAR TO MONTH", '0 seconds', '1000000 years', '8 days 2 hours 3 minutes 4.000005 seconds'
-- row: 0:00:00, 2 days, 0:59:00.500000, "INTERVAL '1-0' YEAR TO MONTH", '0 seconds', '1000000 years', '8 days 2 hours 3 minutes 4.000005 seconds'
-- row: 0:00:00, 4 days, 0:59:00.500000, "INTERVAL '3-0' YEAR TO MONTH", '0 seconds', '3000000 years', '22 days 2 hours 3 minutes 4.000005 seconds'
-- row: 0:00:00, 401 days, 0:59:00.500000, "INTERVAL '400-0' YEAR TO MONTH", '0 seconds', None, '2801 days 2 hours 3 minutes 4.000005 seconds'
-- row: 0:00:00, 54 days, 0:59:00.500000, "INTERVAL '53-0' YEAR TO MONTH", '0 seconds', '53000000 years', '372 days 2 hours 3 minutes 4.000005 seconds'

-- case: making an interval that is too long
SELECT make_dt_interval(2147483647);
-- error: INTERVAL_ARITHMETIC_OVERFLOW

-- case: intervals as text
SELECT string(INTERVAL '-1 2:3:4.5' DAY TO SECOND) AS c0,
  string(INTERVAL '100' HOUR) AS c1,
  string(INTERVAL -'1-2' YEAR TO MONTH) AS c2,
  string(INTERVAL '2:03' MINUTE TO SECOND) AS c3,
  string(INTERVAL 1 WEEK 2 MILLISECONDS) AS c4,
  string(INTERVAL '1 day -1 hour') AS c5,
  string(CAST('1 02' AS INTERVAL DAY TO HOUR)) AS c6,
  string(CAST("INTERVAL -'3' YEAR" AS INTERVAL YEAR)) AS c7,
  string(CAST(90 AS INTERVAL MINUTE)) AS c8,
  string(CAST(INTERVAL '1:30' HOUR TO MINUTE AS INT)) AS c9,
  string(CAST(INTERVAL '25:30' HOUR TO MINUTE AS INTERVAL DAY)) AS c10;
-- schema: c0 string not null, c1 string not null, c2 string not null, c3 string not null, c4 string not null, c5 string not null, c6 string, c7 string, c8 string not null, c9 string not null, c10 string not null
-- row: "INTERVAL '-1 02:03:04.5' DAY TO SECOND", "INTERVAL '100' HOUR", "INTERVAL '-1-2' YEAR TO MONTH", "INTERVAL '02:03' MINUTE TO SECOND", "INTERVAL '7 00:00:00.002' DAY TO SECOND", "INTERVAL '0 23' DAY TO HOUR", "INTERVAL '1 02' DAY TO HOUR", "INTERVAL '-3' YEAR", "INTERVAL '90' MINUTE", '90', "INTERVAL '1' DAY"

-- case: numbers as intervals
SELECT string(CAST(x AS INTERVAL DAY)) AS c0,
  string(CAST(x AS INTERVAL YEAR)) AS c1,
  string(CAST(x AS INTERVAL MONTH)) AS c2,
  string(CAST(x AS INTERVAL SECOND)) AS c3,
  string(CAST(x AS INTERVAL HOUR) + INTERVAL 0 SECONDS) AS c4,
  string(CAST(int(x) AS INTERVAL HOUR)) AS c5 FROM VALUES (1.5), (-1.0000005), (1.99) AS v(x);
-- schema: c0 string not null, c1 string not null, c2 string not null, c3 string not null, c4 string not null, c5 string
-- row: "INTERVAL '-1' DAY", "INTERVAL '-1' YEAR", "INTERVAL '-1' MONTH", "INTERVAL '-01.000001' SECOND", "INTERVAL '-01:00:00.0018' HOUR TO SECOND", "INTERVAL '-01' HOUR"
-- row: "INTERVAL '1' DAY", "INTERVAL '1' YEAR", "INTERVAL '2' MONTH", "INTERVAL '01.5' SECOND", "INTERVAL '01:30:00' HOUR TO SECOND", "INTERVAL '01' HOUR"
-- row: "INTERVAL '1' DAY", "INTERVAL '2' YEAR", "INTERVAL '2' MONTH", "INTERVAL '01.99' SECOND", "INTERVAL '01:59:24' HOUR TO SECOND", "INTERVAL '01' HOUR"

-- case: an interval with TO stands alone
SELECT INTERVAL 1 DAY '10-9' YEAR TO MONTH;
-- error: any

-- case: words for dates
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT CAST('epoch' AS TIMESTAMP), to_date(' Epoch '), datediff('tomorrow', 'yesterday'), timestamp_ntz'epoch';
-- schema: CAST(epoch AS TIMESTAMP) timestamp, to_date( Epoch ) date, datediff(tomorrow, yesterday) int, TIMESTAMP_NTZ '1970-01-01 00:00:00' timestamp_ntz not null
-- row: 1970-01-01 00:00:00, 1970-01-01, 2, 1970-01-01 00:00:00

-- case: calendar intervals of many centuries, scaled and as text
SELECT string(make_interval(1, -2, 0, 3, -4, 5, 6.5) * x) AS times, string(make_interval(0, 1, 0, 1, 1) / x) AS over
FROM VALUES (0.5d), (-1.25d), (1e6d), (NULL) AS t(x);
-- schema: times string, over string
-- row: '-1 years -3 days -13 hours -6 minutes -23.125 seconds', '-20 hours'
-- row: '5 months 1 days 10 hours 2 minutes 33.25 seconds', '2 months 2 days 2 hours'
-- row: '833333 years 4 months 3000000 days -3914861 hours -6 minutes -40 seconds', '0.09 seconds'
-- row: None, None

-- case: zones from a column
SELECT string(from_utc_timestamp(ts, z)) AS local, string(to_utc_timestamp(ts, z)) AS instant
FROM VALUES (TIMESTAMP'2022-11-06 01:30:00', 'PST'), (TIMESTAMP'2022-03-13 02:30:00', 'America/New_York'),
  (TIMESTAMP'2022-01-01 00:00:00', '-03:30'), (NULL, 'nowhere'), (TIMESTAMP'2022-01-01 00:00:00', NULL) AS t(ts, z);
-- schema: local string, instant string
-- row: '2021-12-31 20:30:00', '2022-01-01 03:30:00'
-- row: '2022-03-12 21:30:00', '2022-03-13 07:30:00'
-- row: '2022-11-05 18:30:00', '2022-11-06 08:30:00'
-- row: None, None
-- row: None, None
