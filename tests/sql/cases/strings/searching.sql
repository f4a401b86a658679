-- case: containment, in strings and in bytes
SELECT s, p, contains(s, p), startswith(s, p), endswith(s, p), contains(binary(s), binary(p)), endswith(binary(s), binary(p))
FROM VALUES ('abé', 'é'), ('abé', 'a'), ('a%', '%'), ('ab', ''), ('ab', 'B'), (NULL, ''), ('a', NULL) t(s, p);
-- schema: s string, p string, contains(s, p) boolean, startswith(s, p) boolean, endswith(s, p) boolean, contains(s, p) boolean, endswith(s, p) boolean
-- row: 'a%', '%', True, False, True, True, True
-- row: 'a', None, None, None, None, None, None
-- row: 'ab', '', True, True, True, True, True
-- row: 'ab', 'B', False, False, False, False, False
-- row: 'abé', 'a', True, True, False, True, False
-- row: 'abé', 'é', True, False, True, True, True
-- row: None, '', None, None, None, None, None

-- case: positions
SELECT s, p, n, locate(p, s, n), position(p IN s), instr(s, p), instr(s, p, n), instr(s, p, n, 2)
FROM VALUES ('éaaa', 'aa', 1), ('éaaa', 'aa', 3), ('éaaa', 'a', -2), ('éaaa', 'a', 0), ('ab', '', 2), ('ab', 'x', 1), ('ab', 'a', NULL), (NULL, 'a', 0) t(s, p, n);
-- schema: s string, p string not null, n int, locate(p, s, n) int, locate(p, s, 1) int, instr(s, p) int, instr(s, p, n, 1) int, instr(s, p, n, 2) int
-- row: 'ab', '', 2, 1, 1, 1, 1, 1
-- row: 'ab', 'a', None, 0, 1, 1, None, None
-- row: 'ab', 'x', 1, 0, 0, 0, 0, 0
-- row: 'éaaa', 'a', -2, 0, 2, 2, 3, 2
-- row: 'éaaa', 'a', 0, 0, 2, 2, 0, 0
-- row: 'éaaa', 'aa', 1, 2, 2, 2, 2, 3
-- row: 'éaaa', 'aa', 3, 3, 2, 2, 3, 0
-- row: None, 'a', 0, None, None, None, None, None

-- case: occurrences count from 1
SELECT instr('a', 'a', 1, 0);
-- error: INVALID_PARAMETER_VALUE

-- case: replace and find_in_set
SELECT replace(s, p, '$0'), replace(s, p), find_in_set(p, s) FROM VALUES ('a,b,,b', 'b'), ('a,b,,b', ''), ('a,b', 'a,b'), ('a.', '.'), ('a', NULL) t(s, p);
-- schema: replace(s, p, $0) string, replace(s, p, ) string, find_in_set(p, s) int
-- row: '$0', '', 0
-- row: 'a$0', 'a', 0
-- row: 'a,$0,,$0', 'a,,,', 2
-- row: 'a,b,,b', 'a,b,,b', 3
-- row: None, None, None

-- case: LIKE with literal patterns
SELECT s, s LIKE 'a_', s LIKE 'a\\_', s LIKE '%\\\\%', s LIKE 'a!%' ESCAPE '!', s LIKE '%\\%' ESCAPE '§', s ILIKE 'É%', s NOT LIKE '%'
FROM VALUES ('a_'), ('aé'), ('a\n'), ('a%'), ('a\\b'), ('école'), (''), (NULL) t(s);
-- schema: s string, s LIKE a_ boolean, s LIKE a\_ boolean, s LIKE %\\% boolean, s LIKE a!% ESCAPE '!' boolean, s LIKE %\% ESCAPE '§' boolean, ilike(s, É%) boolean, (NOT s LIKE %) boolean
-- row: '', False, False, False, False, False, False, False
-- row: 'a%', True, False, False, True, False, False, False
-- row: 'a\\b', False, False, True, False, True, False, False
-- row: 'a\n', True, False, False, False, False, False, False
-- row: 'a_', True, True, False, False, False, False, False
-- row: 'aé', True, False, False, False, False, False, False
-- row: 'école', False, False, False, False, False, True, False
-- row: None, None, None, None, None, None, None, None

-- case: LIKE with patterns from a column
SELECT s, p, s LIKE p, ilike(s, p), like(s, p, '#') FROM VALUES ('a%', 'a\\%'), ('a%', 'a#%'), ('Ab', 'a_'), ('a.c', 'a.c'), ('abc', 'a.c'), ('a', NULL) t(s, p);
-- schema: s string not null, p string, s LIKE p boolean, ilike(s, p) boolean, s LIKE p ESCAPE '#' boolean
-- row: 'Ab', 'a_', False, True, False
-- row: 'a%', 'a#%', False, False, True
-- row: 'a%', 'a\\%', True, True, False
-- row: 'a', None, None, None, None
-- row: 'a.c', 'a.c', True, True, True
-- row: 'abc', 'a.c', False, False, False

-- case: an escape before an ordinary character
SELECT 'ab' LIKE 'a\\b';
-- error: INVALID_FORMAT

-- case: an escape at the end
SELECT s LIKE p ESCAPE '!' FROM VALUES ('a', 'a'), ('a', 'a!') t(s, p);
-- error: INVALID_FORMAT

-- case: an escape of two characters
SELECT 'a' LIKE 'a' ESCAPE '!!';
-- error: INVALID_ESC
