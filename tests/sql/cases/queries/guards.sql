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
