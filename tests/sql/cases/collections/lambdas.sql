CREATE OR REPLACE TEMP VIEW a AS SELECT * FROM VALUES (1, array(3, 1, 2)), (2, array(NULL, 4)), (3, array()), (4, NULL) t(id, xs);

-- case: transform and filter
SELECT id, transform(xs, (x, i) -> x * i + id), filter(xs, (x, i) -> x > i), transform(xs, x -> filter(xs, y -> y < x)) AS nested FROM a;
-- schema: id int not null, transform(xs, lambdafunction(((namedlambdavariable() * namedlambdavariable()) + id), namedlambdavariable(), namedlambdavariable())) array<int>, filter(xs, lambdafunction((namedlambdavariable() > namedlambdavariable()), namedlambdavariable(), namedlambdavariable())) array<int>, nested array<array<int>>
-- row: 1, [1, 2, 5], [3], [[1, 2], [], [1]]
-- row: 2, [None, 6], [4], [[], []]
-- row: 3, [], [], []
-- row: 4, None, None, None

-- case: exists and forall know three values
SELECT id, exists(xs, x -> x > 3) AS a, exists(xs, x -> x < 2) AS b, forall(xs, x -> x > 1) AS c, forall(xs, x -> x < 4) AS d FROM a;
-- schema: id int not null, a boolean, b boolean, c boolean, d boolean
-- row: 1, False, True, False, True
-- row: 2, True, None, None, False
-- row: 3, False, False, True, True
-- row: 4, None, None, None, None

-- case: exists with two values
-- set: spark.sql.legacy.followThreeValuedLogicInArrayExists=false
SELECT id, exists(xs, x -> x < 2) AS b, exists(xs, x -> 1 / x > 9) AS c FROM a;
-- schema: id int not null, b boolean, c boolean
-- row: 1, True, False
-- row: 2, False, False
-- row: 3, False, False
-- row: 4, None, None

-- case: exists stops at the first hit
SELECT id, exists(xs, x -> 6 / (x - 1) = 3) AS a, forall(xs, x -> 6 / (x - 1) < 3) AS b FROM a;
-- schema: id int not null, a boolean, b boolean
-- row: 1, True, False
-- row: 2, None, None
-- row: 3, False, True
-- row: 4, None, None

-- case: folding
SELECT id, aggregate(xs, 0, (s, x) -> s + x), reduce(xs, '', (s, x) -> concat_ws('.', s, x), s -> length(s)) AS r, aggregate(xs, named_struct('n', 0, 't', 0D), (s, x) -> named_struct('n', s.n + 1, 't', s.t + x), s -> s) AS st FROM a;
-- schema: id int not null, aggregate(xs, 0, lambdafunction((namedlambdavariable() + namedlambdavariable()), namedlambdavariable(), namedlambdavariable()), lambdafunction(namedlambdavariable(), namedlambdavariable())) int, r int, st struct<n:int,t:double>
-- row: 1, 6, 6, (3, 6.0)
-- row: 2, None, 2, (2, None)
-- row: 3, 0, 0, (0, 0.0)
-- row: 4, None, None, None

-- case: a fold keeps its type
SELECT aggregate(xs, 0, (s, x) -> s + 0.5D) FROM a;
-- error: DATATYPE_MISMATCH

-- case: zip_with pads
SELECT id, zip_with(xs, array('a', 'b'), (x, y) -> struct(y, x)) AS z FROM a;
-- schema: id int not null, z array<struct<y:string,x:int>>
-- row: 1, [('a', 3), ('b', 1), (None, 2)]
-- row: 2, [('a', None), ('b', 4)]
-- row: 3, [('a', None), ('b', None)]
-- row: 4, None

-- case: comparators
SELECT id, array_sort(xs, (a, b) -> nvl(b, 0) - nvl(a, 0)) AS d, array_sort(array('bb', 'a', 'cc', 'd', 'aa'), (a, b) -> if(length(a) < length(b), -1, 1)) AS stable FROM a;
-- schema: id int not null, d array<int>, stable array<string> not null
-- row: 1, [3, 2, 1], ['a', 'd', 'bb', 'cc', 'aa']
-- row: 2, [4, None], ['a', 'd', 'bb', 'cc', 'aa']
-- row: 3, [], ['a', 'd', 'bb', 'cc', 'aa']
-- row: 4, None, ['a', 'd', 'bb', 'cc', 'aa']

-- case: a comparator that gives NULL
SELECT array_sort(xs, (a, b) -> a - b) FROM a;
-- error: any

-- case: a condition must be boolean
SELECT filter(xs, x -> x) FROM a;
-- error: DATATYPE_MISMATCH

-- case: explode and its outer form
SELECT id, x, y FROM a LATERAL VIEW explode(xs) p AS x LATERAL VIEW OUTER explode(slice(xs, 3, 1)) q AS y;
-- schema: id int not null, x int, y int
-- row: 1, 1, 2
-- row: 1, 2, 2
-- row: 1, 3, 2
-- row: 2, 4, None
-- row: 2, None, None

-- case: posexplode_outer
SELECT id, posexplode_outer(xs) FROM a;
-- schema: id int not null, pos int, col int
-- row: 1, 0, 3
-- row: 1, 1, 1
-- row: 1, 2, 2
-- row: 2, 0, None
-- row: 2, 1, 4
-- row: 3, None, None
-- row: 4, None, None

-- case: maps explode into two columns
SELECT posexplode(map('k', id, 'j', NULL)), id FROM a WHERE id < 3;
-- schema: pos int not null, key string not null, value int, id int not null
-- row: 0, 'k', 1, 1
-- row: 0, 'k', 2, 2
-- row: 1, 'j', None, 1
-- row: 1, 'j', None, 2

-- case: explode_outer of a map
SELECT id, explode_outer(if(id = 1, map(1, 2), map())) FROM a;
-- schema: id int not null, key int, value int
-- row: 1, 1, 2
-- row: 2, None, None
-- row: 3, None, None
-- row: 4, None, None

-- case: inline
SELECT id, inline_outer(transform(xs, x -> if(x > 1, named_struct('v', x, 'w', array(x)), NULL))) FROM a;
-- schema: id int not null, v int, w array<int>
-- row: 1, 2, [2]
-- row: 1, 3, [3]
-- row: 1, None, None
-- row: 2, 4, [4]
-- row: 2, None, None
-- row: 3, None, None
-- row: 4, None, None

-- case: inline of one field
SELECT * FROM inline(input => array(struct(1), struct(2)));
-- schema: col1 int not null
-- row: 1
-- row: 2

-- case: stack pads
SELECT id, stack(3, id, 'a', NULL, 'b', 7) FROM a WHERE id = 1;
-- schema: id int not null, col0 int, col1 string
-- row: 1, 1, 'a'
-- row: 1, 7, None
-- row: 1, None, 'b'

-- case: stack with more rows than values
SELECT stack(3, 'x');
-- schema: col0 string
-- row: 'x'
-- row: None
-- row: None

-- case: stack needs one type in a column
SELECT stack(2, 1, 'a');
-- error: DATATYPE_MISMATCH

-- case: only collections explode
SELECT explode(NULL);
-- error: DATATYPE_MISMATCH

-- case: nested lambdas that differ only in whose parameter they read
SELECT max(transform(a, x -> transform(array(10), y -> x))) AS p, max(transform(a, x -> transform(array(10), y -> y))) AS q FROM VALUES (array(1, 2)) t(a);
-- schema: p array<array<int>>, q array<array<int>>
-- row: [[1], [2]], [[10], [10]]

-- case: a lambda's parameter is no constant
SELECT transform(array(1, 2), x -> round(1.55, x));
-- error: DATATYPE_MISMATCH

-- case: a comparator sorts short and long arrays alike, and ties keep their order
SELECT array_sort(sequence(1, n), (a, b) -> b % 3 - a % 3) AS sorted FROM VALUES (1), (7), (16), (17), (NULL) AS t(n);
-- schema: sorted array<int>
-- row: None
-- row: [1]
-- row: [2, 5, 1, 4, 7, 3, 6]
-- row: [2, 5, 8, 11, 14, 1, 4, 7, 10, 13, 16, 3, 6, 9, 12, 15]
-- row: [2, 5, 8, 11, 14, 17, 1, 4, 7, 10, 13, 16, 3, 6, 9, 12, 15]
