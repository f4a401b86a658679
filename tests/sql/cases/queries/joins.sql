CREATE TEMP VIEW staff AS SELECT * FROM VALUES (1, 'Ann', 10, 50.5), (2, 'Bo', 20, 40.0), (3, 'Cy', 10, NULL), (4, 'Di', NULL, 70.0) AS t(id, name, team, pay);
CREATE TEMP VIEW teams AS SELECT * FROM VALUES (10, 'red'), (20, 'blue'), (30, 'green'), (NULL, 'none') AS t(team, colour);

-- case: USING keeps one key, and each side's can still be named
SELECT *, staff.team, teams.team FROM staff FULL JOIN teams USING (team);
-- schema: team int, id int, name string, pay decimal(3,1), colour string, team int, team int
-- row: 10, 1, 'Ann', 50.5, 'red', 10, 10
-- row: 10, 3, 'Cy', None, 'red', 10, 10
-- row: 20, 2, 'Bo', 40.0, 'blue', 20, 20
-- row: 30, None, None, None, 'green', None, 30
-- row: None, 4, 'Di', 70.0, None, None, None
-- row: None, None, None, None, 'none', None, None

-- case: a natural right join
SELECT * FROM staff NATURAL RIGHT JOIN teams;
-- schema: team int, id int, name string, pay decimal(3,1), colour string not null
-- row: 10, 1, 'Ann', 50.5, 'red'
-- row: 10, 3, 'Cy', None, 'red'
-- row: 20, 2, 'Bo', 40.0, 'blue'
-- row: 30, None, None, None, 'green'
-- row: None, None, None, None, 'none'

-- case: a condition in ON is not one in WHERE
SELECT name, colour FROM staff s LEFT JOIN teams t ON s.team = t.team AND s.id > 1 AND t.colour <> 'blue';
-- schema: name string not null, colour string
-- row: 'Ann', None
-- row: 'Bo', None
-- row: 'Cy', 'red'
-- row: 'Di', None

-- case: a filter on the side that is filled with NULL
SELECT name FROM staff s LEFT JOIN teams t ON s.team = t.team WHERE coalesce(t.colour, 'x') = 'x';
-- schema: name string not null
-- row: 'Di'

-- case: a constant on the side that is filled with NULL
SELECT name, flag FROM staff LEFT JOIN (SELECT team, 1 AS flag FROM teams) USING (team);
-- schema: name string not null, flag int
-- row: 'Ann', 1
-- row: 'Bo', 1
-- row: 'Cy', 1
-- row: 'Di', None

-- case: semi and anti
SELECT name, 'semi' AS how FROM staff SEMI JOIN teams USING (team) UNION ALL SELECT name, 'anti' FROM staff ANTI JOIN teams USING (team);
-- schema: name string not null, how string not null
-- row: 'Ann', 'semi'
-- row: 'Bo', 'semi'
-- row: 'Cy', 'semi'
-- row: 'Di', 'anti'

-- case: a table joined to itself three times
SELECT a.name, b.name, c.name FROM staff a, staff b, staff c WHERE a.id + 1 = b.id AND b.id + 1 = c.id;
-- schema: name string not null, name string not null, name string not null
-- row: 'Ann', 'Bo', 'Cy'
-- row: 'Bo', 'Cy', 'Di'

-- case: two selections from one table
SELECT * FROM (SELECT id FROM staff WHERE team = 10) JOIN (SELECT team FROM staff WHERE id = 2);
-- schema: id int not null, team int
-- row: 1, 20
-- row: 3, 20

-- case: a key that every branch of an OR has
SELECT name FROM staff s, teams t WHERE (s.team = t.team AND id = 1) OR (s.team = t.team AND colour = 'blue');
-- schema: name string not null
-- row: 'Ann'
-- row: 'Bo'

-- case: lateral
SELECT name, n FROM staff, LATERAL (SELECT count(*) AS n FROM teams WHERE teams.team > staff.team);
-- schema: name string not null, n bigint not null
-- row: 'Ann', 2
-- row: 'Bo', 1
-- row: 'Cy', 2
-- row: 'Di', 0

-- case: NOT IN with a NULL
SELECT id, team IN (SELECT team FROM teams WHERE colour <> 'red') AS a, team NOT IN (SELECT 10) AS b FROM staff;
-- schema: id int not null, a boolean, b boolean
-- row: 1, False, False
-- row: 2, True, True
-- row: 3, False, False
-- row: 4, False, False

-- case: a correlated count is zero, not NULL
SELECT colour, (SELECT count(*) FROM staff WHERE staff.team = teams.team) AS n FROM teams;
-- schema: colour string not null, n bigint
-- row: 'blue', 1
-- row: 'green', 0
-- row: 'none', 0
-- row: 'red', 2

-- case: a subquery over the same table
SELECT name FROM staff s WHERE pay >= (SELECT max(pay) FROM staff WHERE team = s.team);
-- schema: name string not null
-- row: 'Ann'
-- row: 'Bo'

-- case: a subquery with too many rows
SELECT (SELECT id FROM staff);
-- error: any

-- case: an outer aggregate in HAVING
SELECT team FROM staff GROUP BY team HAVING EXISTS (SELECT 1 FROM teams WHERE teams.team = 10 * count(staff.id) + 10);
-- schema: team int
-- row: 10
-- row: 20
-- row: None

-- case: a union widens types
SELECT 1 AS x, NULL AS y UNION SELECT 2.5, 'a' UNION SELECT 1L, NULL;
-- schema: x decimal(21,1) not null, y string
-- row: 1.0, None
-- row: 2.5, 'a'

-- case: INTERSECT binds tighter than UNION
SELECT 1 AS x UNION SELECT 2 INTERSECT SELECT 3;
-- schema: x int not null
-- row: 1

-- case: EXCEPT ALL counts
SELECT team FROM staff EXCEPT ALL SELECT team FROM teams;
-- schema: team int
-- row: 10

-- case: inputs of different widths
SELECT 1 UNION SELECT 1, 2;
-- error: NUM_COLUMNS_MISMATCH

-- case: a common table expression that is used twice
WITH t AS (SELECT team, sum(id) AS s FROM staff GROUP BY team) SELECT a.team, b.team FROM t a JOIN t b ON a.s > b.s;
-- schema: team int, team int
-- row: 10, 20
-- row: None, 20

-- case: an inner definition hides an outer one
WITH t AS (SELECT 1 AS x) SELECT * FROM (WITH t AS (SELECT x + 1 AS x FROM t) SELECT * FROM t);
-- schema: x int not null
-- row: 2

-- case: recursion
WITH RECURSIVE f(n, a, b) AS (SELECT 1, 0, 1 UNION ALL SELECT n + 1, b, a + b FROM f WHERE n < 7) SELECT a FROM f;
-- schema: a int
-- row: 0
-- row: 1
-- row: 1
-- row: 2
-- row: 3
-- row: 5
-- row: 8

-- case: endless recursion
WITH RECURSIVE f(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM f) SELECT max(n) FROM f;
-- error: any

-- case: LIMIT and OFFSET
SELECT * FROM (SELECT id FROM staff ORDER BY id DESC LIMIT 2 OFFSET 1) ORDER BY id;
-- schema: id int not null
-- row: 2
-- row: 3

-- case: pipes
FROM staff |> WHERE id > 1 |> EXTEND id * 2 AS twice |> SET id = 0 |> JOIN teams USING (team) |> AGGREGATE sum(twice + id) AS s GROUP BY colour |> ORDER BY s;
-- schema: colour string not null, s bigint
-- row: 'blue', 4
-- row: 'red', 6
