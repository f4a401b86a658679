CREATE TEMP VIEW t AS SELECT * FROM VALUES (0, 'text', 'x'), (2, 'number', '7'), (NULL, 'number', NULL) AS t(n, kind, value);

-- case: AND guards a division
SELECT n FROM t WHERE n <> 0 AND 10 / n > 1;
-- schema: n int
-- row: 2

-- case: OR guards a division
SELECT n = 0 OR 10 / n > 1 AS ok FROM t;
-- schema: ok boolean
-- row: None
-- row: True
-- row: True

-- case: a filter guards a cast in the next filter
SELECT value FROM (SELECT * FROM t WHERE kind = 'number') WHERE CAST(value AS int) > 1;
-- schema: value string
-- row: '7'

-- case: a filter guards a cast that the next filter uses by name
SELECT * FROM (SELECT CAST(value AS int) AS v FROM t WHERE kind = 'number') WHERE v > 1;
-- schema: v int
-- row: 7

-- case: CASE and coalesce are lazy
SELECT CASE WHEN n <> 0 THEN 10 % n END AS a, coalesce(kind, CAST(1 / n AS string)) AS b FROM t;
-- schema: a int, b string not null
-- row: 0, 'number'
-- row: None, 'number'
-- row: None, 'text'

-- case: try_cast does not hide its argument's error
SELECT try_cast(1 / n AS int) FROM t;
-- error: DIVIDE_BY_ZERO

-- case: NULL divided by zero
SELECT n / 0 FROM t WHERE n IS NULL;
-- schema: (n / 0) double
-- row: None

-- case: an unguarded division
SELECT 1 / n FROM t;
-- error: DIVIDE_BY_ZERO

-- case: a later step guards a column that it reads once
SELECT CASE WHEN id > 0 THEN z END AS a, IF(id > 0, i + 1, -1) AS b, coalesce(nullif(id, 2), y) AS c, id = 0 OR w > 1 AS d FROM (SELECT id, 10 / id AS z, CAST(repeat('7', CAST(id AS INT)) AS INT) AS i, 1 / id AS y, 2 / id AS w FROM range(3));
-- schema: a double, b int, c double, d boolean
-- row: 10.0, 8, 1.0, True
-- row: 5.0, 78, 0.5, False
-- row: None, -1, 0.0, True

-- case: a guard does not help a column that is also passed on
SELECT z, CASE WHEN id > 0 THEN z END AS a FROM (SELECT id, 10 / id AS z FROM range(3));
-- error: DIVIDE_BY_ZERO

-- case: try_cast does not hide the error of an earlier step
SELECT IF(id < 5, try_cast(z AS INT), 0) AS a FROM (SELECT id, 10 / id AS z FROM range(3));
-- error: DIVIDE_BY_ZERO

-- case: try_add does not hide the error of an earlier step
SELECT IF(id < 5, try_add(z, 1), 0) AS a FROM (SELECT id, 10 div id AS z FROM range(3));
-- error: DIVIDE_BY_ZERO
