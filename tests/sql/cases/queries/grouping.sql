CREATE TEMP VIEW staff AS SELECT * FROM VALUES (1, 'Ann', 10, 50.5), (2, 'Bo', 20, 40.0), (3, 'Cy', 10, NULL), (4, 'Di', NULL, 70.0) AS t(id, name, team, pay);
CREATE TEMP VIEW teams AS SELECT * FROM VALUES (10, 'red'), (20, 'blue'), (30, 'green'), (NULL, 'none') AS t(team, colour);

-- case: NULL is a group
SELECT team, count(*), count(pay), sum(pay), avg(pay) FROM staff GROUP BY team;
-- schema: team int, count(1) bigint not null, count(pay) bigint not null, sum(pay) decimal(13,1), avg(pay) decimal(7,5)
-- row: 10, 2, 1, 50.5, 50.50000
-- row: 20, 1, 1, 40.0, 40.00000
-- row: None, 1, 1, 70.0, 70.00000

-- case: no rows give one row, but no groups
SELECT count(*), sum(id), (SELECT count(*) FROM (SELECT id FROM staff WHERE false GROUP BY id)) AS n FROM staff WHERE false;
-- schema: count(1) bigint not null, sum(id) bigint, n bigint
-- row: 0, None, 0

-- case: by expression, position and alias
SELECT id % 2 AS odd, team + 1, count(*) FROM staff GROUP BY odd, 2;
-- schema: odd int, (team + 1) int, count(1) bigint not null
-- row: 0, 21, 1
-- row: 0, None, 1
-- row: 1, 11, 2

-- case: GROUP BY ALL
SELECT team, 'x', max(name) FROM staff GROUP BY ALL;
-- schema: team int, x string not null, max(name) string
-- row: 10, 'x', 'Cy'
-- row: 20, 'x', 'Bo'
-- row: None, 'x', 'Di'

-- case: a constant key is not a position
SELECT 7L, count(*) FROM staff GROUP BY 7L;
-- schema: 7 bigint not null, count(1) bigint not null
-- row: 7, 4

-- case: HAVING uses aliases and other aggregates
SELECT team, count(*) AS n FROM staff GROUP BY team HAVING n > 1 OR max(pay) > 60;
-- schema: team int, n bigint not null
-- row: 10, 2
-- row: None, 1

-- case: HAVING without GROUP BY
SELECT 1 AS one FROM staff HAVING count(*) > 3;
-- schema: one int not null
-- row: 1

-- case: ORDER BY an aggregate that is not selected
SELECT team FROM staff GROUP BY team ORDER BY sum(id) DESC, team;
-- schema: team int
-- row: 10
-- row: 20
-- row: None

-- case: ORDER BY a column that is not selected
SELECT name FROM staff ORDER BY pay DESC NULLS FIRST;
-- schema: name string not null
-- row: 'Cy'
-- row: 'Di'
-- row: 'Ann'
-- row: 'Bo'

-- case: a column that is not grouped
SELECT name, count(*) FROM staff GROUP BY team;
-- error: MISSING_AGGREGATION

-- case: an aggregate in WHERE
SELECT id FROM staff WHERE sum(id) > 1;
-- error: INVALID_WHERE_CONDITION

-- case: nested aggregates
SELECT max(sum(id)) FROM staff;
-- error: NESTED_AGGREGATE_FUNCTION

-- case: rollup
SELECT team, name, grouping(team), grouping_id(), sum(team) FROM staff GROUP BY ROLLUP (team, name);
-- schema: team int, name string, grouping(team) tinyint not null, grouping_id() bigint not null, sum(team) bigint
-- row: 10, 'Ann', 0, 0, 10
-- row: 10, 'Cy', 0, 0, 10
-- row: 10, None, 0, 1, 20
-- row: 20, 'Bo', 0, 0, 20
-- row: 20, None, 0, 1, 20
-- row: None, 'Di', 0, 0, None
-- row: None, None, 0, 1, None
-- row: None, None, 1, 3, 40

-- case: a key that is in no grouping set
SELECT team, name, count(*) FROM staff GROUP BY team, name GROUPING SETS ((team), ());
-- schema: team int, name string, count(1) bigint not null
-- row: 10, None, 2
-- row: 20, None, 1
-- row: None, None, 1
-- row: None, None, 4

-- case: a rollup of no rows
SELECT id, count(*) FROM staff WHERE false GROUP BY ROLLUP (id);
-- schema: id int, count(1) bigint not null

-- case: windows over aggregates
SELECT team, sum(sum(id)) OVER (ORDER BY team) AS running FROM staff GROUP BY team HAVING count(*) > 0 ORDER BY team;
-- schema: team int, running bigint
-- row: None, 4
-- row: 10, 8
-- row: 20, 10

-- case: a named window and QUALIFY
SELECT name FROM staff WINDOW w AS (PARTITION BY team ORDER BY id DESC) QUALIFY row_number() OVER w = 1;
-- schema: name string not null
-- row: 'Bo'
-- row: 'Cy'
-- row: 'Di'

-- case: pivot
SELECT * FROM (SELECT team, id % 2 AS odd, id FROM staff) PIVOT (count(id) AS n, sum(id) AS s FOR team IN (10 AS ten, 20, 30));
-- schema: odd int, ten_n bigint, ten_s bigint, 20_n bigint, 20_s bigint, 30_n bigint, 30_s bigint
-- row: 0, None, None, 1, 2, None, None
-- row: 1, 2, 4, None, None, None, None

-- case: unpivot drops NULL
SELECT * FROM (SELECT name, id, team FROM staff) UNPIVOT (amount FOR field IN (id, team AS squad));
-- schema: name string not null, field string not null, amount int
-- row: 'Ann', 'id', 1
-- row: 'Ann', 'squad', 10
-- row: 'Bo', 'id', 2
-- row: 'Bo', 'squad', 20
-- row: 'Cy', 'id', 3
-- row: 'Cy', 'squad', 10
-- row: 'Di', 'id', 4

-- case: the order of a map's entries does not make a group
SELECT count(*) AS n FROM VALUES (array(struct(map(1, map('a', 1, 'b', 2), 2, NULL)))), (array(struct(map(2, NULL, 1, map('b', 2, 'a', 1))))), (NULL) AS t(m) GROUP BY m;
-- schema: n bigint not null
-- row: 1
-- row: 2

-- case: NULL sorts first inside an array or a struct
SELECT a, rank() OVER (ORDER BY struct(a[0]) DESC) AS r FROM VALUES (array(2, 1)), (array(CAST(NULL AS int))), (array(2, NULL)) AS t(a) ORDER BY a;
-- schema: a array<int> not null, r int not null
-- row: [None], 3
-- row: [2, None], 1
-- row: [2, 1], 1

-- case: a pivot's lists leave NULLs out
SELECT * FROM (SELECT * FROM VALUES (1, 'a', NULL), (1, 'a', 'x'), (1, 'b', NULL) t(k, p, v)) PIVOT (collect_list(v) AS l, collect_set(v) AS s FOR p IN ('a', 'b'));
-- schema: k int not null, a_l array<string> not null, a_s array<string> not null, b_l array<string> not null, b_s array<string> not null
-- row: 1, ['x'], ['x'], [], []

-- case: grouped by a subquery that is written twice
WITH t AS (SELECT * FROM VALUES (1, 'a'), (2, 'a'), (3, 'b') v(i, s))
SELECT EXISTS (SELECT 1 FROM t u WHERE u.i = t.i + 1) AS e, (SELECT max(i) FROM t u WHERE u.s = t.s) + 1 AS m, count(*) AS n FROM t
GROUP BY EXISTS (SELECT 1 FROM t u WHERE u.i = t.i + 1), (SELECT max(i) FROM t u WHERE u.s = t.s) + 1;
-- schema: e boolean not null, m int, n bigint not null
-- row: False, 4, 1
-- row: True, 3, 2

-- case: a count of a table's star
SELECT count(t.*) FROM VALUES (1, NULL) t(a, b);
-- error: INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT

-- case: a negative zero as a key
SELECT string(d), string(f), count(*) FROM (SELECT -0.0d * n AS d, float(-0.0d * n) AS f FROM VALUES (1), (-1) v(n)) GROUP BY d, f;
-- schema: d string not null, f string not null, count(1) bigint not null
-- row: '0.0', '0.0', 2

-- case: a distinct negative zero
SELECT string(d) FROM (SELECT DISTINCT -0.0d * n AS d FROM VALUES (1), (-1) v(n));
-- schema: d string not null
-- row: '0.0'

-- case: a negative zero in a rollup
SELECT string(d), count(*) FROM (SELECT -0.0d * n AS d FROM VALUES (1), (2) v(n)) GROUP BY ROLLUP (d);
-- schema: d string, count(1) bigint not null
-- row: '0.0', 2
-- row: None, 2

-- case: what is computed from a key of a rollup may be NULL
SELECT k + 1, upper(s), coalesce(s, 'all'), isnull(k), array(k), named_struct('a', k).a, concat(array(0), array(k)), nvl(k, 0), nullif(k, 2), concat_ws('-', s, 'x'), if(k > 0, s, 'none'), k IN (1, 5) FROM VALUES (1, 'a') v(k, s) GROUP BY ROLLUP (k, s);
-- schema: (k + 1) int, upper(s) string, coalesce(s, all) string not null, (k IS NULL) boolean not null, array(k) array<int> not null, named_struct(a, k).a int, concat(array(0), array(k)) array<int> not null, nvl(k, 0) int not null, nullif(k, 2) int, concat_ws(-, s, x) string not null, (IF((k > 0), s, none)) string, (k IN (1, 5)) boolean
-- row: 2, 'A', 'a', False, [1], 1, [0, 1], 1, 1, 'a-x', 'a', True
-- row: 2, None, 'all', False, [1], 1, [0, 1], 1, 1, 'x', None, True
-- row: None, None, 'all', True, [None], None, [0, None], 0, None, 'x', 'none', None

-- case: functions of a key of a cube that mind NULLs
SELECT hash(k), array_contains(array(k), 2), array_max(array(k, 0)), transform(array(1), x -> x + k), array_join(array(s, 'z'), ','), to_json(struct(k)), struct(k, s), sort_array(array(1, k)), greatest(k, 0), array_distinct(array(k, k)), format_string('%s', s), string(array(k)) FROM VALUES (1, 'a') v(k, s) GROUP BY CUBE (k, s);
-- schema: hash(k) int not null, array_contains(array(k), 2) boolean, array_max(array(k, 0)) int, transform(array(1), lambdafunction((namedlambdavariable() + k), namedlambdavariable())) array<int> not null, array_join(array(s, z), ,) string not null, to_json(struct(k)) string, struct(k, s) struct<k:int,s:string> not null, sort_array(array(1, k), true) array<int> not null, greatest(k, 0) int not null, array_distinct(array(k, k)) array<int> not null, format_string(%s, s) string not null, array(k) string not null
-- row: -559580957, False, 1, [2], 'a,z', '{"k":1}', (1, 'a'), [1, 1], 1, [1], 'a', '[1]'
-- row: -559580957, False, 1, [2], 'z', '{"k":1}', (1, None), [1, 1], 1, [1], 'null', '[1]'
-- row: 42, None, 0, [None], 'a,z', '{}', (None, 'a'), [None, 1], 0, [None], 'a', '[null]'
-- row: 42, None, 0, [None], 'z', '{}', (None, None), [None, 1], 0, [None], 'null', '[null]'

-- case: a key that is an expression may be NULL too
SELECT abs(k % 2) AS a, lag(k % 2 + 1, 0) OVER (ORDER BY k % 2) AS b, explode(array(k % 2)) AS c FROM VALUES (1), (2) v(k) GROUP BY GROUPING SETS ((k % 2), ());
-- schema: a int, b int, c int
-- row: 0, 1, 0
-- row: 1, 2, 1
-- row: None, None, None
