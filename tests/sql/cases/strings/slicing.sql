-- case: substring counts from 1, or from the end
SELECT substring(s, p, 2) FROM VALUES ('hello', 1), ('hello', 0), ('hello', -2), ('hello', -6), (NULL, 1) AS t(s, p);
-- schema: substring(s, p, 2) string
-- row: 'h'
-- row: 'he'
-- row: 'he'
-- row: 'lo'
-- row: None

-- case: substring needs a position
SELECT substring('hello');
-- error: WRONG_NUM_ARGS

-- case: positions and lengths that vary by row
SELECT s, p, n, substr(s, p, n) AS a, substr(s, p) AS b, substr(binary(s), p, n) AS c, left(s, n) AS l, right(s, n) AS r
FROM VALUES ('héllo', 2, 3), ('héllo', 0, 2), ('héllo', -2, 9), ('héllo', -7, 3), ('héllo', 9, 1), ('héllo', 2, -1), ('', 1, 0), (NULL, 1, 1), ('a', NULL, NULL) t(s, p, n);
-- schema: s string, p int, n int, a string, b string, c binary, l string, r string
-- row: '', 1, 0, '', '', b'', '', ''
-- row: 'a', None, None, None, None, None, None, None
-- row: 'héllo', -2, 9, 'lo', 'lo', b'lo', 'héllo', 'héllo'
-- row: 'héllo', -7, 3, 'h', 'héllo', b'h\xc3', 'hél', 'llo'
-- row: 'héllo', 0, 2, 'hé', 'héllo', b'h\xc3', 'hé', 'lo'
-- row: 'héllo', 2, -1, '', 'éllo', b'', '', ''
-- row: 'héllo', 2, 3, 'éll', 'éllo', b'\xc3\xa9l', 'hél', 'llo'
-- row: 'héllo', 9, 1, '', '', b'', 'h', 'o'
-- row: None, 1, 1, None, None, None, None, None

-- case: literal positions from the end
SELECT substr(s, -3, 2), substr(s, -3, 3), substr(s, -3), substring(s FROM 0 FOR 2) FROM VALUES ('ab'), ('abcde') t(s);
-- schema: substr(s, -3, 2) string not null, substr(s, -3, 3) string not null, substr(s, -3, 2147483647) string not null, substring(s, 0, 2) string not null
-- row: 'a', 'ab', 'ab', 'ab'
-- row: 'cd', 'cde', 'cde', 'ab'

-- case: overlay
SELECT overlay(s PLACING 'é_' FROM p), overlay(s, '', p, 2), overlay(binary(s), x'00', p, 0) FROM VALUES ('abcd', 1), ('abcd', 4), ('abcd', 9), ('abcd', 0), (NULL, 1) t(s, p);
-- schema: overlay(s, é_, p, -1) string, overlay(s, , p, 2) string, overlay(s, X'00', p, 0) binary
-- row: 'abcdé_', 'abcd', b'abcd\x00'
-- row: 'abcé_', 'abc', b'abc\x00d'
-- row: 'é_bcd', 'bcd', b'\x00abcd'
-- row: 'é_cd', 'cd', b'\x00abcd'
-- row: None, None, None

-- case: overlay of a string with bytes
SELECT overlay('abc', x'00', 1);
-- error: DATATYPE_MISMATCH

-- case: parts and prefixes at a delimiter
SELECT s, d, n, split_part(s, d, n), substring_index(s, d, n), substring_index(s, '.', n), substring_index(s, 'aa', -1)
FROM VALUES ('a.b.c', '.', 2), ('a.b.c', '.', -1), ('a.b.c', '.', 7), ('a.b.c', '', 1), ('a.b.c', '', 2), ('aaaab', 'aa', 2), ('a', NULL, 1), ('a', '.', NULL) t(s, d, n);
-- schema: s string not null, d string, n int, split_part(s, d, n) string, substring_index(s, d, n) string, substring_index(s, ., n) string, substring_index(s, aa, -1) string not null
-- row: 'a', '.', None, None, None, None, 'a'
-- row: 'a', None, 1, None, None, 'a', 'a'
-- row: 'a.b.c', '', 1, 'a.b.c', '', 'a', 'a.b.c'
-- row: 'a.b.c', '', 2, '', '', 'a.b', 'a.b.c'
-- row: 'a.b.c', '.', -1, 'c', 'c', 'c', 'a.b.c'
-- row: 'a.b.c', '.', 2, 'b', 'a.b', 'a.b', 'a.b.c'
-- row: 'a.b.c', '.', 7, '', 'a.b.c', 'a.b.c', 'a.b.c'
-- row: 'aaaab', 'aa', 2, '', 'a', 'aaaab', 'b'

-- case: there is no part 0
SELECT split_part('a', ',', n) FROM VALUES (1), (0) t(n);
-- error: INVALID_INDEX_OF_ZERO

-- case: trimming removes only blanks, unless characters are given
SELECT trim(s), ltrim(s), rtrim(s), trim(BOTH 'é ' FROM s), ltrim('é ', s), trim(TRAILING '' FROM s), btrim(s, ' x')
FROM VALUES ('  x '), ('\tx\n'), ('\u00a0x\u3000'), ('é xé'), (''), (NULL) t(s);
-- schema: trim(s) string, ltrim(s) string, rtrim(s) string, TRIM(BOTH é  FROM s) string, TRIM(LEADING é  FROM s) string, TRIM(TRAILING  FROM s) string, btrim(s,  x) string
-- row: '', '', '', '', '', '', ''
-- row: '\tx\n', '\tx\n', '\tx\n', '\tx\n', '\tx\n', '\tx\n', '\tx\n'
-- row: '\xa0x\u3000', '\xa0x\u3000', '\xa0x\u3000', '\xa0x\u3000', '\xa0x\u3000', '\xa0x\u3000', '\xa0x\u3000'
-- row: 'x', 'x ', '  x', 'x', 'x ', '  x ', ''
-- row: 'é xé', 'é xé', 'é xé', 'x', 'xé', 'é xé', 'é xé'
-- row: None, None, None, None, None, None, None
