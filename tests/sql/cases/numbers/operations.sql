-- case: remainders of integers
SELECT a, b, pmod(a, b), mod(a, b), try_mod(a, b), a div b FROM VALUES (7, 3), (-7, 3), (7, -3), (-7, -3), (-2147483648, -1), (-1, 2147483647), (NULL, 0) AS t(a, b);
-- schema: a int, b int not null, pmod(a, b) int, mod(a, b) int, try_mod(a, b) int, (a div b) bigint
-- row: -1, 2147483647, 2147483646, -1, -1, 0
-- row: -2147483648, -1, 0, 0, 0, 2147483648
-- row: -7, -3, -1, -1, -1, 2
-- row: -7, 3, 2, -1, -1, -2
-- row: 7, -3, 1, 1, 1, -2
-- row: 7, 3, 1, 1, 1, 2
-- row: None, 0, None, None, None, None

-- case: remainders of fractions
SELECT pmod(a, b), pmod(double(a), b), mod(a, b) FROM VALUES (-7.25, 2.0), (7.25, -2.0), (-7.25, -2.0) AS t(a, b);
-- schema: pmod(a, b) decimal(3,2), pmod(a, b) double, mod(a, b) decimal(3,2)
-- row: -1.25, -1.25, -1.25
-- row: 0.75, 0.75, -1.25
-- row: 1.25, 1.25, 1.25

-- case: pmod by zero
SELECT pmod(a, 0) FROM VALUES (1) AS t(a);
-- error: REMAINDER_BY_ZERO

-- case: pmod by zero with ANSI off
-- set: spark.sql.ansi.enabled=false
SELECT pmod(a, 0), mod(a, 0.0), abs(a), -a FROM VALUES (-2147483648) AS t(a);
-- schema: pmod(a, 0) int, mod(a, 0.0) decimal(1,1), abs(a) int not null, (- a) int not null
-- row: None, None, -2147483648, -2147483648

-- case: abs overflows
SELECT abs(a) FROM VALUES (-2147483648) AS t(a);
-- error: ARITHMETIC_OVERFLOW

-- case: small integers overflow
SELECT a * a FROM VALUES (200S) AS t(a);
-- error: BINARY_ARITHMETIC_OVERFLOW

-- case: small integers that fit
SELECT a * a, a + a, a - 100S FROM VALUES (100S), (NULL) AS t(a);
-- schema: (a * a) smallint, (a + a) smallint, (a - 100) smallint
-- row: 10000, 200, 0
-- row: None, None, None

-- case: try gives NULL
SELECT try_add(a, b), try_subtract(a, b), try_multiply(a, b), try_divide(a, b), try_mod(a, b) FROM VALUES (2147483647, 2), (-2147483648, 1), (6, 0), (6, 4), (NULL, 1) AS t(a, b);
-- schema: try_add(a, b) int, try_subtract(a, b) int, try_multiply(a, b) int, try_divide(a, b) double, try_mod(a, b) int
-- row: -2147483647, None, -2147483648, -2147483648.0, 0
-- row: 10, 2, 24, 1.5, 2
-- row: 6, 6, 0, None, None
-- row: None, 2147483645, None, 1073741823.5, 1
-- row: None, None, None, None, None

-- case: try gives NULL with ANSI off too
-- set: spark.sql.ansi.enabled=false
SELECT try_add(a, a), try_divide(a, 0), try_add(s, 1) FROM VALUES (100Y, 'x'), (1Y, '1.5') AS t(a, s);
-- schema: try_add(a, a) tinyint, try_divide(a, 0) double, try_add(s, 1) double
-- row: 2, None, 2.5
-- row: None, None, None

-- case: try on decimals
SELECT try_add(m, m), try_multiply(m, 10), try_divide(m, 0.1), try_subtract(0 - m, m) FROM VALUES (99999999999999999999999999999999999999BD), (5BD) AS t(m);
-- schema: try_add(m, m) decimal(38,0), try_multiply(m, 10) decimal(38,0), try_divide(m, 0.1) decimal(38,6), try_subtract((0 - m), m) decimal(38,0)
-- row: 10, 50, 50.000000, -10
-- row: None, None, None, None

-- case: try on strings
SELECT try_add(s, 1), try_divide(1, s) FROM VALUES ('x'), ('4') AS t(s);
-- schema: try_add(s, 1) bigint, try_divide(1, s) double
-- row: 5, 0.25
-- row: None, None

-- case: try does not hide the errors of its arguments
SELECT try_add(a / 0, 1) FROM VALUES (1) AS t(a);
-- error: DIVIDE_BY_ZERO

-- case: wide decimals
SELECT a * b, a / b, a + b, a % b, a div b FROM VALUES (CAST(1234567890.123456789012345678 AS DECIMAL(38,18)), CAST(-0.000000070000000001 AS DECIMAL(38,18))) AS t(a, b);
-- schema: (a * b) decimal(38,6) not null, (a / b) decimal(38,6), (a + b) decimal(38,17) not null, (a % b) decimal(38,18), (a div b) bigint
-- row: -86.419752, -17636684144368858.640971, 1234567890.12345671901234568, 4.4867976820E-8, -17636684144368858

-- case: div of decimals at far scales
SELECT a div b FROM VALUES (CAST(1e30 AS DECIMAL(38,0)), CAST(1e15 AS DECIMAL(38,20))) AS t(a, b);
-- schema: (a div b) bigint
-- row: 1000000000000000

-- case: div of decimals past BIGINT
SELECT a div b FROM VALUES (CAST(1e30 AS DECIMAL(38,0)), 1.0) AS t(a, b);
-- schema: (a div b) bigint
-- row: 5076944270305263616

-- case: shifts
SELECT a, n, a << n, a >> n, a >>> n, shiftleft(bigint(a), n), shiftright(bigint(a), n), shiftrightunsigned(bigint(a), n) FROM VALUES (1, 31), (-5, 1), (-5, 0), (77, 33), (-1, -1), (3, 63), (NULL, 1), (1, NULL) AS t(a, n);
-- schema: a int, n int, (a << n) int, (a >> n) int, (a >>> n) int, shiftleft(a, n) bigint, shiftright(a, n) bigint, shiftrightunsigned(a, n) bigint
-- row: -1, -1, -2147483648, -1, 1, -9223372036854775808, -1, 1
-- row: -5, 0, -5, -5, -5, -5, -5, -5
-- row: -5, 1, -10, -3, 2147483645, -10, -3, 9223372036854775805
-- row: 1, 31, -2147483648, 0, 0, 2147483648, 0, 0
-- row: 1, None, None, None, None, None, None, None
-- row: 3, 63, -2147483648, 0, 0, -9223372036854775808, 0, 0
-- row: 77, 33, 154, 38, 38, 661424963584, 0, 0
-- row: None, 1, None, None, None, None, None, None

-- case: bits
SELECT a, ~a, bit_count(a), bit_get(a, 0), getbit(a, 7), bit_count(a > 0), bin(a), hex(a) FROM VALUES (0Y), (-2Y), (37Y), (NULL) AS t(a);
-- schema: a tinyint, ~a tinyint, bit_count(a) int, bit_get(a, 0) tinyint, getbit(a, 7) tinyint, bit_count((a > 0)) int, bin(a) string, hex(a) string
-- row: -2, 1, 63, 0, 1, 0, '1111111111111111111111111111111111111111111111111111111111111110', 'FFFFFFFFFFFFFFFE'
-- row: 0, -1, 0, 0, 0, 0, '0', '0'
-- row: 37, -38, 3, 1, 0, 1, '100101', '25'
-- row: None, None, None, None, None, None, None, None

-- case: a bit past the width
SELECT bit_get(a, 16) FROM VALUES (1S) AS t(a);
-- error: INVALID_PARAMETER_VALUE

-- case: hex and unhex
SELECT s, hex(s), hex(binary(s)), unhex(s) FROM VALUES ('é'), (''), ('abC'), ('0aFF'), ('0x'), (NULL) AS t(s);
-- schema: s string, hex(s) string, hex(s) string, unhex(s) binary
-- row: '', '', '', b''
-- row: '0aFF', '30614646', '30614646', b'\n\xff'
-- row: '0x', '3078', '3078', None
-- row: 'abC', '616243', '616243', b'\n\xbc'
-- row: 'é', 'C3A9', 'C3A9', None
-- row: None, None, None, None

-- case: conv
SELECT s, conv(s, 16, 10), conv(s, 10, -16), conv(s, 2, 36), conv(s, 36, 2), conv(s, 37, 2), conv(s, 16, 1) FROM VALUES ('101'), ('-101'), (' fF '), ('12z9'), ('0'), (''), ('-'), (NULL) AS t(s);
-- schema: s string, conv(s, 16, 10) string, conv(s, 10, -16) string, conv(s, 2, 36) string, conv(s, 36, 2) string, conv(s, 37, 2) string, conv(s, 16, 1) string
-- row: ' fF ', '255', '0', '0', '1000101011', None, None
-- row: '', None, None, None, None, None, None
-- row: '-', '0', '-0', '0', '0', None, None
-- row: '-101', '18446744073709551359', '-65', '3W5E11264SGSB', '1111111111111111111111111111111111111111111111111111101011101111', None, None
-- row: '0', '0', '0', '0', '0', None, None
-- row: '101', '257', '65', '5', '10100010001', None, None
-- row: '12z9', '18', 'C', '1', '1100010101010101', None, None
-- row: None, None, None, None, None, None, None

-- case: conv at 64 bits
SELECT conv(s, 16, 10), conv(s, 16, -10), conv(s, b, b) FROM VALUES ('ffffffffffffffff', 16), ('-8000000000000000', 16), ('7fffffffffffffff', 10) AS t(s, b);
-- schema: conv(s, 16, 10) string, conv(s, 16, -10) string, conv(s, b, b) string
-- row: '18446744073709551615', '-1', 'FFFFFFFFFFFFFFFF'
-- row: '18446744073709551615', '-9223372036854775808', 'FFFFFFFFFFFFFFFF'
-- row: '9223372036854775807', '9223372036854775807', '7'

-- case: conv overflows
SELECT conv(s, 16, 10) FROM VALUES ('10000000000000000') AS t(s);
-- error: ARITHMETIC_OVERFLOW

-- case: conv saturates with ANSI off
-- set: spark.sql.ansi.enabled=false
SELECT conv(s, 16, 10) FROM VALUES ('10000000000000000') AS t(s);
-- schema: conv(s, 16, 10) string
-- row: '18446744073709551615'
