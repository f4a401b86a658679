CREATE OR REPLACE TEMP VIEW marks AS SELECT * FROM VALUES
  (1, 'a', 4, 1.5d, 10.25, 'p'), (2, 'a', NULL, 2d, NULL, NULL), (3, 'a', 9, -3d, 0.50, 'r'), (4, 'a', 4, 8d, 0.50, 'q'), (5, 'a', 1, NULL, 7.00, 'p'),
  (6, 'b', 6, 1d, 1.01, ''), (7, 'c', NULL, NULL, NULL, NULL), (8, 'd', 2, 5d, 3.00, 'z'), (9, 'd', 3, 5d, 4.00, 'y') AS t(id, g, n, x, m, s);
CREATE OR REPLACE TEMP VIEW odd AS SELECT * FROM VALUES
  (1, double('nan')), (1, 1d), (1, 2d), (2, double('inf')), (3, double('inf')), (3, 1d), (3, 2d), (3, double('-inf')), (4, double('nan')) AS t(g, x);

-- case: ranks
SELECT id, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w FROM marks WINDOW w AS (PARTITION BY g ORDER BY n);
-- schema: id int not null, RANK() OVER (PARTITION BY g ORDER BY n ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) int not null, DENSE_RANK() OVER (PARTITION BY g ORDER BY n ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) int not null, PERCENT_RANK() OVER (PARTITION BY g ORDER BY n ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) double not null, cume_dist() OVER (PARTITION BY g ORDER BY n ASC NULLS FIRST RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) double not null
-- row: 1, 3, 3, 0.5, 0.8
-- row: 2, 1, 1, 0.0, 0.2
-- row: 3, 5, 4, 1.0, 1.0
-- row: 4, 3, 3, 0.5, 0.8
-- row: 5, 2, 2, 0.25, 0.4
-- row: 6, 1, 1, 0.0, 1.0
-- row: 7, 1, 1, 0.0, 1.0
-- row: 8, 1, 1, 0.0, 0.5
-- row: 9, 2, 2, 1.0, 1.0

-- case: tiles
SELECT id, ntile(4) OVER w, ntile(20) OVER w, row_number() OVER w FROM marks WINDOW w AS (ORDER BY id);
-- schema: id int not null, ntile(4) OVER (ORDER BY id ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) int not null, ntile(20) OVER (ORDER BY id ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) int not null, row_number() OVER (ORDER BY id ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) int not null
-- row: 1, 1, 1, 1
-- row: 2, 1, 2, 2
-- row: 3, 1, 3, 3
-- row: 4, 2, 4, 4
-- row: 5, 2, 5, 5
-- row: 6, 3, 6, 6
-- row: 7, 3, 7, 7
-- row: 8, 4, 8, 8
-- row: 9, 4, 9, 9

-- case: offsets
SELECT id, lag(n) OVER w, lead(n, 2, -1) OVER w, lag(n, -1, id * 1.5) OVER w AS back, lag(n, 0) OVER w, lead(s, 1, 7) OVER w FROM marks WINDOW w AS (ORDER BY id);
-- schema: id int not null, lag(n, 1, NULL) OVER (ORDER BY id ASC NULLS FIRST ROWS BETWEEN -1 FOLLOWING AND -1 FOLLOWING) int, lead(n, 2, -1) OVER (ORDER BY id ASC NULLS FIRST ROWS BETWEEN 2 FOLLOWING AND 2 FOLLOWING) int, back int, lag(n, 0, NULL) OVER (ORDER BY id ASC NULLS FIRST ROWS BETWEEN 0 FOLLOWING AND 0 FOLLOWING) int, lead(s, 1, 7) OVER (ORDER BY id ASC NULLS FIRST ROWS BETWEEN 1 FOLLOWING AND 1 FOLLOWING) string
-- row: 1, None, 9, None, 4, None
-- row: 2, 4, 4, 9, None, 'r'
-- row: 3, None, 1, 4, 9, 'q'
-- row: 4, 9, 6, 1, 4, 'p'
-- row: 5, 4, None, 6, 1, ''
-- row: 6, 1, 2, None, 6, None
-- row: 7, 6, 3, 2, None, 'z'
-- row: 8, None, -1, 3, 2, 'y'
-- row: 9, 2, -1, 13, 3, '7'

-- case: offsets that skip NULL
SELECT id, lag(n) IGNORE NULLS OVER w AS a, lead(n, 2, -1) IGNORE NULLS OVER w AS b, lag(n, 0) IGNORE NULLS OVER w AS c, nth_value(n, 2) IGNORE NULLS OVER w, nth_value(n, 2) OVER w FROM marks WINDOW w AS (ORDER BY id);
-- schema: id int not null, a int, b int, c int, nth_value(n, 2) ignore nulls OVER (ORDER BY id ASC NULLS FIRST RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) int, nth_value(n, 2) OVER (ORDER BY id ASC NULLS FIRST RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) int
-- row: 1, None, 4, 4, None, None
-- row: 2, 4, 4, None, None, None
-- row: 3, 4, 1, 9, 9, None
-- row: 4, 9, 6, 4, 9, None
-- row: 5, 4, 2, 1, 9, None
-- row: 6, 1, 3, 6, 9, None
-- row: 7, 6, 3, None, 9, None
-- row: 8, 6, -1, 2, 9, None
-- row: 9, 2, -1, 3, 9, None

-- case: counters
SELECT id, counter_diff(n) OVER w, counter_diff(m) OVER w, counter_diff(id, timestamp_seconds(id div 4)) OVER w AS c FROM marks WINDOW w AS (ORDER BY id);
-- schema: id int not null, counter_diff(n) OVER (ORDER BY id ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) int, counter_diff(m) OVER (ORDER BY id ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) decimal(4,2), c int
-- row: 1, None, None, None
-- row: 2, None, None, 1
-- row: 3, 5, None, 1
-- row: 4, None, 0.00, None
-- row: 5, None, 6.50, 1
-- row: 6, 5, None, 1
-- row: 7, None, None, 1
-- row: 8, None, 1.99, None
-- row: 9, 1, 1.00, 1

-- case: a counter is not negative
SELECT counter_diff(x) OVER (ORDER BY id) FROM marks;
-- error: COUNTER_DIFF_NEGATIVE_COUNTER_VALUE

-- case: there is at least one tile
SELECT ntile(0) OVER (ORDER BY id) FROM marks;
-- error: DATATYPE_MISMATCH

-- case: rows are counted from 1
SELECT nth_value(n, 0) OVER (ORDER BY id) FROM marks;
-- error: DATATYPE_MISMATCH

-- case: the default has the value's type
SELECT lag(n, 1, array(1)) OVER (ORDER BY id) FROM marks;
-- error: DATATYPE_MISMATCH
