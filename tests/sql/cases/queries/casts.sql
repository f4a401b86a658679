-- case: text to integers
SELECT s, try_cast(s AS int) AS i FROM VALUES (' 12 '), ('+3'), ('007'), ('1.5'), ('1e2'), ('0x10'), ('1_0'), (''), ('2147483648'), ('-0') AS t(s);
-- schema: s string not null, i int
-- row: ' 12 ', 12
-- row: '', None
-- row: '+3', 3
-- row: '-0', 0
-- row: '007', 7
-- row: '0x10', None
-- row: '1.5', None
-- row: '1_0', None
-- row: '1e2', None
-- row: '2147483648', None

-- case: text to integers with ANSI off
-- set: spark.sql.ansi.enabled=false
SELECT s, CAST(s AS int) AS i FROM VALUES ('1.9'), ('-1.9'), ('.5'), ('1.'), ('1e2'), ('x') AS t(s);
-- schema: s string not null, i int
-- row: '-1.9', -1
-- row: '.5', 0
-- row: '1.', 1
-- row: '1.9', 1
-- row: '1e2', None
-- row: 'x', None

-- case: text to doubles
SELECT s, try_cast(s AS double) AS d FROM VALUES (' 1.5 '), ('1e400'), ('1.5d'), ('.5'), ('5.'), ('inf'), ('-Infinity'), ('nan'), ('1_0'), ('e5') AS t(s);
-- schema: s string not null, d double
-- row: ' 1.5 ', 1.5
-- row: '-Infinity', -inf
-- row: '.5', 0.5
-- row: '1.5d', 1.5
-- row: '1_0', None
-- row: '1e400', inf
-- row: '5.', 5.0
-- row: 'e5', None
-- row: 'inf', inf
-- row: 'nan', nan

-- case: text to decimals rounds half up
SELECT s, try_cast(s AS decimal(5,2)) AS d FROM VALUES ('1.005'), ('-1.005'), ('1e2'), ('999.995'), (' 3 '), ('x'), ('-0.001') AS t(s);
-- schema: s string not null, d decimal(5,2)
-- row: ' 3 ', 3.00
-- row: '-0.001', 0.00
-- row: '-1.005', -1.01
-- row: '1.005', 1.01
-- row: '1e2', 100.00
-- row: '999.995', None
-- row: 'x', None

-- case: text to booleans
SELECT s, try_cast(s AS boolean) AS b FROM VALUES ('T'), (' yes '), ('0'), ('on'), ('2') AS t(s);
-- schema: s string not null, b boolean
-- row: ' yes ', True
-- row: '0', False
-- row: '2', None
-- row: 'T', True
-- row: 'on', None

-- case: text to dates
SELECT s, try_cast(s AS date) AS d FROM VALUES ('2020'), ('2020-2'), ('2020-2-3'), ('2020-02-03T9'), ('2020-02-30'), ('20-02-03'), ('2020/02/03') AS t(s);
-- schema: s string not null, d date
-- row: '20-02-03', None
-- row: '2020', 2020-01-01
-- row: '2020-02-03T9', 2020-02-03
-- row: '2020-02-30', None
-- row: '2020-2', 2020-02-01
-- row: '2020-2-3', 2020-02-03
-- row: '2020/02/03', None

-- case: text to timestamps
SELECT s, CAST(try_cast(s AS timestamp) AS string) AS t FROM VALUES ('2020-02-03'), ('2020-02-03T04:05'), ('2020-02-03 04:05:06.1234567'), ('2020-02-03 04:05:06+02:00'), ('2020-02-03 04:05:06 Asia/Tokyo'), ('2020-02-03 24:00:00') AS t(s);
-- schema: s string not null, t string
-- row: '2020-02-03 04:05:06 Asia/Tokyo', '2020-02-02 19:05:06'
-- row: '2020-02-03 04:05:06+02:00', '2020-02-03 02:05:06'
-- row: '2020-02-03 04:05:06.1234567', '2020-02-03 04:05:06.123456'
-- row: '2020-02-03 24:00:00', None
-- row: '2020-02-03', '2020-02-03 00:00:00'
-- row: '2020-02-03T04:05', '2020-02-03 04:05:00'

-- case: an hour that occurs twice, and one that is skipped
-- set: spark.sql.session.timeZone=Europe/Paris
SELECT CAST(CAST(s AS timestamp) AS long) AS seconds FROM VALUES ('2021-10-31 02:30:00'), ('2021-03-28 02:30:00') AS t(s);
-- schema: seconds bigint
-- row: 1616895000
-- row: 1635640200

-- case: bad text raises
SELECT CAST(s AS int) FROM VALUES ('x') AS t(s);
-- error: CAST_INVALID_INPUT

-- case: doubles to text
SELECT CAST(d AS string) AS s, CAST(CAST(d AS float) AS string) AS f FROM VALUES (1e7), (9999999.5e0), (0.001e0), (0.00099e0), (-1.25e-10), (1.5e7), (1e300), (-0e0), (100e0), (double('nan')) AS t(d);
-- schema: s string, f string
-- row: '-0.0', '-0.0'
-- row: '-1.25E-10', '-1.25E-10'
-- row: '0.001', '0.001'
-- row: '1.0E300', 'Infinity'
-- row: '1.0E7', '1.0E7'
-- row: '1.5E7', '1.5E7'
-- row: '100.0', '100.0'
-- row: '9.9E-4', '9.9E-4'
-- row: '9999999.5', '1.0E7'
-- row: 'NaN', 'NaN'

-- case: doubles to integers truncate
SELECT try_cast(d AS int) AS i FROM VALUES (2.9e0), (-2.9e0), (2147483647.5e0), (3e9), (double('nan')) AS t(d);
-- schema: i int
-- row: -2
-- row: 2
-- row: 2147483647
-- row: None
-- row: None

-- case: with ANSI off, numbers saturate or wrap
-- set: spark.sql.ansi.enabled=false
SELECT CAST(d AS int) AS i, CAST(d AS tinyint) AS b, CAST(CAST(d AS long) AS smallint) AS s FROM VALUES (3e9), (-3e30), (300.7e0), (double('nan')) AS t(d);
-- schema: i int, b tinyint, s smallint
-- row: -2147483648, 0, 0
-- row: 0, 0, 0
-- row: 2147483647, -1, 24064
-- row: 300, 44, 300

-- case: doubles to decimals round the digits that are printed
SELECT try_cast(d AS decimal(4,2)) AS m FROM VALUES (0.285e0), (1.005e0), (-2.675e0), (1e-9), (100e0), (double('inf')) AS t(d);
-- schema: m decimal(4,2)
-- row: -2.68
-- row: 0.00
-- row: 0.29
-- row: 1.01
-- row: None
-- row: None

-- case: an overflow raises
SELECT CAST(n AS tinyint) FROM VALUES (128) AS t(n);
-- error: CAST_OVERFLOW

-- case: nested values to text
SELECT CAST(named_struct('a', array(1, NULL), 'm', map('k', 0.50), 'd', DATE '2020-01-02', 'e', array()) AS string) AS s;
-- schema: s string not null
-- row: '{[1, null], {k -> 0.50}, 2020-01-02, []}'

-- case: nested values element by element
SELECT CAST(array(named_struct('a', '1')) AS array<struct<b:int>>) AS a, CAST(map('1', '2') AS map<int,double>) AS m;
-- schema: a array<struct<b:int>> not null, m map<int,double> not null
-- row: [(1)], {1: 2.0}

-- case: a cast that Spark refuses
SELECT CAST(array(1) AS int);
-- error: DATATYPE_MISMATCH

-- case: implicit casts
SELECT '1' + 1, '1' + 1.0, 1 + 1.0f, 1L * 2.5, coalesce(1, 1.5), '2020-01-01' = DATE '2020-01-01', 1 IN ('1', 2);
-- schema: (1 + 1) bigint, (1 + 1.0) double, (1 + 1.0) double not null, (1 * 2.5) decimal(4,1), coalesce(1, 1.5) decimal(11,1) not null, (2020-01-01 = DATE '2020-01-01') boolean, (1 IN (1, 2)) boolean
-- row: 2, 2.0, 2.0, 2.5, 1.0, True, True

-- case: implicit casts with ANSI off
-- set: spark.sql.ansi.enabled=false
SELECT '1' + 1, 1 + 1.0f, coalesce(1, 'a'), '1.5' = 1, 1 = true AS same;
-- schema: (1 + 1) double, (1 + 1.0) float not null, coalesce(1, a) string not null, (1.5 = 1) boolean, same boolean not null
-- row: 2.0, 2.0, '1', True, True

-- case: decimal types
SELECT a + b, a * b, a / b, a % b, a + 1, a * 100L FROM VALUES (CAST(10.25 AS decimal(15,2)), CAST(-3.001 AS decimal(10,3))) AS t(a, b);
-- schema: (a + b) decimal(17,3) not null, (a * b) decimal(26,5) not null, (a / b) decimal(29,13), (a % b) decimal(10,3), (a + 1) decimal(16,2), (a * 100) decimal(19,2)
-- row: 7.249, -30.76025, -3.4155281572809, 1.247, 11.25, 1025.00

-- case: decimals past 38 digits
SELECT a * a, a / 3, a + CAST(1 AS decimal(38,0)) FROM VALUES (CAST('12345678901.123456789012345678' AS decimal(38,18))) AS t(a);
-- schema: (a * a) decimal(38,6), (a / 3) decimal(38,18), (a + CAST(1 AS DECIMAL(38,0))) decimal(38,6)
-- row: 152415787529644883551.605091, 4115226300.374485596337448559, 12345678902.123457

-- case: decimal division and averages round half up
SELECT CAST(5 AS decimal(1,0)) / 2000000, avg(x) FROM VALUES (0.00001), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0), (0.0) AS t(x);
-- schema: (CAST(5 AS DECIMAL(1,0)) / 2000000) decimal(9,8), avg(x) decimal(9,9)
-- row: 0.00000250, 3.13E-7

-- case: a literal and a column follow the same rules of a zone
-- set: spark.sql.session.timeZone=Africa/Casablanca
SELECT CAST(TIMESTAMP '2026-12-01 12:00:00' AS long) AS a, CAST(CAST(s AS timestamp) AS long) AS b FROM VALUES ('2026-12-01 12:00:00'), (NULL) AS t(s);
-- schema: a bigint not null, b bigint
-- row: 1796126400, 1796126400
-- row: 1796126400, None
