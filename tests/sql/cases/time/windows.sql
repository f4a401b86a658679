CREATE TEMPORARY VIEW events AS SELECT k, timestamp(s) AS t FROM VALUES
  ('a', '2020-01-01 00:00:00'), ('a', '2020-01-01 00:04:00'), ('a', '2020-01-01 00:04:00'), ('a', '2020-01-01 00:09:00'),
  ('a', '2020-01-01 00:14:00.1'), ('b', '2020-01-01 00:06:00'), (NULL, '1969-12-31 23:58:00'), ('b', NULL) AS v(k, s);

-- case: tumbling
SELECT k, window(t, '5 minutes') FROM events;
-- schema: k string, window struct<start:timestamp,end:timestamp> not null
-- row: 'a', (2020-01-01 00:00:00, 2020-01-01 00:05:00)
-- row: 'a', (2020-01-01 00:00:00, 2020-01-01 00:05:00)
-- row: 'a', (2020-01-01 00:00:00, 2020-01-01 00:05:00)
-- row: 'a', (2020-01-01 00:05:00, 2020-01-01 00:10:00)
-- row: 'a', (2020-01-01 00:10:00, 2020-01-01 00:15:00)
-- row: 'b', (2020-01-01 00:05:00, 2020-01-01 00:10:00)
-- row: None, (1969-12-31 23:55:00, 1970-01-01 00:00:00)

-- case: sliding, with a remainder and an offset
SELECT k, window(t, '7 minutes', '3 minutes', '-1 minute') FROM events;
-- schema: k string, window struct<start:timestamp,end:timestamp>
-- row: 'a', (2019-12-31 23:56:00, 2020-01-01 00:03:00)
-- row: 'a', (2019-12-31 23:59:00, 2020-01-01 00:06:00)
-- row: 'a', (2019-12-31 23:59:00, 2020-01-01 00:06:00)
-- row: 'a', (2019-12-31 23:59:00, 2020-01-01 00:06:00)
-- row: 'a', (2020-01-01 00:02:00, 2020-01-01 00:09:00)
-- row: 'a', (2020-01-01 00:02:00, 2020-01-01 00:09:00)
-- row: 'a', (2020-01-01 00:05:00, 2020-01-01 00:12:00)
-- row: 'a', (2020-01-01 00:08:00, 2020-01-01 00:15:00)
-- row: 'a', (2020-01-01 00:08:00, 2020-01-01 00:15:00)
-- row: 'a', (2020-01-01 00:11:00, 2020-01-01 00:18:00)
-- row: 'a', (2020-01-01 00:14:00, 2020-01-01 00:21:00)
-- row: 'b', (2020-01-01 00:02:00, 2020-01-01 00:09:00)
-- row: 'b', (2020-01-01 00:05:00, 2020-01-01 00:12:00)
-- row: None, (1969-12-31 23:53:00, 1970-01-01 00:00:00)
-- row: None, (1969-12-31 23:56:00, 1970-01-01 00:03:00)

-- case: grouping
SELECT window.start, window.end, count(*) FROM events GROUP BY window(t, '10 minutes', '5 minutes');
-- schema: start timestamp, end timestamp, count(1) bigint not null
-- row: 1969-12-31 23:50:00, 1970-01-01 00:00:00, 1
-- row: 1969-12-31 23:55:00, 1970-01-01 00:05:00, 1
-- row: 2019-12-31 23:55:00, 2020-01-01 00:05:00, 3
-- row: 2020-01-01 00:00:00, 2020-01-01 00:10:00, 5
-- row: 2020-01-01 00:05:00, 2020-01-01 00:15:00, 3
-- row: 2020-01-01 00:10:00, 2020-01-01 00:20:00, 1

-- case: grouping by a window that is selected
SELECT window(t, '10 minutes'), k, count(*) FROM events GROUP BY window(t, '10 minutes'), k;
-- schema: window struct<start:timestamp,end:timestamp> not null, k string, count(1) bigint not null
-- row: (1969-12-31 23:50:00, 1970-01-01 00:00:00), None, 1
-- row: (2020-01-01 00:00:00, 2020-01-01 00:10:00), 'a', 4
-- row: (2020-01-01 00:00:00, 2020-01-01 00:10:00), 'b', 1
-- row: (2020-01-01 00:10:00, 2020-01-01 00:20:00), 'a', 1

-- case: sorting groups by their window
SELECT window.start, count(*) FROM events GROUP BY window(t, '10 minutes') ORDER BY window.start DESC;
-- schema: start timestamp, count(1) bigint not null
-- row: 2020-01-01 00:10:00, 1
-- row: 2020-01-01 00:00:00, 5
-- row: 1969-12-31 23:50:00, 1

-- case: the time of a window
SELECT window_time(window) FROM (SELECT window, count(*) FROM events GROUP BY window(t, '10 minutes'));
-- schema: window_time(window) timestamp
-- row: 1969-12-31 23:59:59.999999
-- row: 2020-01-01 00:09:59.999999
-- row: 2020-01-01 00:19:59.999999

-- case: windows of windows
SELECT window(w, '1 hour') FROM (SELECT window(t, '10 minutes') AS w FROM events);
-- schema: window struct<start:timestamp,end:timestamp> not null
-- row: (1969-12-31 23:00:00, 1970-01-01 00:00:00)
-- row: (2020-01-01 00:00:00, 2020-01-01 01:00:00)
-- row: (2020-01-01 00:00:00, 2020-01-01 01:00:00)
-- row: (2020-01-01 00:00:00, 2020-01-01 01:00:00)
-- row: (2020-01-01 00:00:00, 2020-01-01 01:00:00)
-- row: (2020-01-01 00:00:00, 2020-01-01 01:00:00)
-- row: (2020-01-01 00:00:00, 2020-01-01 01:00:00)

-- case: days start at midnight in UTC
-- set: spark.sql.session.timeZone=America/Los_Angeles
SELECT string(window(t, '1 day')) AS w FROM events;
-- schema: w string not null
-- row: '{1969-12-31 16:00:00, 1970-01-01 16:00:00}'
-- row: '{2019-12-31 16:00:00, 2020-01-01 16:00:00}'
-- row: '{2019-12-31 16:00:00, 2020-01-01 16:00:00}'
-- row: '{2019-12-31 16:00:00, 2020-01-01 16:00:00}'
-- row: '{2019-12-31 16:00:00, 2020-01-01 16:00:00}'
-- row: '{2019-12-31 16:00:00, 2020-01-01 16:00:00}'
-- row: '{2019-12-31 16:00:00, 2020-01-01 16:00:00}'

-- case: months are refused
SELECT window(t, '1 month') FROM events;
-- error: any

-- case: a duration that is not one
SELECT window(t, 'soon') FROM events;
-- error: CANNOT_PARSE_INTERVAL

-- case: a slide that is too long
SELECT window(t, '1 minute', '2 minutes') FROM events;
-- error: DATATYPE_MISMATCH

-- case: sessions
SELECT k, session_window.start, session_window.end, count(*) FROM events GROUP BY k, session_window(t, '5 minutes');
-- schema: k string, start timestamp, end timestamp, count(1) bigint not null
-- row: 'a', 2020-01-01 00:00:00, 2020-01-01 00:14:00, 4
-- row: 'a', 2020-01-01 00:14:00.100000, 2020-01-01 00:19:00.100000, 1
-- row: 'b', 2020-01-01 00:06:00, 2020-01-01 00:11:00, 1
-- row: None, 1969-12-31 23:58:00, 1970-01-01 00:03:00, 1

-- case: sessions with no other key
SELECT session_window, count(*) FROM events GROUP BY session_window(t, '2 minutes') HAVING count(*) > 1;
-- schema: session_window struct<start:timestamp,end:timestamp> not null, count(1) bigint not null
-- row: (2020-01-01 00:04:00, 2020-01-01 00:08:00), 3

-- case: sessions with a gap for each row
SELECT k, session_window, count(*) FROM events
GROUP BY session_window(t, CASE WHEN k = 'b' THEN '0 seconds' WHEN minute(t) = 0 THEN '10 minutes' ELSE '1 minute' END), k;
-- schema: k string, session_window struct<start:timestamp,end:timestamp> not null, count(1) bigint not null
-- row: 'a', (2020-01-01 00:00:00, 2020-01-01 00:10:00), 4
-- row: 'a', (2020-01-01 00:14:00.100000, 2020-01-01 00:15:00.100000), 1
-- row: None, (1969-12-31 23:58:00, 1969-12-31 23:59:00), 1
