CREATE OR REPLACE TEMP VIEW marks AS SELECT * FROM VALUES
  (1, 'a', 4, 1.5d, 10.25, 'p'), (2, 'a', NULL, 2d, NULL, NULL), (3, 'a', 9, -3d, 0.50, 'r'), (4, 'a', 4, 8d, 0.50, 'q'), (5, 'a', 1, NULL, 7.00, 'p'),
  (6, 'b', 6, 1d, 1.01, ''), (7, 'c', NULL, NULL, NULL, NULL), (8, 'd', 2, 5d, 3.00, 'z'), (9, 'd', 3, 5d, 4.00, 'y') AS t(id, g, n, x, m, s);
CREATE OR REPLACE TEMP VIEW odd AS SELECT * FROM VALUES
  (1, double('nan')), (1, 1d), (1, 2d), (2, double('inf')), (3, double('inf')), (3, 1d), (3, 2d), (3, double('-inf')), (4, double('nan')) AS t(g, x);

-- case: percentiles
SELECT g, percentile(n, 0.3), percentile(m, array(0, 0.75, 1)), percentile(x, 0.4, n), percentile_approx(n, 0.5), approx_percentile(m, array(0, 0.3, 1)) FROM marks GROUP BY g;
-- schema: g string not null, percentile(n, 0.3, 1) double, percentile(m, array(0, 0.75, 1), 1) array<double>, percentile(x, 0.4, n) double, percentile_approx(n, 0.5, 10000) int, approx_percentile(m, array(0, 0.3, 1), 10000) array<decimal(4,2)>
-- row: 'a', 3.7, [0.5, 7.8125, 10.25], -3.0, 4, [0.50, 0.50, 10.25]
-- row: 'b', 6.0, [1.01, 1.01, 1.01], 1.0, 6, [1.01, 1.01, 1.01]
-- row: 'c', None, None, None, None, None
-- row: 'd', 2.3, [3.0, 3.75, 4.0], 5.0, 2, [3.00, 3.00, 4.00]

-- case: percentiles of no rows
SELECT percentile(n, 0.3), percentile(m, array(0, 0.75, 1)), percentile(x, 0.4, n), percentile_approx(n, 0.5), approx_percentile(m, array(0, 0.3, 1)) FROM marks WHERE id < 0;
-- schema: percentile(n, 0.3, 1) double, percentile(m, array(0, 0.75, 1), 1) array<double>, percentile(x, 0.4, n) double, percentile_approx(n, 0.5, 10000) int, approx_percentile(m, array(0, 0.3, 1), 10000) array<decimal(4,2)>
-- row: None, None, None, None, None

-- case: percentiles with FILTER
SELECT percentile(n, 0.3) FILTER (WHERE id % 3 > 0) AS c0, percentile(m, array(0, 0.75, 1)) FILTER (WHERE id % 3 > 0) AS c1, percentile(x, 0.4, n) FILTER (WHERE id % 3 > 0) AS c2, percentile_approx(n, 0.5) FILTER (WHERE id % 3 > 0) AS c3, approx_percentile(m, array(0, 0.3, 1)) FILTER (WHERE id % 3 > 0) AS c4 FROM marks;
-- schema: c0 double, c1 array<double>, c2 double, c3 int, c4 array<decimal(4,2)>
-- row: 1.9, [0.5, 7.8125, 10.25], 3.6, 2, [0.50, 3.00, 10.25]

-- case: percentiles over a sliding frame
SELECT id, percentile(n, 0.3) OVER w AS c0, percentile(m, array(0, 0.75, 1)) OVER w AS c1, percentile(x, 0.4, n) OVER w AS c2, percentile_approx(n, 0.5) OVER w AS c3, approx_percentile(m, array(0, 0.3, 1)) OVER w AS c4 FROM marks WINDOW w AS (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING);
-- schema: id int not null, c0 double, c1 array<double>, c2 double, c3 int, c4 array<decimal(4,2)>
-- row: 1, None, None, None, None, None
-- row: 2, 4.0, [10.25, 10.25, 10.25], 1.5, 4, [10.25, 10.25, 10.25]
-- row: 3, 4.0, [10.25, 10.25, 10.25], 1.5, 4, [10.25, 10.25, 10.25]
-- row: 4, 5.5, [0.5, 7.8125, 10.25], -3.0, 4, [0.50, 0.50, 10.25]
-- row: 5, 5.5, [0.5, 0.5, 0.5], -3.0, 4, [0.50, 0.50, 0.50]
-- row: 6, 2.8, [0.5, 3.75, 7.0], -3.0, 4, [0.50, 0.50, 7.00]
-- row: 7, 2.8, [0.5, 4.005, 7.0], 1.0, 4, [0.50, 0.50, 7.00]
-- row: 8, 2.5, [1.01, 5.5025, 7.0], 1.0, 1, [1.01, 1.01, 7.00]
-- row: 9, 3.2, [1.01, 2.5025, 3.0], 1.0, 2, [1.01, 1.01, 3.00]

-- case: ordered percentiles
SELECT g, median(m), percentile_cont(0.3) WITHIN GROUP (ORDER BY n DESC), percentile_disc(0.5) WITHIN GROUP (ORDER BY x), percentile_disc(array(0, 0.5)) WITHIN GROUP (ORDER BY x DESC) FROM marks GROUP BY g;
-- schema: g string not null, median(m) double, percentile_cont(0.3) WITHIN GROUP (ORDER BY n DESC) double, percentile_disc(0.5) WITHIN GROUP (ORDER BY x) double, percentile_disc(array(0, 0.5)) WITHIN GROUP (ORDER BY x DESC) array<double>
-- row: 'a', 3.75, 4.5, 1.5, [8.0, 2.0]
-- row: 'b', 1.01, 6.0, 1.0, [1.0, 1.0]
-- row: 'c', None, None, None, None
-- row: 'd', 3.5, 2.7, 5.0, [5.0, 5.0]

-- case: ordered percentiles of no rows
SELECT median(m), percentile_cont(0.3) WITHIN GROUP (ORDER BY n DESC), percentile_disc(0.5) WITHIN GROUP (ORDER BY x), percentile_disc(array(0, 0.5)) WITHIN GROUP (ORDER BY x DESC) FROM marks WHERE id < 0;
-- schema: median(m) double, percentile_cont(0.3) WITHIN GROUP (ORDER BY n DESC) double, percentile_disc(0.5) WITHIN GROUP (ORDER BY x) double, percentile_disc(array(0, 0.5)) WITHIN GROUP (ORDER BY x DESC) array<double>
-- row: None, None, None, None

-- case: ordered percentiles with FILTER
SELECT median(m) FILTER (WHERE id % 3 > 0) AS c0, percentile_cont(0.3) WITHIN GROUP (ORDER BY n DESC) FILTER (WHERE id % 3 > 0) AS c1, percentile_disc(0.5) WITHIN GROUP (ORDER BY x) FILTER (WHERE id % 3 > 0) AS c2, percentile_disc(array(0, 0.5)) WITHIN GROUP (ORDER BY x DESC) FILTER (WHERE id % 3 > 0) AS c3 FROM marks;
-- schema: c0 double, c1 double, c2 double, c3 array<double>
-- row: 5.0, 4.0, 2.0, [8.0, 5.0]

-- case: ordered percentiles over a partition
SELECT id, median(m) OVER (PARTITION BY g) AS c0, percentile_cont(0.3) WITHIN GROUP (ORDER BY n DESC) OVER (PARTITION BY g) AS c1, percentile_disc(0.5) WITHIN GROUP (ORDER BY x) OVER (PARTITION BY g) AS c2, percentile_disc(array(0, 0.5)) WITHIN GROUP (ORDER BY x DESC) OVER (PARTITION BY g) AS c3 FROM marks;
-- schema: id int not null, c0 double, c1 double, c2 double, c3 array<double>
-- row: 1, 3.75, 4.5, 1.5, [8.0, 2.0]
-- row: 2, 3.75, 4.5, 1.5, [8.0, 2.0]
-- row: 3, 3.75, 4.5, 1.5, [8.0, 2.0]
-- row: 4, 3.75, 4.5, 1.5, [8.0, 2.0]
-- row: 5, 3.75, 4.5, 1.5, [8.0, 2.0]
-- row: 6, 1.01, 6.0, 1.0, [1.0, 1.0]
-- row: 7, None, None, None, None
-- row: 8, 3.5, 2.7, 5.0, [5.0, 5.0]
-- row: 9, 3.5, 2.7, 5.0, [5.0, 5.0]

-- case: distinct values
SELECT median(DISTINCT n), percentile_approx(DISTINCT n, 0.6), percentile(n, array()), percentile_approx(n, array()) FROM marks;
-- schema: median(DISTINCT n) double, percentile_approx(DISTINCT n, 0.6, 10000) int, percentile(n, array(), 1) array<double>, percentile_approx(n, array(), 10000) array<int>
-- row: 3.5, 4, None, None

-- case: NaN and infinities
SELECT g, median(x), percentile(x, array(0, 1)), percentile_disc(0.1) WITHIN GROUP (ORDER BY x DESC) FROM odd GROUP BY g;
-- schema: g int not null, median(x) double, percentile(x, array(0, 1), 1) array<double>, percentile_disc(0.1) WITHIN GROUP (ORDER BY x DESC) double
-- row: 1, 2.0, [1.0, nan], nan
-- row: 2, inf, [inf, inf], inf
-- row: 3, 1.5, [-inf, inf], inf
-- row: 4, nan, [nan, nan], nan

-- case: intervals and dates
SELECT median(d), string(percentile(y, 0.9)), percentile_approx(d, 0.5), percentile_approx(DATE'2020-01-01' + d, 1) AS day FROM VALUES (INTERVAL 1 DAY, INTERVAL 1 MONTH), (INTERVAL 2 DAY, INTERVAL 4 MONTH) AS t(d, y);
-- schema: median(d) interval day to second, percentile(y, 0.9, 1) string, percentile_approx(d, 0.5, 10000) interval day, day date
-- row: 1 day, 12:00:00, "INTERVAL '0-3' YEAR TO MONTH", 1 day, 0:00:00, 2020-01-03

-- case: a coarse summary
SELECT percentile_approx(id, array(0.1, 0.2, 0.25, 0.5, 0.75, 0.93), 10) AS a, percentile_approx(id, array(0.1, 0.25, 0.5, 0.75), 100) AS b, percentile_approx(id, array(0.4, 0.5, 0.6), 3) AS c FROM range(0, 1111, 1, 1) GROUP BY id < 1000, id < 990;
-- schema: a array<bigint>, b array<bigint>, c array<bigint>
-- row: [0, 150, 150, 405, 650, 989], [92, 250, 487, 735], [330, 330, 330]
-- row: [1000, 1026, 1026, 1052, 1077, 1110], [1010, 1026, 1054, 1082], [1037, 1037, 1037]
-- row: [990, 990, 991, 993, 996, 999], [990, 992, 994, 997], [990, 993, 993]

-- case: the default summary of a larger group
SELECT percentile_approx(id, array(0.1, 0.25, 0.5, 0.75, 0.9999)) AS a FROM range(0, 44000, 1, 1) GROUP BY id < 5000, id < 14000;
-- schema: a array<bigint>
-- row: [16997, 21497, 28998, 36496, 43999]
-- row: [499, 1249, 2499, 3749, 4999]
-- row: [5898, 7248, 9498, 11748, 13999]

-- case: a large group
SELECT median(id), percentile(id, 0.123), percentile_disc(0.25) WITHIN GROUP (ORDER BY id DESC) FROM range(60002);
-- schema: median(id) double, percentile(id, 0.123, 1) double, percentile_disc(0.25) WITHIN GROUP (ORDER BY id DESC) double
-- row: 30000.5, 7380.123, 45001.0

-- case: a share is at most 1
SELECT percentile(n, array(0.5, 1.5)) FROM marks;
-- error: DATATYPE_MISMATCH

-- case: a share is not NULL
SELECT percentile_approx(n, NULL) FROM marks;
-- error: DATATYPE_MISMATCH

-- case: a frequency is not negative
SELECT percentile(n, 0.5, -n) FROM marks;
-- error: NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION

-- case: a median needs a whole partition
SELECT median(n) OVER (ORDER BY id) FROM marks;
-- error: INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC

-- case: WITHIN GROUP is needed
SELECT percentile_cont(0.5) FROM marks;
-- error: INVALID_WITHIN_GROUP_EXPRESSION

-- case: distinct counts of a few values
SELECT g, approx_count_distinct(n), approx_count_distinct(s, 0.01), approx_count_distinct(array(m)) FILTER (WHERE id > 1) AS a FROM marks GROUP BY g;
-- schema: g string not null, approx_count_distinct(n) bigint not null, approx_count_distinct(s) bigint not null, a bigint not null
-- row: 'a', 3, 3, 3
-- row: 'b', 1, 1, 1
-- row: 'c', 0, 0, 1
-- row: 'd', 2, 2, 2

-- case: distinct counts of many values
SELECT approx_count_distinct(id), approx_count_distinct(string(id), 0.2), approx_count_distinct(id % 250), approx_count_distinct(id, 0.02), approx_count_distinct(NULL) FROM range(30000);
-- schema: approx_count_distinct(id) bigint not null, approx_count_distinct(id) bigint not null, approx_count_distinct((id % 250)) bigint not null, approx_count_distinct(id) bigint not null, approx_count_distinct(NULL) bigint not null
-- row: 29591, 21165, 249, 30185, 0

-- case: distinct counts over a window
SELECT id, approx_count_distinct(n) OVER (ORDER BY id) AS c FROM marks;
-- schema: id int not null, c bigint not null
-- row: 1, 1
-- row: 2, 1
-- row: 3, 2
-- row: 4, 2
-- row: 5, 3
-- row: 6, 4
-- row: 7, 4
-- row: 8, 5
-- row: 9, 6

-- case: too coarse a distinct count
SELECT approx_count_distinct(n, 0.5) FROM marks;
-- error: FAILED_FUNCTION_CALL

-- case: histograms
SELECT histogram_numeric(id, 3) AS a, histogram_numeric(id * id / 7, 4) AS b, histogram_numeric(DATE'2020-01-01' + int(id), 2) AS c, histogram_numeric(id * 0.25, 2) AS d, histogram_numeric(timestamp_seconds(id), 2) AS e, histogram_numeric(NULL, 2) AS f FROM range(0, 30, 1, 1);
-- schema: a array<struct<x:bigint,y:double>>, b array<struct<x:double,y:double>>, c array<struct<x:date,y:double>>, d array<struct<x:decimal(23,2),y:double>>, e array<struct<x:timestamp,y:double>>, f array<struct<x:double,y:double>>
-- row: [(4, 10.0), (14, 9.0), (24, 11.0)], [(7.1428571428571, 13.0), (37.142857142857, 7.0), (66.214285714286, 4.0), (100.7380952381, 6.0)], [(2020-01-02, 3.0), (2020-01-17, 27.0)], [(0.25, 3.0), (4.00, 27.0)], [(1970-01-01 00:00:01, 3.0), (1970-01-01 00:00:16, 27.0)], None

-- case: count-min sketches
SELECT hex(count_min_sketch(n - 3, 0.7d, 0.7d, 5)) AS a, hex(count_min_sketch(s, 0.7d, 0.8d, -5L)) AS b, hex(count_min_sketch(n, 1d, 0.5d, 1) FILTER (WHERE id < 0)) AS c FROM marks;
-- schema: a string not null, b string not null, c string not null
-- row: '0000000100000000000000070000000200000003000000005D81ACDF00000000169AE5AC000000000000000300000000000000000000000000000004000000000000000300000000000000030000000000000001', '00000001000000000000000700000003000000030000000022787433000000002E84FA21000000002AC38A21000000000000000300000000000000040000000000000000000000000000000400000000000000010000000000000002000000000000000500000000000000010000000000000001', '0000000100000000000000000000000100000002000000005D8D6AB900000000000000000000000000000000'
