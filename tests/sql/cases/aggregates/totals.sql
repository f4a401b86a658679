CREATE OR REPLACE TEMP VIEW marks AS SELECT * FROM VALUES
  (1, 'a', 4, 1.5d, 10.25, 'p'), (2, 'a', NULL, 2d, NULL, NULL), (3, 'a', 9, -3d, 0.50, 'r'), (4, 'a', 4, 8d, 0.50, 'q'), (5, 'a', 1, NULL, 7.00, 'p'),
  (6, 'b', 6, 1d, 1.01, ''), (7, 'c', NULL, NULL, NULL, NULL), (8, 'd', 2, 5d, 3.00, 'z'), (9, 'd', 3, 5d, 4.00, 'y') AS t(id, g, n, x, m, s);
CREATE OR REPLACE TEMP VIEW odd AS SELECT * FROM VALUES
  (1, double('nan')), (1, 1d), (1, 2d), (2, double('inf')), (3, double('inf')), (3, 1d), (3, 2d), (3, double('-inf')), (4, double('nan')) AS t(g, x);

-- case: sums
SELECT g, sum(n), sum(x), sum(m), try_sum(n), avg(n), mean(m), try_avg(x), count(n, x), count_if(n > 3), regr_count(n, x), regr_avgx(n, m), regr_avgy(n, x) FROM marks GROUP BY g;
-- schema: g string not null, sum(n) bigint, sum(x) double, sum(m) decimal(14,2), try_sum(n) bigint, avg(n) double, mean(m) decimal(8,6), try_avg(x) double, count(n, x) bigint not null, count_if((n > 3)) bigint not null, regr_count(n, x) bigint not null, regr_avgx(n, m) decimal(8,6), regr_avgy(n, x) double
-- row: 'a', 18, 8.5, 18.25, 18, 4.5, 4.562500, 2.125, 3, 3, 3, 4.562500, 5.6666666666667
-- row: 'b', 6, 1.0, 1.01, 6, 6.0, 1.010000, 1.0, 1, 1, 1, 1.010000, 6.0
-- row: 'c', None, None, None, None, None, None, None, 0, 0, 0, None, None
-- row: 'd', 5, 10.0, 7.00, 5, 2.5, 3.500000, 5.0, 2, 0, 2, 3.500000, 2.5

-- case: sums of no rows
SELECT sum(n), sum(x), sum(m), try_sum(n), avg(n), mean(m), try_avg(x), count(n, x), count_if(n > 3), regr_count(n, x), regr_avgx(n, m), regr_avgy(n, x) FROM marks WHERE id < 0;
-- schema: sum(n) bigint, sum(x) double, sum(m) decimal(14,2), try_sum(n) bigint, avg(n) double, mean(m) decimal(8,6), try_avg(x) double, count(n, x) bigint not null, count_if((n > 3)) bigint not null, regr_count(n, x) bigint not null, regr_avgx(n, m) decimal(8,6), regr_avgy(n, x) double
-- row: None, None, None, None, None, None, None, 0, 0, 0, None, None

-- case: sums with FILTER
SELECT sum(n) FILTER (WHERE id % 3 > 0) AS c0, sum(x) FILTER (WHERE id % 3 > 0) AS c1, sum(m) FILTER (WHERE id % 3 > 0) AS c2, try_sum(n) FILTER (WHERE id % 3 > 0) AS c3, avg(n) FILTER (WHERE id % 3 > 0) AS c4, mean(m) FILTER (WHERE id % 3 > 0) AS c5, try_avg(x) FILTER (WHERE id % 3 > 0) AS c6, count(n, x) FILTER (WHERE id % 3 > 0) AS c7, count_if(n > 3) FILTER (WHERE id % 3 > 0) AS c8, regr_count(n, x) FILTER (WHERE id % 3 > 0) AS c9, regr_avgx(n, m) FILTER (WHERE id % 3 > 0) AS c10, regr_avgy(n, x) FILTER (WHERE id % 3 > 0) AS c11 FROM marks;
-- schema: c0 bigint, c1 double, c2 decimal(14,2), c3 bigint, c4 double, c5 decimal(8,6), c6 double, c7 bigint not null, c8 bigint not null, c9 bigint not null, c10 decimal(8,6), c11 double
-- row: 11, 16.5, 20.75, 11, 2.75, 5.187500, 4.125, 3, 2, 3, 5.187500, 3.3333333333333

-- case: sums over a sliding frame
SELECT id, sum(n) OVER w AS c0, sum(x) OVER w AS c1, sum(m) OVER w AS c2, try_sum(n) OVER w AS c3, avg(n) OVER w AS c4, mean(m) OVER w AS c5, try_avg(x) OVER w AS c6, count(n, x) OVER w AS c7, count_if(n > 3) OVER w AS c8, regr_count(n, x) OVER w AS c9, regr_avgx(n, m) OVER w AS c10, regr_avgy(n, x) OVER w AS c11 FROM marks WINDOW w AS (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING);
-- schema: id int not null, c0 bigint, c1 double, c2 decimal(14,2), c3 bigint, c4 double, c5 decimal(8,6), c6 double, c7 bigint not null, c8 bigint not null, c9 bigint not null, c10 decimal(8,6), c11 double
-- row: 1, None, None, None, None, None, None, None, 0, 0, 0, None, None
-- row: 2, 4, 1.5, 10.25, 4, 4.0, 10.250000, 1.5, 1, 1, 1, 10.250000, 4.0
-- row: 3, 4, 3.5, 10.25, 4, 4.0, 10.250000, 1.75, 1, 1, 1, 10.250000, 4.0
-- row: 4, 13, 0.5, 10.75, 13, 6.5, 5.375000, 0.16666666666667, 2, 2, 2, 5.375000, 6.5
-- row: 5, 13, 7.0, 1.00, 13, 6.5, 0.500000, 2.3333333333333, 2, 2, 2, 0.500000, 6.5
-- row: 6, 14, 5.0, 8.00, 14, 4.6666666666667, 2.666667, 2.5, 2, 2, 2, 2.666667, 6.5
-- row: 7, 11, 9.0, 8.51, 11, 3.6666666666667, 2.836667, 4.5, 2, 2, 2, 2.836667, 5.0
-- row: 8, 7, 1.0, 8.01, 7, 3.5, 4.005000, 1.0, 1, 1, 1, 4.005000, 6.0
-- row: 9, 8, 6.0, 4.01, 8, 4.0, 2.005000, 3.0, 2, 1, 2, 2.005000, 4.0

-- case: booleans and bits
SELECT g, every(n > 1), bool_and(n > 0), any(n > 5), some(n > 8), bool_or(n < 0), bit_and(n), bit_or(n), bit_xor(n) FROM marks GROUP BY g;
-- schema: g string not null, every((n > 1)) boolean, bool_and((n > 0)) boolean, any((n > 5)) boolean, some((n > 8)) boolean, bool_or((n < 0)) boolean, bit_and(n) int, bit_or(n) int, bit_xor(n) int
-- row: 'a', False, True, True, True, False, 0, 13, 8
-- row: 'b', True, True, True, False, False, 6, 6, 6
-- row: 'c', None, None, None, None, None, None, None, None
-- row: 'd', True, True, False, False, False, 2, 3, 1

-- case: booleans and bits of no rows
SELECT every(n > 1), bool_and(n > 0), any(n > 5), some(n > 8), bool_or(n < 0), bit_and(n), bit_or(n), bit_xor(n) FROM marks WHERE id < 0;
-- schema: every((n > 1)) boolean, bool_and((n > 0)) boolean, any((n > 5)) boolean, some((n > 8)) boolean, bool_or((n < 0)) boolean, bit_and(n) int, bit_or(n) int, bit_xor(n) int
-- row: None, None, None, None, None, None, None, None

-- case: booleans and bits with FILTER
SELECT every(n > 1) FILTER (WHERE id % 3 > 0) AS c0, bool_and(n > 0) FILTER (WHERE id % 3 > 0) AS c1, any(n > 5) FILTER (WHERE id % 3 > 0) AS c2, some(n > 8) FILTER (WHERE id % 3 > 0) AS c3, bool_or(n < 0) FILTER (WHERE id % 3 > 0) AS c4, bit_and(n) FILTER (WHERE id % 3 > 0) AS c5, bit_or(n) FILTER (WHERE id % 3 > 0) AS c6, bit_xor(n) FILTER (WHERE id % 3 > 0) AS c7 FROM marks;
-- schema: c0 boolean, c1 boolean, c2 boolean, c3 boolean, c4 boolean, c5 int, c6 int, c7 int
-- row: False, True, False, False, False, 0, 7, 3

-- case: booleans and bits over a sliding frame
SELECT id, every(n > 1) OVER w AS c0, bool_and(n > 0) OVER w AS c1, any(n > 5) OVER w AS c2, some(n > 8) OVER w AS c3, bool_or(n < 0) OVER w AS c4, bit_and(n) OVER w AS c5, bit_or(n) OVER w AS c6, bit_xor(n) OVER w AS c7 FROM marks WINDOW w AS (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING);
-- schema: id int not null, c0 boolean, c1 boolean, c2 boolean, c3 boolean, c4 boolean, c5 int, c6 int, c7 int
-- row: 1, None, None, None, None, None, None, None, None
-- row: 2, True, True, False, False, False, 4, 4, 4
-- row: 3, True, True, False, False, False, 4, 4, 4
-- row: 4, True, True, True, True, False, 0, 13, 13
-- row: 5, True, True, True, True, False, 0, 13, 13
-- row: 6, False, True, True, True, False, 0, 13, 12
-- row: 7, False, True, True, False, False, 0, 7, 3
-- row: 8, False, True, True, False, False, 0, 7, 7
-- row: 9, True, True, True, False, False, 2, 6, 4

-- case: distinct values
SELECT sum(DISTINCT n), avg(DISTINCT m), count(DISTINCT n, s), count_if(DISTINCT n > 1), bit_xor(DISTINCT n) FROM marks;
-- schema: sum(DISTINCT n) bigint, avg(DISTINCT m) decimal(8,6), count(DISTINCT n, s) bigint not null, count_if(DISTINCT (n > 1)) bigint not null, bit_xor(DISTINCT n) int
-- row: 25, 4.293333, 7, 1, 11

-- case: NaN and infinities
SELECT g, sum(x), avg(x) FROM odd GROUP BY g;
-- schema: g int not null, sum(x) double, avg(x) double
-- row: 1, nan, nan
-- row: 2, inf, inf
-- row: 3, nan, nan
-- row: 4, nan, nan

-- case: intervals
SELECT sum(d), avg(d), try_sum(d), string(sum(y)), string(avg(y)), string(try_avg(-y)) FROM VALUES (INTERVAL 1 DAY, INTERVAL 1 MONTH), (INTERVAL 2 DAY, INTERVAL 2 MONTH), (NULL, NULL) AS t(d, y);
-- schema: sum(d) interval day, avg(d) interval day to second, try_sum(d) interval day, sum(y) string, avg(y) string, try_avg((- y)) string
-- row: 3 days, 0:00:00, 1 day, 12:00:00, 3 days, 0:00:00, "INTERVAL '3' MONTH", "INTERVAL '0-2' YEAR TO MONTH", "INTERVAL '-0-2' YEAR TO MONTH"

-- case: intervals overflow
SELECT string(sum(y)) FROM VALUES (INTERVAL 2147483647 MONTH), (INTERVAL 1 MONTH) AS t(y);
-- error: INTERVAL_ARITHMETIC_OVERFLOW

-- case: integers overflow
SELECT sum(n) FROM VALUES (9223372036854775807L), (1L) AS t(n);
-- error: ARITHMETIC_OVERFLOW

-- case: integers wrap with ANSI off
-- set: spark.sql.ansi.enabled=false
SELECT sum(n), try_sum(n), avg(n) FROM VALUES (9223372036854775807L), (1L) AS t(n);
-- schema: sum(n) bigint, try_sum(n) bigint, avg(n) double
-- row: -9223372036854775808, None, 4.6116860184274e+18

-- case: try gives NULL
SELECT try_sum(n), string(try_sum(y)), string(try_avg(y)) FROM VALUES (9223372036854775807L, INTERVAL 2147483647 MONTH), (1L, INTERVAL 1 MONTH) AS t(n, y);
-- schema: try_sum(n) bigint, try_sum(y) string, try_avg(y) string
-- row: None, None, None

-- case: decimals overflow
SELECT sum(m) FROM VALUES (9e37BD), (9e37BD), (1BD) AS t(m);
-- error: NUMERIC_VALUE_OUT_OF_RANGE

-- case: wide decimals with ANSI off
-- set: spark.sql.ansi.enabled=false
SELECT g, sum(m), try_sum(DISTINCT m), avg(m), try_avg(m) FROM VALUES (1, 9e35BD), (1, 9e35BD), (1, 0.01), (2, 1e30BD), (2, 0.25), (3, 1.5), (4, NULL) AS t(g, m) GROUP BY g;
-- schema: g int not null, sum(m) decimal(38,2), try_sum(DISTINCT m) decimal(38,2), avg(m) decimal(38,6), try_avg(m) decimal(38,6)
-- row: 1, None, 900000000000000000000000000000000000.01, None, None
-- row: 2, 1000000000000000000000000000000.25, 1000000000000000000000000000000.25, 500000000000000000000000000000.125000, 500000000000000000000000000000.125000
-- row: 3, 1.50, 1.50, 1.500000, 1.500000
-- row: 4, None, None, None, None

-- case: booleans have no sum
SELECT sum(true);
-- error: DATATYPE_MISMATCH

-- case: bitmaps
SELECT g, bitmap_count(bitmap_construct_agg(n)) FROM marks GROUP BY g;
-- schema: g string not null, bitmap_count(bitmap_construct_agg(n)) bigint not null
-- row: 'a', 3
-- row: 'b', 1
-- row: 'c', 0
-- row: 'd', 2

-- case: bitmaps' bytes
SELECT hex(substr(bitmap_construct_agg(n), 1, 3)) AS a, hex(substr(bitmap_or_agg(binary(s)), 1, 2)) AS b, hex(substr(bitmap_and_agg(binary(s)), 1, 2)) AS c, length(bitmap_or_agg(binary(s))) AS d FROM marks WHERE s > '';
-- schema: a string not null, b string not null, c string not null, d int not null
-- row: '1E0200', '7B00', '7000', 4096

-- case: bitmaps of no rows
SELECT bitmap_count(bitmap_construct_agg(n)), bitmap_count(bitmap_or_agg(binary(s))), bitmap_count(bitmap_and_agg(binary(s))), bitmap_count(X'') FROM marks WHERE id < 0;
-- schema: bitmap_count(bitmap_construct_agg(n)) bigint not null, bitmap_count(bitmap_or_agg(s)) bigint not null, bitmap_count(bitmap_and_agg(s)) bigint not null, bitmap_count(X'') bigint not null
-- row: 0, 0, 32768, 0

-- case: places in bitmaps
SELECT n, bitmap_bucket_number(n), bitmap_bit_position(n) FROM VALUES (0), (1), (32768), (32769), (-1), (-32768), (NULL) AS t(n);
-- schema: n int, bitmap_bucket_number(n) bigint, bitmap_bit_position(n) bigint
-- row: -1, 0, 1
-- row: -32768, -1, 0
-- row: 0, 0, 0
-- row: 1, 1, 0
-- row: 32768, 1, 32767
-- row: 32769, 2, 0
-- row: None, None, None

-- case: a position outside the bitmap
SELECT bitmap_construct_agg(-n) FROM marks;
-- error: INVALID_BITMAP_POSITION

-- case: timestamps are added as seconds
SELECT sum(at), avg(at) FROM (SELECT timestamp_seconds(n) AS at FROM marks);
-- schema: sum(at) double, avg(at) double
-- row: 29.0, 4.1428571428571
