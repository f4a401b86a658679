-- case: a decimal below a millionth has an exponent in CSV and JSON, and none in a cast
SELECT string(d), to_csv(struct(d)), to_json(struct(d)), to_json(map(d, 1)), string(array(d)) FROM VALUES (0::DECIMAL(20, 10)), (-0.000000123), (0.0000000009), (0.000001), (12.5) t(d);
-- schema: d string not null, to_csv(struct(d)) string, to_json(struct(d)) string, to_json(map(d, 1)) string, array(d) string not null
-- row: '-0.0000001230', '-1.230E-7', '{"d":-1.230E-7}', '{"-1.230E-7":1}', '[-0.0000001230]'
-- row: '0.0000000000', '0E-10', '{"d":0E-10}', '{"0E-10":1}', '[0.0000000000]'
-- row: '0.0000000009', '9E-10', '{"d":9E-10}', '{"9E-10":1}', '[0.0000000009]'
-- row: '0.0000010000', '0.0000010000', '{"d":0.0000010000}', '{"0.0000010000":1}', '[0.0000010000]'
-- row: '12.5000000000', '12.5000000000', '{"d":12.5000000000}', '{"12.5000000000":1}', '[12.5000000000]'

-- case: decimals with exponents are read from CSV
SELECT from_csv('0E-10,-1.2300E-7', 'a DECIMAL(20, 10), b DECIMAL(11, 11)');
-- schema: from_csv(0E-10,-1.2300E-7) struct<a:decimal(20,10),b:decimal(11,11)> not null
-- row: (0E-10, -1.2300E-7)

-- case: without ANSI a cast gives the exponent too
-- set: spark.sql.ansi.enabled=false
SELECT string(d), try_cast(d AS STRING), concat(d, ''), string(array(struct(d))), string(d::DECIMAL(20, 6)) FROM VALUES (0::DECIMAL(20, 10)), (-0.000000123), (0.0000000009), (0.000001), (12.5), (NULL) t(d);
-- schema: d string, d string, concat(d, ) string, array(struct(d)) string not null, CAST(d AS DECIMAL(20,6)) string
-- row: '-1.230E-7', '-0.0000001230', '-1.230E-7', '[{-1.230E-7}]', '0.000000'
-- row: '0.0000010000', '0.0000010000', '0.0000010000', '[{0.0000010000}]', '0.000001'
-- row: '0E-10', '0.0000000000', '0E-10', '[{0E-10}]', '0.000000'
-- row: '12.5000000000', '12.5000000000', '12.5000000000', '[{12.5000000000}]', '12.500000'
-- row: '9E-10', '0.0000000009', '9E-10', '[{9E-10}]', '0.000000'
-- row: None, None, None, '[{null}]', None

-- case: without ANSI the exponent keeps a decimal's last zeros
-- set: spark.sql.ansi.enabled=false
SELECT string(-0.00000012300), string(0.0000000), string(0.0000010);
-- schema: -1.2300E-7 string not null, 0E-7 string not null, 0.0000010 string not null
-- row: '-1.2300E-7', '0E-7', '0.0000010'
