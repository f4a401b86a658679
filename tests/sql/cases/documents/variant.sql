CREATE OR REPLACE TEMP VIEW t AS SELECT id, parse_json(j) AS v FROM VALUES (1, '{"b": 1.50, "a": [1, null, "x"], "o": {"k": 1e3}}'), (2, ' [true, "2024-01-02", 12345678901234567890]'), (3, '"7"'), (4, 'null'), (5, NULL), (6, '-2.75'), (7, '"\\u0000d1"') t(id, j);

-- case: as text
SELECT id, to_json(v), string(v), string(array(v)), schema_of_variant(v), is_variant_null(v), is_valid_variant(v) FROM t;
-- schema: id int not null, to_json(v) string, v string, array(v) string not null, schema_of_variant(v) string, is_variant_null(v) boolean not null, is_valid_variant(v) boolean
-- row: 1, '{"a":[1,null,"x"],"b":1.5,"o":{"k":1000.0}}', '{"a":[1,null,"x"],"b":1.5,"o":{"k":1000.0}}', '[{"a":[1,null,"x"],"b":1.5,"o":{"k":1000.0}}]', 'OBJECT<a: ARRAY<VARIANT>, b: DECIMAL(2,1), o: OBJECT<k: DOUBLE>>', False, True
-- row: 2, '[true,"2024-01-02",12345678901234567890]', '[true,"2024-01-02",12345678901234567890]', '[[true,"2024-01-02",12345678901234567890]]', 'ARRAY<VARIANT>', False, True
-- row: 3, '"7"', '7', '["7"]', 'STRING', False, True
-- row: 4, 'null', None, '[null]', 'VOID', True, True
-- row: 5, None, None, '[null]', None, False, None
-- row: 6, '-2.75', '-2.75', '[-2.75]', 'DECIMAL(3,2)', False, True
-- row: 7, '"\\u0000d1"', '\x00d1', '["\\u0000d1"]', 'STRING', False, True

-- case: in Python
SELECT id, v FROM t;
-- schema: id int not null, v variant
-- row: 1, {"a":[1,null,"x"],"b":1.50,"o":{"k":1000.0}}
-- row: 2, [true,"2024-01-02",12345678901234567890]
-- row: 3, "7"
-- row: 4, null
-- row: 5, None
-- row: 6, -2.75
-- row: 7, "\u0000d1"

-- case: text that is not JSON
SELECT j, to_json(try_parse_json(j)) AS v FROM VALUES ('{"a": 1, "a": 2}'), ('NaN'), (''), ('1 x'), ('{\'a\': 1}'), ('[1,]') t(j);
-- schema: j string not null, v string
-- row: "{'a': 1}", None
-- row: '', None
-- row: '1 x', '1'
-- row: 'NaN', None
-- row: '[1,]', None
-- row: '{"a": 1, "a": 2}', None

-- case: repeated keys on request
-- set: spark.sql.variant.allowDuplicateKeys=true
SELECT to_json(parse_json('{"a": 1, "a": 2}')) AS v;
-- schema: v string
-- row: '{"a":2}'

-- case: paths
SELECT id, variant_get(v, '$.b', 'decimal(3, 1)') AS b, variant_get(v, '$.a[2]', 'string') AS s, variant_get(v, '$["o"].k', 'int') AS k, variant_get(v, '$[1]', 'date') AS d, to_json(variant_get(v, '$.a[1]')) AS n, variant_get(v, concat('$[', id, ']'), 'string') AS i FROM t;
-- schema: id int not null, b decimal(3,1), s string, k int, d date, n string, i string
-- row: 1, 1.5, 'x', 1000, None, 'null', None
-- row: 2, None, None, None, 2024-01-02, None, '12345678901234567890'
-- row: 3, None, None, None, None, None, None
-- row: 4, None, None, None, None, None, None
-- row: 5, None, None, None, None, None, None
-- row: 6, None, None, None, None, None, None
-- row: 7, None, None, None, None, None, None

-- case: the colon operator
SELECT id, v:a[0]::int, v:o.k::string, v:['b']::double, to_json(v:[0]) AS first FROM t;
-- schema: id int not null, a int, k string, b double, first string
-- row: 1, 1, '1000.0', 1.5, None
-- row: 2, None, None, None, 'true'
-- row: 3, None, None, None, None
-- row: 4, None, None, None, None
-- row: 5, None, None, None, None
-- row: 6, None, None, None, None
-- row: 7, None, None, None, None

-- case: a colon needs a variant
SELECT id:a FROM t;
-- error: COLUMN_IS_NOT_VARIANT_TYPE

-- case: casts
SELECT id, try_cast(v AS int) AS i, try_cast(v AS double) AS d, try_cast(v AS boolean) AS o, try_cast(v AS timestamp) AS ts, try_cast(v AS binary) AS b, try_cast(v AS decimal(2, 1)) AS n, try_cast(v AS array<string>) AS xs, try_cast(v AS map<string, string>) AS m, try_cast(v AS struct<a: array<int>, B: int, o: struct<k: int>>) AS s FROM t;
-- schema: id int not null, i int, d double, o boolean, ts timestamp, b binary, n decimal(2,1), xs array<string>, m map<string,string>, s struct<a:array<int>,B:int,o:struct<k:int>>
-- row: 1, None, None, None, None, None, None, None, {'a': '[1,null,"x"]', 'b': '1.5', 'o': '{"k":1000.0}'}, ([1, None, None], None, (1000))
-- row: 2, None, None, None, None, None, None, ['true', '2024-01-02', '12345678901234567890'], None, None
-- row: 3, 7, 7.0, None, None, b'7', 7.0, None, None, None
-- row: 4, None, None, None, None, None, None, None, None, None
-- row: 5, None, None, None, None, None, None, None, None, None
-- row: 6, -2, -2.75, True, 1969-12-31 23:59:57.250000, None, -2.8, None, None, None
-- row: 7, None, None, None, None, b'\x00d1', None, None, None, None

-- case: a cast that fails
SELECT CAST(v AS int) FROM t;
-- error: INVALID_VARIANT_CAST

-- case: a bad path
SELECT try_variant_get(v, 'a', 'int') FROM t;
-- error: INVALID_VARIANT_GET_PATH

-- case: values that JSON has no type for
-- set: spark.sql.session.timeZone=Asia/Kolkata
SELECT to_json(v) AS j, schema_of_variant(v) AS s, v:d::date AS d, string(v:t::timestamp) AS t, v:t::string AS ts, v:n::date AS n, v:b::binary AS b, v:f::double AS f, v:w::int AS w FROM (SELECT to_variant_object(named_struct('d', DATE '2024-01-02', 't', TIMESTAMP '2024-01-02 03:04:05.5', 'n', TIMESTAMP_NTZ '2024-01-02 00:00:00', 'b', x'6869', 'f', 0.5F, 'w', 100BD, 'x', 1e10, 'm', map('k', array(1Y)), 'null', int(NULL))) AS v);
-- schema: j string, s string not null, d date, t string, ts string, n date, b binary, f double, w int
-- row: '{"b":"aGk=","d":"2024-01-02","f":0.5,"m":{"k":[1]},"n":"2024-01-02 00:00:00","null":null,"t":"2024-01-02 03:04:05.5+05:30","w":100,"x":1.0E10}', 'OBJECT<b: BINARY, d: DATE, f: FLOAT, m: OBJECT<k: ARRAY<BIGINT>>, n: TIMESTAMP_NTZ, null: VOID, t: TIMESTAMP, w: DECIMAL(3,0), x: DOUBLE>', 2024-01-02, '2024-01-02 03:04:05.5', '2024-01-02 03:04:05.5', 2024-01-02, b'hi', 0.5, 100

-- case: casts to a variant
SELECT to_json(id::variant) AS i, to_json(array('a', NULL)::variant) AS a, CAST(NULL AS variant) AS n FROM t WHERE id = 1;
-- schema: i string, a string, n variant
-- row: '1', '["a",null]', None

-- case: a struct needs to_variant_object
SELECT CAST(struct(1) AS variant);
-- error: DATATYPE_MISMATCH

-- case: one type for all rows
SELECT schema_of_variant_agg(v) AS a, schema_of_variant_agg(v:b) AS b, schema_of_variant_agg(v:z) AS z, schema_of_variant_agg(parse_json(if(id = 1, '{"a": [1]}', '{"a": [0.5], "b": null}'))) AS m FROM t;
-- schema: a string not null, b string not null, z string not null, m string not null
-- row: 'VARIANT', 'DECIMAL(2,1)', 'VOID', 'OBJECT<a: ARRAY<DECIMAL(21,1)>, b: VOID>'

-- case: exploding
SELECT id, pos, key, to_json(value) AS value FROM t, LATERAL variant_explode_outer(v);
-- schema: id int not null, pos int, key string, value string
-- row: 1, 0, 'a', '[1,null,"x"]'
-- row: 1, 1, 'b', '1.5'
-- row: 1, 2, 'o', '{"k":1000.0}'
-- row: 2, 0, None, 'true'
-- row: 2, 1, None, '"2024-01-02"'
-- row: 2, 2, None, '12345678901234567890'
-- row: 3, None, None, None
-- row: 4, None, None, None
-- row: 5, None, None, None
-- row: 6, None, None, None
-- row: 7, None, None, None

-- case: variants in documents
SELECT from_json(j, 'a variant, b int').a AS a, from_json(j, 'variant') AS v, to_json(from_json(j, 'map<string, variant>')) AS m FROM VALUES ('{"a": {"z": 1.0}, "b": 1}'), ('{"a": null}'), ('x') t(j);
-- schema: a variant, v variant, m string
-- row: None, None, None
-- row: null, {"a":null}, '{"a":null}'
-- row: {"z":1.0}, {"a":{"z":1.0},"b":1}, '{"a":{"z":1},"b":1}'

-- case: setting and inserting
SELECT p, to_json(try_variant_set(v, p, 9)) AS s, to_json(try_variant_set(v, p, 9, false)) AS r, to_json(try_variant_insert(v, p, array('n'))) AS i, to_json(try_variant_array_append(v, p, 9)) AS a, to_json(variant_delete(v, p, '$.b')) AS d FROM t, VALUES ('$.a'), ('$.a[0]'), ('$.a[4]'), ('$.x[1].y'), ('$.b.c'), (NULL) p(p) WHERE id = 1;
-- schema: p string, s string, r string, i string, a string, d string
-- row: '$.a', '{"a":9,"b":1.5,"o":{"k":1000.0}}', '{"a":9,"b":1.5,"o":{"k":1000.0}}', None, '{"a":[1,null,"x",9],"b":1.5,"o":{"k":1000.0}}', '{"o":{"k":1000.0}}'
-- row: '$.a[0]', '{"a":[9,null,"x"],"b":1.5,"o":{"k":1000.0}}', '{"a":[9,null,"x"],"b":1.5,"o":{"k":1000.0}}', '{"a":[["n"],1,null,"x"],"b":1.5,"o":{"k":1000.0}}', None, '{"a":[null,"x"],"o":{"k":1000.0}}'
-- row: '$.a[4]', '{"a":[1,null,"x",null,9],"b":1.5,"o":{"k":1000.0}}', '{"a":[1,null,"x"],"b":1.5,"o":{"k":1000.0}}', '{"a":[1,null,"x",null,["n"]],"b":1.5,"o":{"k":1000.0}}', '{"a":[1,null,"x"],"b":1.5,"o":{"k":1000.0}}', '{"a":[1,null,"x"],"o":{"k":1000.0}}'
-- row: '$.b.c', None, None, None, None, '{"a":[1,null,"x"],"o":{"k":1000.0}}'
-- row: '$.x[1].y', '{"a":[1,null,"x"],"b":1.5,"o":{"k":1000.0},"x":[null,{"y":9}]}', '{"a":[1,null,"x"],"b":1.5,"o":{"k":1000.0}}', '{"a":[1,null,"x"],"b":1.5,"o":{"k":1000.0},"x":[null,{"y":["n"]}]}', '{"a":[1,null,"x"],"b":1.5,"o":{"k":1000.0}}', '{"a":[1,null,"x"],"o":{"k":1000.0}}'
-- row: None, None, None, None, None, '{"a":[1,null,"x"],"o":{"k":1000.0}}'

-- case: a key that exists
SELECT variant_insert(v, '$.a', 1) FROM t WHERE id = 1;
-- error: VARIANT_DUPLICATE_KEY

-- case: a path through a scalar
SELECT variant_set(v, '$.b.c', 1) FROM t WHERE id = 1;
-- error: VARIANT_PATH_TYPE_MISMATCH

-- case: stripping nulls
SELECT to_json(variant_strip_nulls(v)) AS a, to_json(variant_strip_nulls(v, false)) AS b FROM (SELECT parse_json('{"a": null, "b": [null, {"c": null}]}') AS v);
-- schema: a string, b string
-- row: '{"b":[{}]}', '{"b":[null,{}]}'

-- case: a number must end before other text
SELECT s, CAST(try_parse_json(s) AS STRING) AS v FROM VALUES ('2021-03-04'), ('1x'), ('1,'), ('1 x'), ('{} x'), ('[1]]') t(s);
-- schema: s string not null, v string
-- row: '1 x', '1'
-- row: '1,', None
-- row: '1x', None
-- row: '2021-03-04', None
-- row: '[1]]', '[1]'
-- row: '{} x', '{}'

-- case: numbers that DuckDB would write differently keep their digits and types
SELECT to_json(v) AS text, schema_of_variant(v) AS kind, to_json(variant_get(v, '$.a')) AS part,
  schema_of_variant(variant_set(v, '$.z', 1)) AS edited, try_variant_get(v, '$.a', 'string') AS s,
  try_variant_get(v, '$.a', 'double') AS d, try_cast(v AS MAP<STRING, STRING>) AS members
FROM (SELECT parse_json(concat('{"b2": "1.0", "a": ', n, '}')) AS v FROM VALUES ('1.0'), ('-0.0'), ('12.50'), ('2.25'), ('1e2'),
  ('0.0000001'), ('0.12345678901234567890'), ('9223372036854775808'), (repeat('1', 40)), ('[10.0, {"c3": null}]') AS t(n));
-- schema: text string, kind string not null, part string, edited string not null, s string, d double, members map<string,string>
-- row: '{"a":0,"b2":"1.0"}', 'OBJECT<a: DECIMAL(1,0), b2: STRING>', '0', 'OBJECT<a: DECIMAL(1,0), b2: STRING, z: BIGINT>', '0', 0.0, {'a': '0', 'b2': '1.0'}
-- row: '{"a":0.0000001,"b2":"1.0"}', 'OBJECT<a: DECIMAL(7,7), b2: STRING>', '0.0000001', 'OBJECT<a: DECIMAL(7,7), b2: STRING, z: BIGINT>', '0.0000001', 1e-07, {'a': '0.0000001', 'b2': '1.0'}
-- row: '{"a":0.1234567890123456789,"b2":"1.0"}', 'OBJECT<a: DECIMAL(19,19), b2: STRING>', '0.1234567890123456789', 'OBJECT<a: DECIMAL(19,19), b2: STRING, z: BIGINT>', '0.1234567890123456789', 0.12345678901235, {'a': '0.1234567890123456789', 'b2': '1.0'}
-- row: '{"a":1,"b2":"1.0"}', 'OBJECT<a: DECIMAL(1,0), b2: STRING>', '1', 'OBJECT<a: DECIMAL(1,0), b2: STRING, z: BIGINT>', '1', 1.0, {'a': '1', 'b2': '1.0'}
-- row: '{"a":1.1111111111111112E39,"b2":"1.0"}', 'OBJECT<a: DOUBLE, b2: STRING>', '1.1111111111111112E39', 'OBJECT<a: DOUBLE, b2: STRING, z: BIGINT>', '1.1111111111111112E39', 1.1111111111111e+39, {'a': '1.1111111111111112E39', 'b2': '1.0'}
-- row: '{"a":100.0,"b2":"1.0"}', 'OBJECT<a: DOUBLE, b2: STRING>', '100.0', 'OBJECT<a: DOUBLE, b2: STRING, z: BIGINT>', '100.0', 100.0, {'a': '100.0', 'b2': '1.0'}
-- row: '{"a":12.5,"b2":"1.0"}', 'OBJECT<a: DECIMAL(3,1), b2: STRING>', '12.5', 'OBJECT<a: DECIMAL(3,1), b2: STRING, z: BIGINT>', '12.5', 12.5, {'a': '12.5', 'b2': '1.0'}
-- row: '{"a":2.25,"b2":"1.0"}', 'OBJECT<a: DECIMAL(3,2), b2: STRING>', '2.25', 'OBJECT<a: DECIMAL(3,2), b2: STRING, z: BIGINT>', '2.25', 2.25, {'a': '2.25', 'b2': '1.0'}
-- row: '{"a":9223372036854775808,"b2":"1.0"}', 'OBJECT<a: DECIMAL(19,0), b2: STRING>', '9223372036854775808', 'OBJECT<a: DECIMAL(19,0), b2: STRING, z: BIGINT>', '9223372036854775808', 9.2233720368548e+18, {'a': '9223372036854775808', 'b2': '1.0'}
-- row: '{"a":[10,{"c3":null}],"b2":"1.0"}', 'OBJECT<a: ARRAY<VARIANT>, b2: STRING>', '[10,{"c3":null}]', 'OBJECT<a: ARRAY<VARIANT>, b2: STRING, z: BIGINT>', '[10,{"c3":null}]', None, {'a': '[10,{"c3":null}]', 'b2': '1.0'}

-- case: a repeated key is found at any depth and in any spelling
SELECT to_json(try_parse_json(j)) AS v FROM VALUES ('{"a":1,"a":2}'), ('[{"a":1},{"a":2}]'), ('{"a":{"a":1},"b":{"c":1,"c":1}}'),
  ('{"a":1,"\\u0061":2}'), ('{"a":"\\"a\\":","b":"{"}'), ('{"a":{"b":1},"b":2}'), (' [1, 2] '), ('[1,]'), ('nope') AS t(j);
-- schema: v string
-- row: '[1,2]'
-- row: '[{"a":1},{"a":2}]'
-- row: '{"a":"\\"a\\":","b":"{"}'
-- row: '{"a":{"b":1},"b":2}'
-- row: None
-- row: None
-- row: None
-- row: None
-- row: None

-- case: edits of variants of several shapes
SELECT to_json(try_variant_set(v, '$.a.b', 'x')) AS changed, to_json(try_variant_insert(v, '$.c', 1.5d)) AS inserted,
  to_json(try_variant_array_append(v, '$.a', 7)) AS appended, to_json(variant_delete(v, '$.a[0]', '$.n')) AS deleted,
  to_json(variant_strip_nulls(v)) AS stripped, to_json(variant_strip_nulls(v, false)) AS kept
FROM (SELECT parse_json(j) AS v FROM VALUES ('{"a":{"b":1},"n":null}'), ('{"a":[null,2],"c":1}'), ('{}'), ('[1]'), ('null'), (NULL) AS t(j));
-- schema: changed string, inserted string, appended string, deleted string, stripped string, kept string
-- row: '{"a":{"b":"x"},"n":null}', '{"a":{"b":1},"c":1.5,"n":null}', None, '{"a":{"b":1}}', '{"a":{"b":1}}', '{"a":{"b":1}}'
-- row: '{"a":{"b":"x"}}', '{"c":1.5}', '{}', '{}', '{}', '{}'
-- row: None, None, '{"a":[null,2,7],"c":1}', '{"a":[2],"c":1}', '{"a":[2],"c":1}', '{"a":[null,2],"c":1}'
-- row: None, None, None, '[1]', '[1]', '[1]'
-- row: None, None, None, 'null', 'null', 'null'
-- row: None, None, None, None, None, None

-- case: values of each type as variants
SELECT to_json(v) AS text, schema_of_variant(v) AS kind FROM (SELECT to_variant_object(struct(d, float(d) AS f, s, m,
  array(day, NULL) AS days, map('k', binary(s)) AS bytes)) AS v
FROM VALUES (1d, concat(chr(0), 'd1'), 5BD, DATE'1969-12-31'), (1e-7d, '"é', -12BD, NULL), (double('-inf'), NULL, NULL, NULL) AS t(d, s, m, day));
-- schema: text string, kind string not null
-- row: '{"bytes":{"k":"AGQx"},"d":1.0,"days":["1969-12-31",null],"f":1.0,"m":5,"s":"\\u0000d1"}', 'OBJECT<bytes: OBJECT<k: BINARY>, d: DOUBLE, days: ARRAY<DATE>, f: FLOAT, m: DECIMAL(1,0), s: STRING>'
-- row: '{"bytes":{"k":"IsOp"},"d":1.0E-7,"days":[null,null],"f":1.0E-7,"m":-12,"s":"\\"é"}', 'OBJECT<bytes: OBJECT<k: BINARY>, d: DOUBLE, days: ARRAY<VOID>, f: FLOAT, m: DECIMAL(2,0), s: STRING>'
-- row: '{"bytes":{"k":null},"d":"-Infinity","days":[null,null],"f":"-Infinity","m":null,"s":null}', 'OBJECT<bytes: OBJECT<k: VOID>, d: DOUBLE, days: ARRAY<VOID>, f: FLOAT, m: VOID, s: VOID>'
