CREATE OR REPLACE TEMP VIEW marks AS SELECT * FROM VALUES
  (1, 'a', 4, 1.5d, 10.25, 'p'), (2, 'a', NULL, 2d, NULL, NULL), (3, 'a', 9, -3d, 0.50, 'r'), (4, 'a', 4, 8d, 0.50, 'q'), (5, 'a', 1, NULL, 7.00, 'p'),
  (6, 'b', 6, 1d, 1.01, ''), (7, 'c', NULL, NULL, NULL, NULL), (8, 'd', 2, 5d, 3.00, 'z'), (9, 'd', 3, 5d, 4.00, 'y') AS t(id, g, n, x, m, s);
CREATE OR REPLACE TEMP VIEW odd AS SELECT * FROM VALUES
  (1, double('nan')), (1, 1d), (1, 2d), (2, double('inf')), (3, double('inf')), (3, 1d), (3, 2d), (3, double('-inf')), (4, double('nan')) AS t(g, x);

-- case: lists keep the order of the input
SELECT id % 2 AS k, collect_list(n), array_agg(n) RESPECT NULLS, listagg(n), string_agg(n, '{0}''') FROM (SELECT id, nullif(9 - id, 6) AS n FROM range(0, 7, 1, 1)) GROUP BY 1;
-- schema: k bigint, collect_list(n) array<bigint> not null, collect_list(n) RESPECT NULLS array<bigint> not null, listagg(n, NULL) string, string_agg(n, {0}') string
-- row: 0, [9, 7, 5, 3], [9, 7, 5, 3], '9753', "9{0}'7{0}'5{0}'3"
-- row: 1, [8, 4], [8, None, 4], '84', "8{0}'4"

-- case: sets
SELECT g, collect_set(n), sort_array(collect_set(s) RESPECT NULLS), sort_array(collect_list(DISTINCT m)), sort_array(collect_union(array(n, 1))), sort_array(collect_union(array(n, 1)) RESPECT NULLS) FROM marks GROUP BY g;
-- schema: g string not null, collect_set(n) array<int> not null, sort_array(collect_set(s) RESPECT NULLS, true) array<string> not null, sort_array(collect_list(DISTINCT m), true) array<decimal(4,2)> not null, sort_array(collect_union(array(n, 1)), true) array<int> not null, sort_array(collect_union(array(n, 1)) RESPECT NULLS, true) array<int> not null
-- row: 'a', [1, 4, 9], [None, 'p', 'q', 'r'], [0.50, 7.00, 10.25], [1, 4, 9], [None, 1, 4, 9]
-- row: 'b', [6], [''], [1.01], [1, 6], [1, 6]
-- row: 'c', [], [None], [], [1], [None, 1]
-- row: 'd', [2, 3], ['y', 'z'], [3.00, 4.00], [1, 2, 3], [1, 2, 3]

-- case: no rows
SELECT collect_list(n), collect_set(n), collect_union(array(n)), listagg(s) FROM marks WHERE id < 0;
-- schema: collect_list(n) array<int> not null, collect_set(n) array<int> not null, collect_union(array(n)) array<int> not null, listagg(s, NULL) string
-- row: [], [], [], None

-- case: one NaN and one zero
SELECT sort_array(collect_set(x)) FROM VALUES (0d), (-0d), (double('nan')), (sqrt(-1)) AS t(x);
-- schema: sort_array(collect_set(x), true) array<double> not null
-- row: [0.0, nan]

-- case: maps make no set
SELECT collect_set(map(1, 2));
-- error: DATATYPE_MISMATCH

-- case: over frames
SELECT id, collect_list(s) OVER w AS a, sort_array(collect_set(n) OVER w) AS b, listagg(s, '-') OVER w AS c FROM marks WINDOW w AS (PARTITION BY g ORDER BY id DESC);
-- schema: id int not null, a array<string> not null, b array<int> not null, c string
-- row: 1, ['p', 'q', 'r', 'p'], [1, 4, 9], 'p-q-r-p'
-- row: 2, ['p', 'q', 'r'], [1, 4, 9], 'p-q-r'
-- row: 3, ['p', 'q', 'r'], [1, 4, 9], 'p-q-r'
-- row: 4, ['p', 'q'], [1, 4], 'p-q'
-- row: 5, ['p'], [1], 'p'
-- row: 6, [''], [6], ''
-- row: 7, [], [], None
-- row: 8, ['y', 'z'], [2, 3], 'y-z'
-- row: 9, ['y'], [3], 'y'

-- case: joined in a given order
SELECT g, listagg(s, '|') WITHIN GROUP (ORDER BY n DESC, id), listagg(DISTINCT s) WITHIN GROUP (ORDER BY s DESC), listagg(binary(s), X'00') WITHIN GROUP (ORDER BY x NULLS LAST) AS b FROM marks GROUP BY g;
-- schema: g string not null, listagg(s, |) WITHIN GROUP (ORDER BY n DESC NULLS LAST, id ASC NULLS FIRST) string, listagg(DISTINCT s, NULL) WITHIN GROUP (ORDER BY s DESC NULLS LAST) string, b binary
-- row: 'a', 'r|p|q|p', 'rqp', b'r\x00p\x00q\x00p'
-- row: 'b', '', '', b''
-- row: 'c', None, None, None
-- row: 'd', 'y|z', 'zy', b'z\x00y'

-- case: DISTINCT is sorted by its values
SELECT listagg(DISTINCT s) WITHIN GROUP (ORDER BY id) FROM marks;
-- error: INVALID_WITHIN_GROUP_EXPRESSION

-- case: an order of its own needs a whole partition
SELECT listagg(s) WITHIN GROUP (ORDER BY id) OVER (ORDER BY id) FROM marks;
-- error: INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC

-- case: the delimiter is constant
SELECT listagg(s, g) FROM marks;
-- error: DATATYPE_MISMATCH

-- case: string_agg with an order is named as listagg
SELECT string_agg(x), string_agg(x) WITHIN GROUP (ORDER BY x) FROM VALUES ('a') AS letters(x);
-- schema: string_agg(x, NULL) string, listagg(x, NULL) WITHIN GROUP (ORDER BY x ASC NULLS FIRST) string
-- row: 'a', 'a'
