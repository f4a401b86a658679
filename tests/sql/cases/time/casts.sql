-- case: text to dates and timestamps
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT s, string(try_cast(s AS DATE)) AS d, string(try_cast(s AS TIMESTAMP)) AS t, string(try_cast(s AS TIMESTAMP_NTZ)) AS ntz
FROM VALUES ('2020-1-2'), ('2020-01-02 x'), ('2020-02-30 00:00:00'), ('2020-01-02T03:04'), ('2020-01-02 03:60'), ('2020-01-02 03:04:05.123456789'), ('2020-01-02 03:04:05 UTC'), ('2020-01-02T03:04:05+0130'), ('2020-01-02 03:04:05-01'), ('2020-01-02 03:04:05-07:001'), (' 2020 '), ('20200102'), ('02/01/2020'), ('-0001-01-01'), ('2021-11-07 01:30:00') AS v(s);
-- schema: s string not null, d string, t string, ntz string
-- row: ' 2020 ', '2020-01-01', '2020-01-01 00:00:00', '2020-01-01 00:00:00'
-- row: '-0001-01-01', '-0001-01-01', '-0001-01-01 00:00:00', '-0001-01-01 00:00:00'
-- row: '02/01/2020', None, None, None
-- row: '2020-01-02 03:04:05 UTC', '2020-01-02', '2020-01-01 19:04:05', '2020-01-02 03:04:05'
-- row: '2020-01-02 03:04:05-01', '2020-01-02', '2020-01-01 20:04:05', '2020-01-02 03:04:05'
-- row: '2020-01-02 03:04:05-07:001', '2020-01-02', None, None
-- row: '2020-01-02 03:04:05.123456789', '2020-01-02', '2020-01-02 03:04:05.123456', '2020-01-02 03:04:05.123456'
-- row: '2020-01-02 03:60', '2020-01-02', None, None
-- row: '2020-01-02 x', '2020-01-02', None, None
-- row: '2020-01-02T03:04', '2020-01-02', '2020-01-02 03:04:00', '2020-01-02 03:04:00'
-- row: '2020-01-02T03:04:05+0130', '2020-01-02', '2020-01-01 17:34:05', '2020-01-02 03:04:05'
-- row: '2020-02-30 00:00:00', None, None, None
-- row: '2020-1-2', '2020-01-02', '2020-01-02 00:00:00', '2020-01-02 00:00:00'
-- row: '20200102', None, None, None
-- row: '2021-11-07 01:30:00', '2021-11-07', '2021-11-07 01:30:00', '2021-11-07 01:30:00'

-- case: a time that does not fit its integer
-- set: spark.sql.ansi.enabled=false
-- set: spark.sql.timeType.enabled=true
SELECT CAST(time'23:59:59' AS TINYINT), CAST(time'00:00:59.9' AS TINYINT);
-- schema: CAST(TIME '23:59:59' AS TINYINT) tinyint, CAST(TIME '00:00:59.9' AS TINYINT) tinyint
-- row: None, 59

-- case: an interval that does not fit its decimal
-- set: spark.sql.ansi.enabled=false
SELECT CAST(INTERVAL '10.5' SECOND AS DECIMAL(1, 0));
-- error: NUMERIC_VALUE_OUT_OF_RANGE

-- case: months between dates
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT months_between(d, date'2020-02-29'), months_between(timestamp'2020-03-08 12:00:00', d, false) FROM VALUES (date'2019-11-30'), (date'2020-03-08'), (date'2021-07-04') AS v(d);
-- schema: months_between(d, DATE '2020-02-29', true) double not null, months_between(TIMESTAMP '2020-03-08 12:00:00', d, false) double not null
-- row: -3.0, 3.3051075268817
-- row: 0.32258065, 0.0
-- row: 16.19354839, -15.856182795699

-- case: intervals, times and years from a column of text
SELECT string(try_cast(s AS INTERVAL DAY TO SECOND)) AS span, string(try_cast(s AS INTERVAL YEAR TO MONTH)) AS months,
  string(try_cast(s AS DATE)) AS day, string(try_cast(s AS TIMESTAMP)) AS instant
FROM VALUES ('-1 02:03:04.5'), ('0 23:59:59'), ('1 24:00:00'), ('2020-11'), ('-3-4'), ('2020-13'), ('1999'), (NULL) AS t(s);
-- schema: span string, months string, day string, instant string
-- row: "INTERVAL '-1 02:03:04.5' DAY TO SECOND", None, None, None
-- row: "INTERVAL '0 23:59:59' DAY TO SECOND", None, None, None
-- row: None, "INTERVAL '-3-4' YEAR TO MONTH", None, None
-- row: None, "INTERVAL '2020-11' YEAR TO MONTH", '2020-11-01', '2020-11-01 00:00:00'
-- row: None, None, '1999-01-01', '1999-01-01 00:00:00'
-- row: None, None, None, None
-- row: None, None, None, None
-- row: None, None, None, None
