-- case: integers in a format
SELECT format_string('%d|%5d|%-5d|%05d|%+d|%,d', n, n, n, n, n, n) AS a, printf('%1$x %1$#o %1$(,012d %<s %b %%', n) AS b FROM VALUES (0), (-42), (1234567), (NULL) t(n);
-- schema: a string not null, b string not null
-- row: '-42|  -42|-42  |-0042|-42|-42', 'ffffffd6 037777777726 (0000000042) -42 true %'
-- row: '0|    0|0    |00000|+0|0', '0 00 000000000000 0 true %'
-- row: '1234567|1234567|1234567|1234567|+1234567|1,234,567', '12d687 04553207 0001,234,567 1234567 true %'
-- row: 'null| null|null | null|null|null', 'null null         null null false %'

-- case: doubles round half up, by their printed digits
SELECT x, format_string('%.2f|%8.1f|%,.0f|%s', x, x, x, x) AS a, format_string('%e|%.3g|%(08.2f', x, x, x) AS b
FROM VALUES (0.125D), (1.005D), (-2.5D), (1234567.891D), (1e-5D), (1e20D), (double('nan')), (double('-inf')), (NULL) t(x);
-- schema: x double, a string not null, b string not null
-- row: -2.5, '-2.50|    -2.5|-3|-2.5', '-2.500000e+00|-2.50|(002.50)'
-- row: -inf, '-Infinity|-Infinity|-Infinity|-Infinity', '-Infinity|-Infinity|(Infinity)'
-- row: 0.125, '0.13|     0.1|0|0.125', '1.250000e-01|0.125|00000.13'
-- row: 1.005, '1.01|     1.0|1|1.005', '1.005000e+00|1.01|00001.01'
-- row: 1234567.891, '1234567.89|1234567.9|1,234,568|1234567.891', '1.234568e+06|1.23e+06|1234567.89'
-- row: 1e+20, '100000000000000000000.00|100000000000000000000.0|100,000,000,000,000,000,000|1.0E20', '1.000000e+20|1.00e+20|100000000000000000000.00'
-- row: 1e-05, '0.00|     0.0|0|1.0E-5', '1.000000e-05|1.00e-05|00000.00'
-- row: None, 'nu|       n||null', 'null|nul|      nu'
-- row: nan, 'NaN|     NaN|NaN|NaN', 'NaN|NaN|     NaN'

-- case: other values in a format from a column
SELECT printf(f, 'héllo', true, 1.50) FROM VALUES ('%7s|%s|%s'), ('%-7.2S|%b'), ('%3$s%n'), (NULL) t(f);
-- schema: printf(f, héllo, true, 1.50) string
-- row: '  héllo|true|1.50'
-- row: '1.50\n'
-- row: 'HÉ     |true'
-- row: None

-- case: a conversion of the wrong type
SELECT format_string('%d', 1.5D);
-- error: any

-- case: too few arguments
SELECT format_string('%s %s', 1);
-- error: any

-- case: format_number rounds half to even
SELECT x, format_number(x, 2), format_number(x, 0), format_number(try_cast(x AS DECIMAL(12, 3)), 2) AS d, format_number(try_cast(x AS INT), 1) AS i, format_number(x, -1)
FROM VALUES (0.125D), (0.375D), (2.5D), (-0.001D), (1234567.891D), (1e22D), (double('nan')), (double('inf')), (NULL) t(x);
-- schema: x double, format_number(x, 2) string, format_number(x, 0) string, d string, i string, format_number(x, -1) string
-- row: -0.001, '-0.00', '-0', '-0.00', '0.0', None
-- row: 0.125, '0.12', '0', '0.12', '0.0', None
-- row: 0.375, '0.38', '0', '0.38', '0.0', None
-- row: 1234567.891, '1,234,567.89', '1,234,568', '1,234,567.89', '1,234,567.0', None
-- row: 1e+22, '10,000,000,000,000,000,000,000.00', '10,000,000,000,000,000,000,000', None, None, None
-- row: 2.5, '2.50', '2', '2.50', '2.0', None
-- row: None, None, None, None, None, None
-- row: inf, '∞', '∞', None, None, None
-- row: nan, 'NaN', 'NaN', None, None, None

-- case: format_number with patterns
SELECT p, format_number(-1234.567D, p), format_number(0.25, p) FROM VALUES ('#'), ('#.##'), ('000000.0000'), ('$#,##0.00;(#)'), ('0.0%'), ('0.00E0'), ('##0.#E00'), ('#,## \'#\''), ('') t(p);
-- schema: p string not null, format_number(-1234.567, p) string, format_number(0.25, p) string
-- row: "#,## '#'", '-12,35 #', '0 #'
-- row: '##0.#E00', '-1.235E03', '250E-03'
-- row: '#', '-1235', '0'
-- row: '#.##', '-1234.57', '0.25'
-- row: '$#,##0.00;(#)', '(1,234.57)', '$0.25'
-- row: '', '-1,235', '0'
-- row: '0.0%', '-123456.7%', '25.0%'
-- row: '0.00E0', '-1.23E3', '2.50E-1'
-- row: '000000.0000', '-001234.5670', '000000.2500'

-- case: to_char of numbers
SELECT x, to_char(x, '999.99'), to_char(x, 'S$9,999.00'), to_char(x, '0000MI'), to_varchar(x, '99G999D9PR') FROM VALUES (0), (0.5), (-12), (1234.5), (-0.25), (99999), (NULL) t(x);
-- schema: x decimal(12,2), to_char(x, 999.99) string, to_char(x, S$9,999.00) string, to_char(x, 0000MI) string, to_char(x, 99G999D9PR) string
-- row: -0.25, '  0.25', '-$    0.25', '####-', '<## ###.#>'
-- row: -12.00, ' 12.00', '-$   12.00', '0012-', '    <12.0>'
-- row: 0.00, '  0.00', '+$    0.00', '0000 ', '     0.0  '
-- row: 0.50, '  0.50', '+$    0.50', '#### ', '     0.5  '
-- row: 1234.50, '###.##', '+$1,234.50', '#### ', ' 1,234.5  '
-- row: 99999.00, '###.##', '+$# ###.##', '#### ', '99,999.0  '
-- row: None, None, None, None, None

-- case: to_char of bytes and dates
SELECT to_char(x'c3a9', 'utf-8'), to_char(x'c3a9', 'HEX'), to_varchar(x'c3a9', 'base64'), to_char(DATE '2021-03-04', 'd MMM y');
-- schema: decode(X'C3A9', utf-8) string, hex(X'C3A9') string not null, to_varchar(X'C3A9') string not null, date_format(DATE '2021-03-04', d MMM y) string not null
-- row: 'é', 'C3A9', 'w6k=', '4 Mar 2021'

-- case: reading numbers
SELECT s, try_to_number(s, '9,999.99'), try_to_number(s, 'S000'), try_to_number(s, '$99MI'), try_to_number(s, '99PR')
FROM VALUES ('1,234.5'), ('1234'), (' 12 '), ('-012'), ('$5-'), ('<7>'), ('<7'), ('.123'), (''), (NULL) t(s);
-- schema: s string, try_to_number(s, 9,999.99) decimal(6,2), try_to_number(s, S000) decimal(3,0), try_to_number(s, $99MI) decimal(2,0), try_to_number(s, 99PR) decimal(2,0)
-- row: ' 12 ', 12.00, None, None, 12
-- row: '$5-', None, None, -5, None
-- row: '', None, None, None, None
-- row: '-012', None, -12, None, None
-- row: '.123', None, None, None, None
-- row: '1,234.5', 1234.50, None, None, None
-- row: '1234', None, None, None, None
-- row: '<7', None, None, None, None
-- row: '<7>', None, None, None, -7
-- row: None, None, None, None, None

-- case: a number that does not match
SELECT to_number('12', '9');
-- error: INVALID_FORMAT

-- case: a format with a misplaced sign
SELECT try_to_number('1', '9S9');
-- error: INVALID_FORMAT

-- case: decimals from a column, plain patterns, and hexadecimal
SELECT format_number(d, n) AS fixed, format_number(d, '#,##0.0#') AS grouped, format_number(d, '0.##') AS bare,
  format_string('%x|%04X|%s', bigint(n), tinyint(n), n > 0) AS digits
FROM VALUES (1234.5d, 3), (100d, 0), (-0.001d, -1), (0.125d, 2), (1e20d, 12), (NULL, NULL) AS t(d, n);
-- schema: fixed string, grouped string, bare string, digits string not null
-- row: '0.12', '0.12', '0.12', '2|0002|true'
-- row: '1,234.500', '1,234.5', '1234.5', '3|0003|true'
-- row: '100', '100.0', '100', '0|0000|false'
-- row: '100,000,000,000,000,000,000.000000000000', '100,000,000,000,000,000,000.0', '100000000000000000000', 'c|000C|true'
-- row: None, '-0.0', '-0', 'ffffffffffffffff|00FF|false'
-- row: None, None, None, 'null|NULL|null'

-- case: templates for numbers of all sizes
SELECT to_char(m, 'S9,099.99') AS signed, to_char(m, '$99,999.9PR') AS bracketed, to_char(m, '999.MI') AS whole,
  try_to_number(s, 'S9,099.99') AS read
FROM VALUES (0.00, '012'), (-5.10, '-1,234.5'), (1234.56, '12'), (-99999.00, '1,23'), (7.00, 'abc'), (NULL, '+999.999') AS t(m, s);
-- schema: signed string, bracketed string, whole string, read decimal(6,2)
-- row: '  +000.00', '$     0.0  ', '  0  ', 12.00
-- row: '  +007.00', '$     7.0  ', '  7  ', None
-- row: '  -005.10', '<$     5.1>', '###- ', -1234.50
-- row: '+1,234.56', '$## ###.#  ', '###  ', None
-- row: '-# ###.##', '<$99,999.0>', '###- ', None
-- row: None, None, None, None

-- case: scientific notation near ties and powers of ten
SELECT format_string('%e|%10.2e', d, d) AS text FROM VALUES (1234.5678d), (-9.995d), (999.9999999d), (1e-310d), (0d), (NULL) AS t(d);
-- schema: text string not null
-- row: '-9.995000e+00| -1.00e+01'
-- row: '0.000000e+00|  0.00e+00'
-- row: '1.000000e+03|  1.00e+03'
-- row: '1.000000e-310| 1.00e-310'
-- row: '1.234568e+03|  1.23e+03'
-- row: 'null|        nu'
