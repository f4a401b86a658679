CREATE OR REPLACE TEMP VIEW reals AS SELECT * FROM VALUES (0d), (-0d), (0.3d), (-1d), (1d), (2.5d), (-7.5d), (1e-20d), (1e300d),
  (double('nan')), (double('inf')), (double('-inf')), (NULL) AS t(x);

-- case: special doubles
SELECT x, round(x), bround(x), round(x, 25), round(x, -1), round(x, -300), round(float(x), 1), round(x, NULL) FROM reals;
-- schema: x double, round(x, 0) double, bround(x, 0) double, round(x, 25) double, round(x, -1) double, round(x, -300) double, round(x, 1) float, round(x, NULL) double
-- row: -0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, None
-- row: -1.0, -1.0, -1.0, -1.0, 0.0, 0.0, -1.0, None
-- row: -7.5, -8.0, -8.0, -7.5, -10.0, 0.0, -7.5, None
-- row: -inf, -inf, -inf, -inf, -inf, -inf, -inf, None
-- row: 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, None
-- row: 0.3, 0.0, 0.0, 0.3, 0.0, 0.0, 0.30000001192093, None
-- row: 1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 1.0, None
-- row: 1e+300, 1e+300, 1e+300, 1e+300, 1e+300, 1e+300, inf, None
-- row: 1e-20, 0.0, 0.0, 1e-20, 0.0, 0.0, 0.0, None
-- row: 2.5, 3.0, 2.0, 2.5, 0.0, 0.0, 2.5, None
-- row: None, None, None, None, None, None, None, None
-- row: inf, inf, inf, inf, inf, inf, inf, None
-- row: nan, nan, nan, nan, nan, nan, nan, None

-- case: doubles round as they print
SELECT x, round(x, 2), bround(x, 2), round(-x, 2), round(float(x), 2) FROM VALUES (1.005d), (2.675d), (8.345d), (0.015d), (1.0049999999999997d), (1234567890123.125d), (0.004d) AS t(x);
-- schema: x double not null, round(x, 2) double, bround(x, 2) double, round((- x), 2) double, round(x, 2) float
-- row: 0.004, 0.0, 0.0, 0.0, 0.0
-- row: 0.015, 0.02, 0.02, -0.02, 0.0099999997764826
-- row: 1.005, 1.0, 1.0, -1.0, 1.0
-- row: 1.005, 1.01, 1.0, -1.01, 1.0
-- row: 1234567890123.1, 1234567890123.1, 1234567890123.1, -1234567890123.1, 1234567954432.0
-- row: 2.675, 2.68, 2.68, -2.68, 2.6700000762939
-- row: 8.345, 8.35, 8.34, -8.35, 8.3500003814697

-- case: integers
SELECT n, round(n, -1), bround(n, -1), round(n, 2), round(n, -12), bround(n, -45), ceil(n, -1), floor(n, -1), ceil(n) FROM VALUES (15), (25), (-25), (-26), (4), (NULL) AS t(n);
-- schema: n int, round(n, -1) int, bround(n, -1) int, round(n, 2) int, round(n, -12) int, bround(n, -45) int, ceil(n, -1) decimal(11,0), floor(n, -1) decimal(11,0), CEIL(n) bigint
-- row: -25, -30, -20, -25, 0, 0, -20, -30, -25
-- row: -26, -30, -30, -26, 0, 0, -20, -30, -26
-- row: 15, 20, 20, 15, 0, 0, 20, 10, 15
-- row: 25, 30, 20, 25, 0, 0, 30, 20, 25
-- row: 4, 0, 0, 4, 0, 0, 10, 0, 4
-- row: None, None, None, None, None, None, None, None, None

-- case: decimals
SELECT m, round(m), round(m, 1), bround(m, 1), bround(m), round(m, -2), round(m, 6), ceil(m), floor(m), ceil(m, 1), floor(m, 1), floor(m, -3) FROM VALUES (99.95), (-0.25), (0.35), (-50.50), (NULL) AS t(m);
-- schema: m decimal(4,2), round(m, 0) decimal(3,0), round(m, 1) decimal(4,1), bround(m, 1) decimal(4,1), bround(m, 0) decimal(3,0), round(m, -2) decimal(3,0), round(m, 6) decimal(5,2), CEIL(m) decimal(3,0), FLOOR(m) decimal(3,0), ceil(m, 1) decimal(4,1), floor(m, 1) decimal(4,1), floor(m, -3) decimal(4,0)
-- row: -0.25, 0, -0.3, -0.2, 0, 0, -0.25, 0, -1, -0.2, -0.3, -1000
-- row: -50.50, -51, -50.5, -50.5, -50, -100, -50.50, -50, -51, -50.5, -50.5, -1000
-- row: 0.35, 0, 0.4, 0.4, 0, 0, 0.35, 1, 0, 0.4, 0.3, 0
-- row: 99.95, 100, 100.0, 100.0, 100, 100, 99.95, 100, 99, 100.0, 99.9, 0
-- row: None, None, None, None, None, None, None, None, None, None, None, None

-- case: the widest decimals
SELECT round(m, 3), bround(m, 19), ceil(m), ceil(m, -19), floor(m, -19), round(m, -19) FROM VALUES (123456789012345678.12345678901234567885), (-0.00000000000000000005) AS t(m);
-- schema: round(m, 3) decimal(22,3), bround(m, 19) decimal(38,19), CEIL(m) decimal(19,0), ceil(m, -19) decimal(20,0), floor(m, -19) decimal(20,0), round(m, -19) decimal(20,0)
-- row: 0.000, 0E-19, 0, 0, -10000000000000000000, 0
-- row: 123456789012345678.123, 123456789012345678.1234567890123456788, 123456789012345679, 10000000000000000000, 0, 0

-- case: doubles with a scale become decimals
SELECT ceil(x, 1), floor(x, 1), ceiling(float(x), -1) FROM VALUES (2.31d), (-2.31d) AS t(x);
-- schema: ceil(x, 1) decimal(17,1), floor(x, 1) decimal(17,1), ceiling(x, -1) decimal(8,0)
-- row: -2.3, -2.4, 0
-- row: 2.4, 2.3, 10

-- case: an integer that rounds out of range
SELECT round(n, -1) FROM VALUES (127Y) AS t(n);
-- error: ARITHMETIC_OVERFLOW

-- case: an integer wraps with ANSI off
-- set: spark.sql.ansi.enabled=false
SELECT round(n, -1), bround(m, -1) FROM VALUES (127Y, 9223372036854775807L) AS t(n, m);
-- schema: round(n, -1) tinyint, bround(m, -1) bigint
-- row: -126, -9223372036854775806

-- case: a double past BIGINT
SELECT ceil(x) FROM VALUES (1e30d) AS t(x);
-- error: ARITHMETIC_OVERFLOW

-- case: a double saturates with ANSI off
-- set: spark.sql.ansi.enabled=false
SELECT x, ceil(x), floor(x) FROM reals;
-- schema: x double, CEIL(x) bigint, FLOOR(x) bigint
-- row: -0.0, 0, 0
-- row: -1.0, -1, -1
-- row: -7.5, -7, -8
-- row: -inf, -9223372036854775808, -9223372036854775808
-- row: 0.0, 0, 0
-- row: 0.3, 1, 0
-- row: 1.0, 1, 1
-- row: 1e+300, 9223372036854775807, 9223372036854775807
-- row: 1e-20, 1, 0
-- row: 2.5, 3, 2
-- row: None, None, None
-- row: inf, 9223372036854775807, 9223372036854775807
-- row: nan, 0, 0

-- case: the scale of round is constant
SELECT round(1.5, n) FROM VALUES (1) AS t(n);
-- error: DATATYPE_MISMATCH

-- case: the scale of floor is an INT
SELECT floor(1.5, 1L);
-- error: NON_FOLDABLE_ARGUMENT

-- case: decimals from a column in each direction, and negative numbers in other bases
SELECT bround(m, 1) AS even, ceil(m, 1) AS up, floor(m, 1) AS down, format_number(m, 1) AS text,
  conv(string(int(m * 100)), 10, 36) AS digits
FROM VALUES (0.05), (-0.05), (0.15), (-99.95), (99.99), (2.50), (0.00), (NULL) AS t(m);
-- schema: even decimal(4,1), up decimal(4,1), down decimal(4,1), text string, digits string
-- row: -100.0, -99.9, -100.0, '-100.0', '3W5E11264S92T'
-- row: 0.0, 0.0, -0.1, '-0.0', '3W5E11264SGSB'
-- row: 0.0, 0.0, 0.0, '0.0', '0'
-- row: 0.0, 0.1, 0.0, '0.0', '5'
-- row: 0.2, 0.2, 0.1, '0.2', 'F'
-- row: 100.0, 100.0, 99.9, '100.0', '7PR'
-- row: 2.5, 2.5, 2.5, '2.5', '6Y'
-- row: None, None, None, None, None

-- case: a float halfway between two shortest texts takes the even one
SELECT string(float(d)) AS text FROM VALUES (236153.375d), (-4184.71875d), (0.126953125d), (0.00146484375d), (1234567.5d),
  (0.000732421875d), (double('nan')), (NULL) AS t(d);
-- schema: text string
-- row: '-4184.7188'
-- row: '0.0014648438'
-- row: '0.12695312'
-- row: '1234567.5'
-- row: '236153.38'
-- row: '7.324219E-4'
-- row: 'NaN'
-- row: None
