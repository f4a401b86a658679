CREATE OR REPLACE TEMP VIEW a AS SELECT * FROM VALUES (1, array(3, 1, 3, 2), array(2, 9), 3), (2, array(NULL, 4, NULL), array(NULL), 4), (3, array(), array(1), NULL), (4, NULL, array(), 1), (5, array(7), NULL, -1) t(id, xs, ys, x);

-- case: sizes
SELECT id, size(xs), cardinality(xs), array_size(xs), size(NULL) FROM a;
-- schema: id int not null, size(xs) int, cardinality(xs) int, array_size(xs) int, size(NULL) int
-- row: 1, 4, 4, 4, None
-- row: 2, 3, 3, 3, None
-- row: 3, 0, 0, 0, None
-- row: 4, None, None, None, None
-- row: 5, 1, 1, 1, None

-- case: the size of NULL with ANSI off
-- set: spark.sql.ansi.enabled=false
SELECT id, size(xs), array_size(xs), size(map(1, 2)) FROM a;
-- schema: id int not null, size(xs) int not null, array_size(xs) int, size(map(1, 2)) int not null
-- row: 1, 4, 4, 1
-- row: 2, 3, 3, 1
-- row: 3, 0, 0, 1
-- row: 4, -1, None, 1
-- row: 5, 1, 1, 1

-- case: searching
SELECT id, array_contains(xs, x), array_contains(xs, 2.0), array_position(xs, x), array_max(xs), array_min(xs) FROM a;
-- schema: id int not null, array_contains(xs, x) boolean, array_contains(xs, 2.0) boolean, array_position(xs, x) bigint, array_max(xs) int, array_min(xs) int
-- row: 1, True, True, 1, 3, 1
-- row: 2, True, None, 2, 4, 4
-- row: 3, None, False, None, None, None
-- row: 4, None, None, None, None, None
-- row: 5, False, False, 0, 7, 7

-- case: an untyped NULL can't be searched for
SELECT array_contains(xs, NULL) FROM a;
-- error: DATATYPE_MISMATCH

-- case: a string is no number in a search
SELECT array_contains(xs, '1') FROM a;
-- error: DATATYPE_MISMATCH

-- case: elements by position
SELECT id, try_element_at(xs, x), try_element_at(xs, -2), get(xs, x), get(xs, 0), element_at(array(1, NULL), -2) FROM a;
-- schema: id int not null, try_element_at(xs, x) int, try_element_at(xs, -2) int, get(xs, x) int, get(xs, 0) int, element_at(array(1, NULL), -2) int not null
-- row: 1, 3, 3, 2, 3, 1
-- row: 2, None, 4, None, None, 1
-- row: 3, None, None, None, None, 1
-- row: 4, None, None, None, None, 1
-- row: 5, 7, None, None, 7, 1

-- case: element_at outside the array
SELECT element_at(xs, -2) FROM a;
-- error: INVALID_ARRAY_INDEX_IN_ELEMENT_AT

-- case: element_at outside the array with ANSI off
-- set: spark.sql.ansi.enabled=false
SELECT id, element_at(xs, x) FROM a;
-- schema: id int not null, element_at(xs, x) int
-- row: 1, 3
-- row: 2, None
-- row: 3, None
-- row: 4, None
-- row: 5, 7

-- case: the index zero
SELECT try_element_at(xs, id - 1) FROM a;
-- error: INVALID_INDEX_OF_ZERO

-- case: adding and removing
SELECT id, array_append(xs, x), array_prepend(xs, 0L), array_remove(xs, x), array_compact(xs), array_repeat(xs, x) FROM a;
-- schema: id int not null, array_append(xs, x) array<int>, array_prepend(xs, 0) array<bigint>, array_remove(xs, x) array<int>, array_compact(xs) array<int>, array_repeat(xs, x) array<array<int>>
-- row: 1, [3, 1, 3, 2, 3], [0, 3, 1, 3, 2], [1, 2], [3, 1, 3, 2], [[3, 1, 3, 2], [3, 1, 3, 2], [3, 1, 3, 2]]
-- row: 2, [None, 4, None, 4], [0, None, 4, None], [None, None], [4], [[None, 4, None], [None, 4, None], [None, 4, None], [None, 4, None]]
-- row: 3, [None], [0], None, [], None
-- row: 4, None, None, None, None, [None]
-- row: 5, [7, -1], [0, 7], [7], [7], []

-- case: a decimal does not widen an integer array
SELECT array_append(xs, 1.5) FROM a;
-- error: DATATYPE_MISMATCH

-- case: inserting
SELECT id, array_insert(xs, x, 0), array_insert(xs, -3, x), array_insert(xs, 6, 0), array_insert(xs, -5, 0) FROM a;
-- schema: id int not null, array_insert(xs, x, 0) array<int>, array_insert(xs, -3, x) array<int>, array_insert(xs, 6, 0) array<int>, array_insert(xs, -5, 0) array<int>
-- row: 1, [3, 1, 0, 3, 2], [3, 1, 3, 3, 2], [3, 1, 3, 2, None, 0], [0, 3, 1, 3, 2]
-- row: 2, [None, 4, None, 0], [None, 4, 4, None], [None, 4, None, None, None, 0], [0, None, None, 4, None]
-- row: 3, None, [None, None, None], [None, None, None, None, None, 0], [0, None, None, None, None]
-- row: 4, None, None, None, None
-- row: 5, [7, 0], [-1, None, 7], [7, None, None, None, None, 0], [0, None, None, None, 7]

-- case: inserting with the old negative index
-- set: spark.sql.legacy.negativeIndexInArrayInsert=true
SELECT id, array_insert(xs, -1, 0), array_insert(xs, -4, 0) FROM a;
-- schema: id int not null, array_insert(xs, -1, 0) array<int>, array_insert(xs, -4, 0) array<int>
-- row: 1, [3, 1, 3, 0, 2], [0, 3, 1, 3, 2]
-- row: 2, [None, 4, 0, None], [0, None, None, 4, None]
-- row: 3, [0, None], [0, None, None, None, None]
-- row: 4, None, None
-- row: 5, [0, 7], [0, None, None, None, 7]

-- case: inserting at zero
SELECT array_insert(xs, 0, 1) FROM a;
-- error: INVALID_INDEX_OF_ZERO

-- case: slices
SELECT id, slice(xs, x, 2), slice(xs, -2, 5), slice(xs, -4, 2), slice(xs, 2, 0), slice(xs, 2, 2147483640) FROM a;
-- schema: id int not null, slice(xs, x, 2) array<int>, slice(xs, -2, 5) array<int>, slice(xs, -4, 2) array<int>, slice(xs, 2, 0) array<int>, slice(xs, 2, 2147483640) array<int>
-- row: 1, [3, 2], [3, 2], [3, 1], [], [1, 3, 2]
-- row: 2, [], [4, None], [], [], [4, None]
-- row: 3, None, [], [], [], []
-- row: 4, None, None, None, None, None
-- row: 5, [7], [], [], [], []

-- case: a slice of negative length
SELECT slice(xs, 1, x) FROM a;
-- error: INVALID_PARAMETER_VALUE

-- case: combining
SELECT id, concat(xs, ys), xs || array(1.5), reverse(xs), flatten(array(xs, ys)), arrays_zip(xs, ys, array('z')) FROM a;
-- schema: id int not null, concat(xs, ys) array<int>, concat(xs, array(1.5)) array<decimal(11,1)>, reverse(xs) array<int>, flatten(array(xs, ys)) array<int>, arrays_zip(xs, ys, array(z)) array<struct<xs:int,ys:int,2:string>>
-- row: 1, [3, 1, 3, 2, 2, 9], [3.0, 1.0, 3.0, 2.0, 1.5], [2, 3, 1, 3], [3, 1, 3, 2, 2, 9], [(3, 2, 'z'), (1, 9, None), (3, None, None), (2, None, None)]
-- row: 2, [None, 4, None, None], [None, 4.0, None, 1.5], [None, 4, None], [None, 4, None, None], [(None, None, 'z'), (4, None, None), (None, None, None)]
-- row: 3, [1], [1.5], [], [1], [(None, 1, 'z')]
-- row: 4, None, None, None, None, None
-- row: 5, None, [7.0, 1.5], [7], None, None

-- case: a delimiter must be a string
SELECT id, array_join(xs, '-'), array_join(xs, x), array_join(xs, 'é', '?'), array_join(xs, ',', x) FROM a;
-- error: DATATYPE_MISMATCH

-- case: sets
SELECT id, array_distinct(xs), array_union(xs, ys), array_intersect(xs, ys), array_except(xs, ys), arrays_overlap(xs, ys) FROM a;
-- schema: id int not null, array_distinct(xs) array<int>, array_union(xs, ys) array<int>, array_intersect(xs, ys) array<int>, array_except(xs, ys) array<int>, arrays_overlap(xs, ys) boolean
-- row: 1, [3, 1, 2], [3, 1, 2, 9], [2], [3, 1], True
-- row: 2, [None, 4], [None, 4], [None], [4], None
-- row: 3, [], [1], [], [], False
-- row: 4, None, None, None, None, None
-- row: 5, [7], None, None, None, None

-- case: sets of NaN and zeros
SELECT array_distinct(v) AS d, array_except(v, array(0D)) AS e, array_position(v, double('nan')) AS p, array_max(v) AS m FROM VALUES (array(-0D, double('nan'), 0D, double('nan'), 1D)) t(v);
-- schema: d array<double> not null, e array<double> not null, p bigint, m double
-- row: [0.0, nan, 1.0], [nan, 1.0], 2, nan

-- case: sets of structs with NULLs
SELECT array_distinct(v) AS d, array_remove(v, v[0]) AS r, array_contains(v, v[0]) AS c FROM VALUES (array(struct(1, int(NULL)), struct(1, 2), struct(1, int(NULL)))) t(v);
-- schema: d array<struct<col1:int,col2:int>> not null, r array<struct<col1:int,col2:int>>, c boolean
-- row: [(1, None), (1, 2)], [(1, 2)], True

-- case: sets need one type
SELECT array_union(xs, array('a')) FROM a;
-- error: DATATYPE_MISMATCH

-- case: sorting
SELECT id, sort_array(xs), sort_array(xs, false), array_sort(xs) FROM a;
-- schema: id int not null, sort_array(xs, true) array<int>, sort_array(xs, false) array<int>, array_sort(xs, lambdafunction((IF(((namedlambdavariable() IS NULL) AND (namedlambdavariable() IS NULL)), 0, (IF((namedlambdavariable() IS NULL), 1, (IF((namedlambdavariable() IS NULL), -1, (IF((namedlambdavariable() < namedlambdavariable()), -1, (IF((namedlambdavariable() > namedlambdavariable()), 1, 0)))))))))), namedlambdavariable(), namedlambdavariable())) array<int>
-- row: 1, [1, 2, 3, 3], [3, 3, 2, 1], [1, 2, 3, 3]
-- row: 2, [None, None, 4], [4, None, None], [4, None, None]
-- row: 3, [], [], []
-- row: 4, None, None, None
-- row: 5, [7], [7], [7]

-- case: NULL is least inside nested values
SELECT sort_array(v) AS a, sort_array(v, false) AS d, array_sort(v) AS s, array_min(v) AS lo, array_max(v) AS hi, v[0] < v[1] AS lt FROM VALUES (array(array(1, NULL), array(1, 0), NULL, array(NULL), array(), array(1))) t(v);
-- schema: a array<array<int>> not null, d array<array<int>> not null, s array<array<int>> not null, lo array<int>, hi array<int>, lt boolean
-- row: [None, [], [None], [1], [1, None], [1, 0]], [[1, 0], [1, None], [1], [None], [], None], [[], [None], [1], [1, None], [1, 0], None], [], [1, 0], True

-- case: NULL fields sort first
SELECT sort_array(array(struct(2, 'a'), struct(int(NULL), 'b'), struct(2, string(NULL)))) AS s;
-- schema: s array<struct<col1:int,col2:string>> not null
-- row: [(None, 'b'), (2, None), (2, 'a')]

-- case: maps have no order
SELECT sort_array(array(map(1, 2)));
-- error: DATATYPE_MISMATCH

-- case: integer sequences
SELECT sequence(a, b) AS s, sequence(a, b, (b - a) * 2) AS w, sequence(1Y, 7Y, 3Y) AS y FROM VALUES (1, 4), (2, -1), (5, 5), (NULL, 1) t(a, b);
-- schema: s array<int>, w array<int>, y array<tinyint> not null
-- row: None, None, [1, 4, 7]
-- row: [1, 2, 3, 4], [1], [1, 4, 7]
-- row: [2, 1, 0, -1], [2], [1, 4, 7]
-- row: [5], [5], [1, 4, 7]

-- case: a step in the wrong direction
SELECT sequence(1, id + 1, -1) FROM a;
-- error: any

-- case: a sequence that is too long
SELECT sequence(0, id * 9000000000) FROM a;
-- error: COLLECTION_SIZE_LIMIT_EXCEEDED

-- case: date sequences
SELECT sequence(d, d + 2) AS a, sequence(d, d - 2) AS b, sequence(d, d + 95, INTERVAL 1 MONTH) AS m, sequence(d, d + 5, INTERVAL 36 HOURS) AS h, sequence(d, d - 70, make_interval(0, -1, 0, -1)) AS c FROM VALUES (DATE '2024-01-31') t(d);
-- schema: a array<date> not null, b array<date> not null, m array<date> not null, h array<date> not null, c array<date> not null
-- row: [2024-01-31, 2024-02-01, 2024-02-02], [2024-01-31, 2024-01-30, 2024-01-29], [2024-01-31, 2024-02-29, 2024-03-31, 2024-04-30], [2024-01-31, 2024-02-01, 2024-02-03, 2024-02-04], [2024-01-31, 2023-12-30, 2023-11-28]

-- case: timestamp sequences across a change of the clocks
-- set: spark.sql.session.timeZone=Europe/Paris
SELECT string(sequence(s, e)) AS d, string(sequence(s, e, INTERVAL 20 HOURS)) AS h, string(sequence(e, s, INTERVAL -25 HOURS)) AS b, string(sequence(s::timestamp_ntz, e::timestamp_ntz)) AS n FROM VALUES (TIMESTAMP '2024-03-30 12:00:00', TIMESTAMP '2024-04-01 12:00:00') t(s, e);
-- schema: d string not null, h string not null, b string not null, n string not null
-- row: '[2024-03-30 12:00:00, 2024-03-31 12:00:00, 2024-04-01 12:00:00]', '[2024-03-30 12:00:00, 2024-03-31 09:00:00, 2024-04-01 05:00:00]', '[2024-04-01 12:00:00, 2024-03-31 11:00:00]', '[2024-03-30 12:00:00, 2024-03-31 12:00:00, 2024-04-01 12:00:00]'

-- case: dates can't step by hours
SELECT sequence(DATE '2024-01-01', DATE '2024-01-02', INTERVAL 1 HOUR);
-- error: any

-- case: decimals make no sequence
SELECT sequence(1.0, 2);
-- error: DATATYPE_MISMATCH

-- case: shuffling keeps the elements
SELECT id, sort_array(shuffle(xs)), size(shuffle(xs, 3)) FROM a;
-- schema: id int not null, sort_array(shuffle(xs), true) array<int>, size(shuffle(xs)) int
-- row: 1, [1, 2, 3, 3], 4
-- row: 2, [None, None, 4], 3
-- row: 3, [], 0
-- row: 4, None, None
-- row: 5, [7], 1

-- case: vectors
SELECT vector_inner_product(u, v), vector_l2_distance(u, v), vector_cosine_similarity(u, v), vector_norm(u), vector_norm(v, 1F), vector_normalize(u, float('inf')) FROM VALUES (array(3F, -4F), array(1F, 2F)), (array(0F), array(1F)), (array(NULL, 1F), array(1F, 1F)), (array(), array()), (NULL, array(1F)) t(u, v);
-- schema: vector_inner_product(u, v) float, vector_l2_distance(u, v) float, vector_cosine_similarity(u, v) float, vector_norm(u, 2.0) float, vector_norm(v, 1.0) float, vector_normalize(u, inf) array<float>
-- row: -5.0, 6.3245553970337, -0.44721359014511, 5.0, 3.0, [0.75, -1.0]
-- row: 0.0, 0.0, None, 0.0, 0.0, []
-- row: 0.0, 1.0, None, 0.0, 1.0, None
-- row: None, None, None, None, 1.0, None
-- row: None, None, None, None, 2.0, None

-- case: vectors over rows
SELECT k, vector_sum(v), vector_avg(v) FROM VALUES (1, array(1F, 2F)), (1, array(2F, 6F)), (1, array(1F, NULL)), (2, NULL) t(k, v) GROUP BY k;
-- schema: k int not null, vector_sum(v) array<float>, vector_avg(v) array<float>
-- row: 1, [3.0, 8.0], [1.5, 4.0]
-- row: 2, None, None

-- case: vectors of different lengths
SELECT vector_inner_product(array(1F), array(1F, 2F));
-- error: VECTOR_DIMENSION_MISMATCH

-- case: joining with a delimiter that varies
SELECT id, array_join(xs, '-'), array_join(xs, string(x)), array_join(xs, 'é', '?'), array_join(xs, ',', string(x)) FROM a;
-- schema: id int not null, array_join(xs, -) string, array_join(xs, x) string, array_join(xs, é, ?) string, array_join(xs, ,, x) string
-- row: 1, '3-1-3-2', '3313332', '3é1é3é2', '3,1,3,2'
-- row: 2, '4', '4', '?é4é?', '4,4,4'
-- row: 3, '', None, '', None
-- row: 4, None, None, None, None
-- row: 5, '7', '7', '7', '7'

-- case: vectors are computed in doubles
SELECT vector_norm(a) AS norm, vector_normalize(a) AS unit, vector_inner_product(a, b) AS product,
  vector_l2_distance(a, b) AS distance, vector_cosine_similarity(a, b) AS cosine
FROM VALUES (array(3e38f, 3e38f), array(3e38f, -1f)), (array(1e-30f, 0f), array(1e-30f, 0f)),
  (array(0.1f, 0.7f), array(0.3f, -0.9f)) AS t(a, b);
-- schema: norm float, unit array<float>, product float, distance float, cosine float
-- row: 0.70710676908493, [0.14142136275768, 0.98994946479797], -0.59999996423721, 1.6124515533447, -0.89442718029022
-- row: 1.0000000031711e-30, [1.0, 0.0], 0.0, 0.0, 1.0
-- row: inf, [0.70710676908493, 0.70710676908493], inf, 3.0000000054978e+38, 0.70710676908493
