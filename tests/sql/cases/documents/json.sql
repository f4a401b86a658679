-- case: numbers fit only their own types
SELECT j, from_json(j, 'i int, l bigint, b tinyint, f float, d double, n decimal(6, 2)') AS v FROM VALUES ('{"i": 1, "l": -9223372036854775808, "b": 200, "f": 0.1, "d": 1e3, "n": 1.005}'), ('{"i": 1.0, "l": 9223372036854775808, "b": 256, "f": "1", "d": true, "n": 12345}'), ('{"i": "1", "l": 1e2, "f": "-Infinity", "d": NaN, "n": "1,234.5"}'), ('{"i": 2147483648, "d": 7, "n": "-3"}'), ('{"d": nan, "i": 1}'), ('{"d": 1e999}'), ('{"n": 1e-1}') t(j);
-- schema: j string not null, v struct<i:int,l:bigint,b:tinyint,f:float,d:double,n:decimal(6,2)>
-- row: '{"d": 1e999}', (None, None, None, None, inf, None)
-- row: '{"d": nan, "i": 1}', (None, None, None, None, None, None)
-- row: '{"i": "1", "l": 1e2, "f": "-Infinity", "d": NaN, "n": "1,234.5"}', (None, None, None, -inf, nan, 1234.50)
-- row: '{"i": 1, "l": -9223372036854775808, "b": 200, "f": 0.1, "d": 1e3, "n": 1.005}', (1, -9223372036854775808, -56, 0.10000000149012, 1000.0, 1.01)
-- row: '{"i": 1.0, "l": 9223372036854775808, "b": 256, "f": "1", "d": true, "n": 12345}', (None, None, None, None, None, None)
-- row: '{"i": 2147483648, "d": 7, "n": "-3"}', (None, None, None, None, 7.0, -3.00)
-- row: '{"n": 1e-1}', (None, None, None, None, None, 0.10)

-- case: long decimals keep their digits
SELECT from_json(j, 'n decimal(38, 20), w decimal(38, 0)') AS v FROM VALUES ('{"n": 0.12345678901234567891}'), ('{"n": 123456789.123456789}'), ('{"n": 1.5, "w": 123456789012345678901234567890}'), ('{"n": 0.30000000000000001}'), ('{"w": 9007199254740993.0}') t(j);
-- schema: v struct<n:decimal(38,20),w:decimal(38,0)>
-- row: (0.12345678901234567891, None)
-- row: (0.30000000000000001000, None)
-- row: (1.50000000000000000000, 123456789012345678901234567890)
-- row: (123456789.12345678900000000000, None)
-- row: (None, 9007199254740993)

-- case: any value fits a string
SELECT from_json(j, 's string').s AS s FROM VALUES ('{"s": "a\\u00e9\\n\\"b"}'), ('{"s": 1.50}'), ('{"s": 1e10}'), ('{"s": [1, {"k": 0.0001}]}'), ('{"s": {"k": "v"}}'), ('{"s": false}'), ('{"s": ""}'), ('{"s": "é😀"}'), ('{"s": "\\ud800"}'), ('{"S": "x"}'), ('{"s": "a", "s": "b"}'), ('{"s": "a", "s": null}') t(j);
-- schema: s string
-- row: ''
-- row: '1.0E10'
-- row: '1.5'
-- row: '?'
-- row: '[1,{"k":1.0E-4}]'
-- row: 'aé\n"b'
-- row: 'b'
-- row: 'false'
-- row: '{"k":"v"}'
-- row: 'é😀'
-- row: None
-- row: None

-- case: broken documents
SELECT j, from_json(j, 'a int, _corrupt_record string') AS v FROM VALUES ('{"a": 1,}'), ('{"a": 1} and more'), (' {"a": 2}'), ('[{"a": 1}]'), ('null'), (' '), ('{"a": 01}'), ('{a: 1}'), ('{\'a\': 3}'), ('{"a": ""}'), ('{"a": 1, "z": [1,]}'), (NULL) t(j);
-- schema: j string, v struct<a:int,_corrupt_record:string>
-- row: "{'a': 3}", (3, None)
-- row: ' ', None
-- row: ' {"a": 2}', (2, None)
-- row: '[{"a": 1}]', (None, '[{"a": 1}]')
-- row: 'null', (None, 'null')
-- row: '{"a": ""}', (None, '{"a": ""}')
-- row: '{"a": 01}', (None, '{"a": 01}')
-- row: '{"a": 1, "z": [1,]}', (None, '{"a": 1, "z": [1,]}')
-- row: '{"a": 1,}', (None, '{"a": 1,}')
-- row: '{"a": 1} and more', (1, None)
-- row: '{a: 1}', (None, '{a: 1}')
-- row: None, None

-- case: a misfit takes its array or map with it
SELECT from_json(j, 's struct<a: int, b: int>, xs array<int>, m map<string, int>, ss array<struct<a: int>>, z int') AS v FROM VALUES ('{"s": {"a": "x", "b": 2}, "xs": [1, "x"], "m": {"k": 1, "l": []}, "ss": [{"a": "x"}, {"a": 1}], "z": 1}'), ('{"s": 1, "xs": {}, "m": [], "ss": [1], "z": 2}'), ('{"s": {}, "xs": [null, 1], "m": {"k": null, "": 2}, "ss": [null, {}], "z": 3}'), ('{"s": null, "xs": [], "m": {}, "ss": []}') t(j);
-- schema: v struct<s:struct<a:int,b:int>,xs:array<int>,m:map<string,int>,ss:array<struct<a:int>>,z:int>
-- row: ((None, 2), None, None, [(None), (1)], 1)
-- row: ((None, None), [None, 1], {'': 2, 'k': None}, [None, (None)], 3)
-- row: (None, None, None, None, 2)
-- row: (None, [], {}, [], None)

-- case: arrays and maps at the top
SELECT j, from_json(j, 'array<struct<a: int>>') AS s, from_json(j, 'array<array<int>>') AS n, from_json(j, 'map<string, string>') FROM VALUES ('{"a": 1}'), ('[{"a": 1}, {"a": "x"}]'), ('[[1], null, []]'), ('[]'), ('1'), ('null'), ('x') t(j);
-- schema: j string not null, s array<struct<a:int>>, n array<array<int>>, entries map<string,string>
-- row: '1', None, None, None
-- row: '[[1], null, []]', None, [[1], None, []], None
-- row: '[]', [], [], None
-- row: '[{"a": 1}, {"a": "x"}]', [(1), (None)], None, None
-- row: 'null', None, None, None
-- row: 'x', None, None, None
-- row: '{"a": 1}', [(1)], None, {'a': '1'}

-- case: fields are matched exactly
SELECT from_json(j, 'a int, A int') AS v, from_json(j, '`it\'s "q"` int, `a.b` int') AS w FROM VALUES ('{"a": 1, "A": 2, "it\'s \\"q\\"": 4, "a.b": 5}') t(j);
-- schema: v struct<a:int,A:int>, w struct<it's "q":int,a.b:int>
-- row: (1, 2), (4, 5)

-- case: dates and times
-- set: spark.sql.session.timeZone=America/New_York
SELECT string(from_json(j, 'd date, t timestamp, n timestamp_ntz')) AS v FROM VALUES ('{"d": "2024-02-29", "t": "2024-02-29T01:02:03.5", "n": "2024-02-29 01:02:03"}'), ('{"d": "2024-2-1", "t": "2024-02-29T01:02:03Z", "n": "2024-02-29T01:02:03Z"}'), ('{"d": 1, "t": 86400, "n": 1}'), ('{"d": "2023-02-29", "t": "x"}') t(j);
-- schema: v string
-- row: '{2024-02-01, 2024-02-28 20:02:03, null}'
-- row: '{2024-02-29, 2024-02-29 01:02:03.5, 2024-02-29 01:02:03}'
-- row: '{null, 1970-01-01 19:00:00, null}'
-- row: '{null, null, null}'

-- case: patterns and a zone
SELECT from_json(j, 'd date, t timestamp', map('dateFormat', 'dd/MM/yyyy', 'timestampFormat', 'd MMM yy HH:mm', 'timeZone', 'Asia/Tokyo')) AS v FROM VALUES ('{"d": "01/02/2024", "t": "3 Mar 24 10:30"}'), ('{"d": "2024-02-01", "t": "3 mar 24 10:30"}') t(j);
-- schema: v struct<d:date,t:timestamp>
-- row: (2024-02-01, 2024-03-03 01:30:00)
-- row: (None, 2024-03-03 01:30:00)

-- case: binary, boolean and intervals
SELECT string(from_json(j, 'b binary, o boolean, i interval day to second')) AS v FROM VALUES ('{"b": "aGk=", "o": true, "i": "1 02:03:04"}'), ('{"b": "aGk", "o": "true", "i": 1}') t(j);
-- schema: v string
-- row: "{hi, true, INTERVAL '1 02:03:04' DAY TO SECOND}"
-- row: '{null, null, null}'

-- case: dialects
SELECT from_json('/* c */ {a: 007, "s": "\\q\tz" // d\n}', 'a int, s string', map('allowComments', 'true', 'allowUnquotedFieldNames', 'true', 'allowNumericLeadingZeros', 'true', 'allowBackslashEscapingAnyCharacter', 'true', 'allowUnquotedControlChars', 'true')) AS a, from_json('{\'a\': 1}', 'a int', map('allowSingleQuotes', 'false')) AS b, from_json('{"d": NaN}', 'd double', map('allowNonNumericNumbers', 'false')) AS c;
-- schema: a struct<a:int,s:string>, b struct<a:int>, c struct<d:double>
-- row: (7, 'q\tz'), (None), (None)

-- case: a schema in its JSON form, or inferred
SELECT from_json('[1]', '{"type": "array", "elementType": "long", "containsNull": false}') AS a, from_json('{"k": [2]}', schema_of_json('{"k": [0]}')) AS b;
-- schema: a array<bigint>, b struct<k:array<bigint>>
-- row: [1], ([2])

-- case: rows can't be dropped
SELECT from_json('{}', 'a int', map('mode', 'DROPMALFORMED'));
-- error: PARSE_MODE_UNSUPPORTED

-- case: keys are strings
SELECT from_json('{}', 'm map<int, int>');
-- error: DATATYPE_MISMATCH

-- case: the corrupt record is a string
SELECT from_json('{}', 'bad int', map('columnNameOfCorruptRecord', 'bad'));
-- error: INVALID_CORRUPT_RECORD_TYPE

-- case: writing scalars
SELECT to_json(struct(*)) AS j FROM VALUES (1, 1e7, 0.1F, 1.10, 0.00000001, 'q"\\\n\u001fé', x'00ff', true, DATE '2024-01-02', TIMESTAMP '2024-01-02 03:04:05.678912', TIMESTAMP_NTZ '2024-01-02 03:04:05', INTERVAL 1 DAY), (NULL, double('nan'), float('-inf'), 0, 0, '', x'', NULL, NULL, NULL, NULL, NULL) t(i, d, f, n, tiny, s, b, o, day, ts, ntz, iv);
-- schema: j string
-- row: '{"d":"NaN","f":"-Infinity","n":0.00,"tiny":0E-8,"s":"","b":""}'
-- row: '{"i":1,"d":1.0E7,"f":0.1,"n":1.10,"tiny":1E-8,"s":"q\\"\\\\\\n\\u001Fé","b":"AP8=","o":true,"day":"2024-01-02","ts":"2024-01-02T03:04:05.678Z","ntz":"2024-01-02T03:04:05.000","iv":"INTERVAL \'1\' DAY"}'

-- case: writing nested values
SELECT to_json(v) AS a, to_json(v, map('ignoreNullFields', 'false')) AS b, to_json(v, map('pretty', 'true')) AS c, to_json(v, map('sortKeys', 'true', 'writeNonAsciiCharacterAsCodePoint', 'true')) AS d FROM VALUES (named_struct('z', array(named_struct('k', 1), NULL, named_struct('k', NULL)), 'm', map('y😀', array(1), 'x', NULL), 'a"', int(NULL))), (named_struct('z', array(), 'm', map(), 'a"', 1)), (NULL) t(v);
-- schema: a string, b string, c string, d string
-- row: '{"z":[],"m":{},"a\\"":1}', '{"z":[],"m":{},"a\\"":1}', '{\n  "z" : [ ],\n  "m" : { },\n  "a\\"" : 1\n}', '{"a\\"":1,"m":{},"z":[]}'
-- row: '{"z":[{"k":1},null,{}],"m":{"y😀":[1],"x":null}}', '{"z":[{"k":1},null,{"k":null}],"m":{"y😀":[1],"x":null},"a\\"":null}', '{\n  "z" : [ {\n    "k" : 1\n  }, null, { } ],\n  "m" : {\n    "y😀" : [ 1 ],\n    "x" : null\n  }\n}', '{"m":{"x":null,"y\\uD83D\\uDE00":[1]},"z":[{"k":1},null,{}]}'
-- row: None, None, None, None

-- case: keys are written in their internal form
SELECT to_json(array(map(1.5D, 1))) AS a, to_json(map(DATE '1970-01-03', 1)) AS b, to_json(map(struct(1, 'x'), 1)) AS c;
-- schema: a string, b string, c string
-- row: '[{"1.5":1}]', '{"2":1}', '{"[1,x]":1}'

-- case: writing with patterns
-- set: spark.sql.session.timeZone=Asia/Kolkata
SELECT to_json(struct(d, t)) AS a, to_json(struct(d, t), map('dateFormat', 'd"M', 'timestampFormat', 'HH:mm', 'timeZone', 'UTC')) AS b FROM VALUES (DATE '2024-01-02', TIMESTAMP '2024-01-02 03:04:05') t(d, t);
-- schema: a string, b string
-- row: '{"d":"2024-01-02","t":"2024-01-02T03:04:05.000+05:30"}', '{"d":"2\\"1","t":"21:34"}'

-- case: a scalar is no document
SELECT to_json(1);
-- error: DATATYPE_MISMATCH

-- case: inference
SELECT schema_of_json('{"z": [1, 2.5], "e": {}, "m": [1, "x"], "big": [1, 12345678901234567890], "s": ["", 1], "n": null, "o": [{"b": 1}, {"a b": []}]}') AS a, schema_of_json('[{}]') AS b, schema_of_json('[]') AS c, schema_of_json('{"d": 1.50, "t": "2024-01-02T03:04:05"}', map('prefersDecimal', 'true', 'inferTimestamp', 'true')) AS d, schema_of_json('{"a": [true], "n": null}', map('primitivesAsString', 'true', 'dropFieldIfAllNull', 'true')) AS e;
-- schema: a string not null, b string not null, c string not null, d string not null, e string not null
-- row: 'STRUCT<big: ARRAY<DECIMAL(20,0)>, m: ARRAY<STRING>, n: STRING, o: ARRAY<STRUCT<`a b`: ARRAY<STRING>, b: BIGINT>>, s: ARRAY<BIGINT>, z: ARRAY<DOUBLE>>', 'ARRAY<STRUCT<>>', 'ARRAY<STRING>', 'STRUCT<d: DECIMAL(3,2), t: TIMESTAMP>', 'STRUCT<a: ARRAY<STRING>>'

-- case: paths
SELECT j, get_json_object(j, '$.a') AS a, get_json_object(j, '$.a[1]') AS i, get_json_object(j, '$[\'a\'].b') AS b, get_json_object(j, '$') AS w FROM VALUES ('{"a": "x\\ty"}'), ('{"a": [1.50, null]}'), ('{"a": {"b": 1e10}}'), ('{"a": null}'), ('{"a": null, "a": 2}'), ('{"a": {}, "a": {"b": 3}}'), ('{\'a\': true}'), ('{"a": 1,}'), ('"s"'), (''), (NULL) t(j);
-- schema: j string, a string, i string, b string, w string
-- row: "{'a': true}", 'true', None, None, '{"a":true}'
-- row: '"s"', None, None, None, 's'
-- row: '', None, None, None, None
-- row: '{"a": "x\\ty"}', 'x\ty', None, None, '{"a":"x\\ty"}'
-- row: '{"a": 1,}', None, None, None, None
-- row: '{"a": [1.50, null]}', '[1.5,null]', 'null', None, '{"a":[1.5,null]}'
-- row: '{"a": null, "a": 2}', '2', None, None, '{"a":null,"a":2}'
-- row: '{"a": null}', None, None, None, '{"a":null}'
-- row: '{"a": {"b": 1e10}}', '{"b":1.0E10}', None, '1.0E10', '{"a":{"b":1.0E10}}'
-- row: '{"a": {}, "a": {"b": 3}}', '{}', None, '3', '{"a":{},"a":{"b":3}}'
-- row: None, None, None, None, None

-- case: wildcards and paths that vary
SELECT p, get_json_object('{"a": [{"b": "x", "c": [1, [2]]}, {"b": "y", "c": [3]}, {"d": "z"}], "a b": 1}', p) AS v FROM VALUES ('$.a[*].b'), ('$.a[*].d'), ('$.a[*].c[*]'), ('$.a[0].c[*]'), ('$.a[*].c[*][*]'), ('$.a[*].q'), ('$.a.b'), ('$.*'), ('$.a b'), ('a'), ('$..b'), (NULL) t(p);
-- schema: p string, v string
-- row: '$.*', None
-- row: '$..b', None
-- row: '$.a b', '1'
-- row: '$.a.b', None
-- row: '$.a[*].b', '["x","y"]'
-- row: '$.a[*].c[*]', '[[1,[2]],[3]]'
-- row: '$.a[*].c[*][*]', '[[1,2],[3]]'
-- row: '$.a[*].d', '"z"'
-- row: '$.a[*].q', None
-- row: '$.a[0].c[*]', '[1,[2]]'
-- row: 'a', None
-- row: None, None

-- case: tuples
SELECT j, c.* FROM VALUES ('{"a": 1.50, "b": {"c": null}}', 'b'), ('{"a": "x", "a": "y"}', NULL), ('{"a": null, "b": 1e10}', 'a'), ('[1]', 'a'), ('x', 'a'), (NULL, 'a') t(j, k) LATERAL VIEW json_tuple(j, 'a', 'b') c AS a, b;
-- schema: j string, a string, b string
-- row: '[1]', None, None
-- row: 'x', None, None
-- row: '{"a": "x", "a": "y"}', 'y', None
-- row: '{"a": 1.50, "b": {"c": null}}', '1.5', '{"c":null}'
-- row: '{"a": null, "b": 1e10}', None, '1.0E10'
-- row: None, None, None

-- case: tuples with keys that vary
SELECT json_tuple('{"a": 1, "b": [2]}', k) FROM VALUES ('b'), ('z'), (NULL) t(k);
-- schema: c0 string
-- row: '[2]'
-- row: None
-- row: None

-- case: lengths and keys
SELECT j, json_array_length(j), json_object_keys(j) FROM VALUES ('[1, [2, 3]]'), ('[]'), ('{"b": 1, "a": {"c": 2}, "b": 3}'), ('[\'x\']'), ('[1,]'), ('1'), (''), (NULL) t(j);
-- schema: j string, json_array_length(j) int, json_object_keys(j) array<string>
-- row: "['x']", 1, None
-- row: '', None, None
-- row: '1', None, None
-- row: '[1, [2, 3]]', 2, None
-- row: '[1,]', None, None
-- row: '[]', 0, None
-- row: '{"b": 1, "a": {"c": 2}, "b": 3}', None, ['b', 'a', 'b']
-- row: None, None, None

-- case: a wildcard, and a path from a column
SELECT get_json_object(j, '$.a[*]') AS items, get_json_object(j, '$.a[*].b') AS fields, get_json_object(j, p) AS part
FROM VALUES ('{"a":[{"b":"x"}]}', '$.a[0].b'), ('{"a":[{"b":1},{"b":1e3}]}', '$.a[1]'), ('{"a":[{"b":null},{"c":2},null]}', '$.a[2]'),
  ('{"a":[]}', '$.b'), ('{"a":null,"a":["y","z"]}', '$.a'), ('{"a":{"b":1}}', "$['a']"), ('{"a":[1]}', NULL) AS t(j, p);
-- schema: items string, fields string, part string
-- row: '1', None, None
-- row: '["y","z"]', None, '["y","z"]'
-- row: '[{"b":1},{"b":1000.0}]', '[1,1000.0]', '{"b":1000.0}'
-- row: '[{"b":null},{"c":2},null]', None, 'null'
-- row: '{"b":"x"}', '"x"', 'x'
-- row: None, None, '{"b":1}'
-- row: None, None, None

-- case: lines of plain text among documents
SELECT from_json(j, 'a INT, _corrupt_record STRING') AS r FROM VALUES ('ERROR {"a":1}'), ('12'), ('null'), ('nope'), ('{"a":1}') AS t(j);
-- schema: r struct<a:int,_corrupt_record:string>
-- row: (1, None)
-- row: (None, '12')
-- row: (None, 'ERROR {"a":1}')
-- row: (None, 'nope')
-- row: (None, 'null')
