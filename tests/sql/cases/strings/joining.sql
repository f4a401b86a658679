-- case: concat is NULL if any part is, and binary only if all are
SELECT concat(s, n, 1.50), s || '!' || n, concat(binary(s), x'00'), concat(binary(s), 'x'), concat() FROM VALUES ('é', 1), (NULL, 2), ('', NULL) t(s, n);
-- schema: concat(s, n, 1.50) string, concat(concat(s, !), n) string, concat(s, X'00') binary, concat(s, x) string, concat() string not null
-- row: 'é11.50', 'é!1', b'\xc3\xa9\x00', 'éx', ''
-- row: None, None, None, None, ''
-- row: None, None, b'\x00', 'x', ''

-- case: binary values can be joined as strings
-- set: spark.sql.function.concatBinaryAsString=true
SELECT concat(x'61', x'62');
-- schema: concat(X'61', X'62') string not null
-- row: 'ab'

-- case: concat takes no struct
SELECT concat('a', struct(1));
-- error: DATATYPE_MISMATCH

-- case: concat_ws skips NULLs and flattens arrays
SELECT concat_ws(d, s, a, 7), concat_ws('-', a), concat_ws('-'), concat_ws(',', array(1, 2))
FROM VALUES ('+', 'x', array('a', NULL, '')), ('', NULL, array()), (NULL, 'x', array('a')), ('-', '', NULL) t(d, s, a);
-- schema: concat_ws(d, s, a, 7) string, concat_ws(-, a) string not null, concat_ws(-) string not null, concat_ws(,, array(1, 2)) string not null
-- row: '-7', '', '', '1,2'
-- row: '7', '', '', '1,2'
-- row: 'x+a++7', 'a-', '', '1,2'
-- row: None, 'a', '', '1,2'

-- case: padding
SELECT s, n, p, lpad(s, n, p), rpad(s, n, p), lpad(s, n), rpad(binary(s), n), lpad(binary(s), n, binary(p))
FROM VALUES ('é', 4, 'ab'), ('abc', 2, 'x'), ('abc', 5, ''), ('abc', 2, ''), ('abc', -1, 'x'), ('a', NULL, ''), ('a', 2, NULL) t(s, n, p);
-- schema: s string not null, n int, p string, lpad(s, n, p) string, rpad(s, n, p) string, lpad(s, n,  ) string, rpad(s, n, X'00') binary, lpad(s, n, p) binary
-- row: 'a', 2, None, None, None, ' a', b'a\x00', None
-- row: 'a', None, '', None, None, None, None, None
-- row: 'abc', -1, 'x', '', '', '', b'', b''
-- row: 'abc', 2, '', 'ab', 'ab', 'ab', b'ab', b'ab'
-- row: 'abc', 2, 'x', 'ab', 'ab', 'ab', b'ab', b'ab'
-- row: 'abc', 5, '', 'abc', 'abc', '  abc', b'abc\x00\x00', b'abc'
-- row: 'é', 4, 'ab', 'abaé', 'éaba', '   é', b'\xc3\xa9\x00\x00', b'ab\xc3\xa9'

-- case: repeating
SELECT repeat('é.', n), space(n) FROM VALUES (2), (0), (-1), (NULL) t(n);
-- schema: repeat(é., n) string, space(n) string
-- row: '', ''
-- row: '', ''
-- row: 'é.é.', '  '
-- row: None, None

-- case: elt
SELECT elt(n, 'a', 2, NULL), elt(1, x'01', x'02') FROM VALUES (1), (2), (3), (NULL) t(n);
-- schema: elt(n, a, 2, NULL) string, elt(1, X'01', X'02') binary
-- row: '2', b'\x01'
-- row: 'a', b'\x01'
-- row: None, b'\x01'
-- row: None, b'\x01'

-- case: elt outside its values
SELECT elt(n, 'a') FROM VALUES (1), (2) t(n);
-- error: INVALID_ARRAY_INDEX

-- case: elt outside its values without ANSI
-- set: spark.sql.ansi.enabled=false
SELECT n, elt(n, 'a') FROM VALUES (0), (1), (2) t(n);
-- schema: n int not null, elt(n, a) string
-- row: 0, None
-- row: 1, 'a'
-- row: 2, None
