CREATE OR REPLACE TEMP VIEW marks AS SELECT * FROM VALUES
  (1, 'a', 4, 1.5d, 10.25, 'p'), (2, 'a', NULL, 2d, NULL, NULL), (3, 'a', 9, -3d, 0.50, 'r'), (4, 'a', 4, 8d, 0.50, 'q'), (5, 'a', 1, NULL, 7.00, 'p'),
  (6, 'b', 6, 1d, 1.01, ''), (7, 'c', NULL, NULL, NULL, NULL), (8, 'd', 2, 5d, 3.00, 'z'), (9, 'd', 3, 5d, 4.00, 'y') AS t(id, g, n, x, m, s);
CREATE OR REPLACE TEMP VIEW odd AS SELECT * FROM VALUES
  (1, double('nan')), (1, 1d), (1, 2d), (2, double('inf')), (3, double('inf')), (3, 1d), (3, 2d), (3, double('-inf')), (4, double('nan')) AS t(g, x);

-- case: extremes
SELECT g, min(s), max(m), min_by(s, x), max_by(n, m), max_by(s, id, 2), min_by(n, id, 3) FROM marks GROUP BY g;
-- schema: g string not null, min(s) string, max(m) decimal(4,2), min_by(s, x) string, max_by(n, m) int, max_by(s, id, 2) array<string>, min_by(n, id, 3) array<int>
-- row: 'a', 'p', 10.25, 'r', 4, ['p', 'q'], [4, None, 9]
-- row: 'b', '', 1.01, '', 6, [''], [6]
-- row: 'c', None, None, None, None, [None], [None]
-- row: 'd', 'y', 4.00, 'y', 3, ['y', 'z'], [2, 3]

-- case: extremes of no rows
SELECT min(s), max(m), min_by(s, x), max_by(n, m), max_by(s, id, 2), min_by(n, id, 3) FROM marks WHERE id < 0;
-- schema: min(s) string, max(m) decimal(4,2), min_by(s, x) string, max_by(n, m) int, max_by(s, id, 2) array<string>, min_by(n, id, 3) array<int>
-- row: None, None, None, None, None, None

-- case: extremes with FILTER
SELECT min(s) FILTER (WHERE id % 3 > 0) AS c0, max(m) FILTER (WHERE id % 3 > 0) AS c1, min_by(s, x) FILTER (WHERE id % 3 > 0) AS c2, max_by(n, m) FILTER (WHERE id % 3 > 0) AS c3, max_by(s, id, 2) FILTER (WHERE id % 3 > 0) AS c4, min_by(n, id, 3) FILTER (WHERE id % 3 > 0) AS c5 FROM marks;
-- schema: c0 string, c1 decimal(4,2), c2 string, c3 int, c4 array<string>, c5 array<int>
-- row: 'p', 10.25, 'p', 4, ['z', None], [4, None, 4]

-- case: extremes over a sliding frame
SELECT id, min(s) OVER w AS c0, max(m) OVER w AS c1, min_by(s, x) OVER w AS c2, max_by(n, m) OVER w AS c3, max_by(s, id, 2) OVER w AS c4, min_by(n, id, 3) OVER w AS c5 FROM marks WINDOW w AS (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING);
-- schema: id int not null, c0 string, c1 decimal(4,2), c2 string, c3 int, c4 array<string>, c5 array<int>
-- row: 1, None, None, None, None, None, None
-- row: 2, 'p', 10.25, 'p', 4, ['p'], [4]
-- row: 3, 'p', 10.25, 'p', 4, [None, 'p'], [4, None]
-- row: 4, 'p', 10.25, 'r', 4, ['r', None], [4, None, 9]
-- row: 5, 'q', 0.50, 'r', 4, ['q', 'r'], [None, 9, 4]
-- row: 6, 'p', 7.00, 'r', 1, ['p', 'q'], [9, 4, 1]
-- row: 7, '', 7.00, '', 1, ['', 'p'], [4, 1, 6]
-- row: 8, '', 7.00, '', 1, [None, ''], [1, 6, None]
-- row: 9, '', 3.00, '', 2, ['z', None], [6, None, 2]

-- case: NaN is the largest
SELECT g, min(x), max(x), max_by(x, x), min_by(x, x) FROM odd GROUP BY g;
-- schema: g int not null, min(x) double, max(x) double, max_by(x, x) double, min_by(x, x) double
-- row: 1, 1.0, nan, nan, 1.0
-- row: 2, inf, inf, inf, inf
-- row: 3, -inf, inf, inf, -inf
-- row: 4, nan, nan, nan, nan

-- case: NULL is first inside arrays and structs
SELECT min(a), max(a), min(struct(a[1] AS v)) AS s, max(struct(a[1] AS v)) AS t, min_by(id, a), max_by(id, a) FROM VALUES (1, array(1, 2)), (2, array(1, NULL)), (3, array(1, 0)) AS t(id, a);
-- schema: min(a) array<int>, max(a) array<int>, s struct<v:int>, t struct<v:int>, min_by(id, a) int, max_by(id, a) int
-- row: [1, None], [1, 2], (None), (2), 2, 1

-- case: of rows that tie, the last
SELECT max_by(id, 1), min_by(id, 1) FROM range(0, 5, 1, 1);
-- schema: max_by(id, 1) bigint, min_by(id, 1) bigint
-- row: 4, 4

-- case: maps have no order
SELECT max(map(1, 2));
-- error: DATATYPE_MISMATCH

-- case: first and last
SELECT id % 2 AS k, first(n), last(n), first(n, true), last_value(n) IGNORE NULLS, any_value(n, true), first_value(n) FILTER (WHERE id > 2) FROM (SELECT id, if(id IN (0, 3, 7), NULL, id) AS n FROM range(0, 8, 1, 1)) GROUP BY 1;
-- schema: k bigint, first(n) bigint, last(n) bigint, first(n) bigint, last(n) bigint, any_value(n) bigint, first_value(n) FILTER (WHERE (id > 2)) bigint
-- row: 0, None, 6, 2, 6, 2, 4
-- row: 1, 1, None, 1, 5, 1, None

-- case: first and last over frames
SELECT id, first(n) OVER w AS a, last(n) OVER w AS b, first(n, true) OVER w AS c, last(n) IGNORE NULLS OVER w AS d, last(n) FILTER (WHERE id < 3) OVER w AS e, any_value(n, true) OVER w AS f FROM marks WINDOW w AS (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW);
-- schema: id int not null, a int, b int, c int, d int, e int, f int
-- row: 1, 4, 4, 4, 4, 4, 4
-- row: 2, 4, None, 4, 4, None, 4
-- row: 3, None, 9, 9, 9, None, 9
-- row: 4, 9, 4, 9, 4, None, 9
-- row: 5, 4, 1, 4, 1, None, 4
-- row: 6, 1, 6, 1, 6, None, 1
-- row: 7, 6, None, 6, 6, None, 6
-- row: 8, None, 2, 2, 2, None, 2
-- row: 9, 2, 3, 2, 3, None, 2

-- case: modes
SELECT g, mode(n, true), mode(s, true), mode() WITHIN GROUP (ORDER BY m DESC), mode() WITHIN GROUP (ORDER BY x) FROM marks GROUP BY g;
-- schema: g string not null, mode() WITHIN GROUP (ORDER BY n DESC) int, mode() WITHIN GROUP (ORDER BY s DESC) string, mode() WITHIN GROUP (ORDER BY m) decimal(4,2), mode() WITHIN GROUP (ORDER BY x DESC) double
-- row: 'a', 4, 'p', 0.50, -3.0
-- row: 'b', 6, '', 1.01, 1.0
-- row: 'c', None, None, None, None
-- row: 'd', 2, 'y', 4.00, 5.0

-- case: modes of no rows
SELECT mode(n, true), mode(s, true), mode() WITHIN GROUP (ORDER BY m DESC), mode() WITHIN GROUP (ORDER BY x) FROM marks WHERE id < 0;
-- schema: mode() WITHIN GROUP (ORDER BY n DESC) int, mode() WITHIN GROUP (ORDER BY s DESC) string, mode() WITHIN GROUP (ORDER BY m) decimal(4,2), mode() WITHIN GROUP (ORDER BY x DESC) double
-- row: None, None, None, None

-- case: modes with FILTER
SELECT mode(n, true) FILTER (WHERE id % 3 > 0) AS c0, mode(s, true) FILTER (WHERE id % 3 > 0) AS c1, mode() WITHIN GROUP (ORDER BY m DESC) FILTER (WHERE id % 3 > 0) AS c2, mode() WITHIN GROUP (ORDER BY x) FILTER (WHERE id % 3 > 0) AS c3 FROM marks;
-- schema: c0 int, c1 string, c2 decimal(4,2), c3 double
-- row: 4, 'p', 10.25, 1.5

-- case: modes over a sliding frame
SELECT id, mode(n, true) OVER w AS c0, mode(s, true) OVER w AS c1, mode() WITHIN GROUP (ORDER BY m DESC) OVER w AS c2, mode() WITHIN GROUP (ORDER BY x) OVER w AS c3 FROM marks WINDOW w AS (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING);
-- schema: id int not null, c0 int, c1 string, c2 decimal(4,2), c3 double
-- row: 1, None, None, None, None
-- row: 2, 4, 'p', 10.25, 1.5
-- row: 3, 4, 'p', 10.25, 1.5
-- row: 4, 4, 'p', 10.25, -3.0
-- row: 5, 4, 'q', 0.50, -3.0
-- row: 6, 1, 'p', 0.50, -3.0
-- row: 7, 1, '', 7.00, 1.0
-- row: 8, 1, '', 7.00, 1.0
-- row: 9, 2, '', 3.00, 1.0

-- case: the one commonest value
SELECT mode(n), mode(s), mode(array(n, 1)) FILTER (WHERE n > 0) AS a FROM marks;
-- schema: mode(n) int, mode(s) string, a array<int>
-- row: 4, 'p', [4, 1]

-- case: mode takes an argument or an order
SELECT mode(n) WITHIN GROUP (ORDER BY n) FROM marks;
-- error: INVALID_WITHIN_GROUP_EXPRESSION
