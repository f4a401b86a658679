-- case: the end of the text, and of its lines
SELECT s, s RLIKE 'a$', s RLIKE r'a\z', regexp_replace(s, '$', '!'), regexp_replace(s, '(?m)^', '>'), regexp_extract_all(s, '(?m).$', 0), regexp_count(s, '.')
FROM VALUES ('a'), ('a\n'), ('a\r\n'), ('a\nb'), ('a\rb\u2028'), (''), (NULL) t(s);
-- schema: s string, RLIKE(s, a$) boolean, RLIKE(s, a\z) boolean, regexp_replace(s, $, !, 1) string, regexp_replace(s, (?m)^, >, 1) string, regexp_extract_all(s, (?m).$, 0) array<string>, regexp_count(s, .) int
-- row: '', False, False, '!', '', [], 0
-- row: 'a', True, True, 'a!', '>a', ['a'], 1
-- row: 'a\n', True, False, 'a!\n!', '>a\n', ['a'], 1
-- row: 'a\nb', False, False, 'a\nb!', '>a\n>b', ['a', 'b'], 2
-- row: 'a\r\n', True, False, 'a!\r\n!', '>a\r\n', ['a'], 1
-- row: 'a\rb\u2028', False, False, 'a\rb!\u2028!', '>a\r>b\u2028', ['a', 'b'], 2
-- row: None, None, None, None, None, None, None

-- case: shorthand classes are ASCII, but word boundaries are not
SELECT regexp_extract_all(s, r'\w+', 0), regexp_extract_all(s, r'(?U)\w+', 0), regexp_replace(s, r'\b', '|'), regexp_replace(s, r'\s|\d', '_'), s RLIKE r'\bcaf\b'
FROM VALUES ('caf 12'), ('café ٣\u00a0x'), ('e\u0301x a²\u000b'), ('') t(s);
-- schema: regexp_extract_all(s, \w+, 0) array<string> not null, regexp_extract_all(s, (?U)\w+, 0) array<string> not null, regexp_replace(s, \b, |, 1) string not null, regexp_replace(s, \s|\d, _, 1) string not null, RLIKE(s, \bcaf\b) boolean not null
-- row: ['caf', '12'], ['caf', '12'], '|caf| |12|', 'caf___', True
-- row: ['caf', 'x'], ['café', '٣', 'x'], '|café| |٣|\xa0|x|', 'café_٣\xa0x', False
-- row: ['e', 'x', 'a'], ['éx', 'a'], '|éx| |a|²\x0b', 'éx_a²_', False
-- row: [], [], '', '', False

-- case: case is ignored for ASCII only, unless asked
SELECT s, s RLIKE '(?i)é', s RLIKE '(?iu)é', s RLIKE '(?i)[^k]', s RLIKE 'a(?i:b)c', s RLIKE r'(?i)(a)\1' FROM VALUES ('É'), ('K'), ('\u212a'), ('aBc'), ('aBC'), ('aA') t(s);
-- schema: s string not null, RLIKE(s, (?i)é) boolean not null, RLIKE(s, (?iu)é) boolean not null, RLIKE(s, (?i)[^k]) boolean not null, RLIKE(s, a(?i:b)c) boolean not null, RLIKE(s, (?i)(a)\1) boolean not null
-- row: 'K', False, False, False, False, False
-- row: 'aA', False, False, True, False, True
-- row: 'aBC', False, False, True, False, False
-- row: 'aBc', False, False, True, True, False
-- row: 'É', False, True, True, False, False
-- row: 'K', False, False, True, False, False

-- case: classes
SELECT p, regexp_replace('aZ-]é5 αβ漢😀^', p, '_') FROM VALUES (r'\p{L}'), (r'\P{L}'), (r'\p{Alpha}'), (r'\p{Punct}'), (r'\p{IsGreek}'), (r'\p{InGreek}'), (r'\p{IsHan}'), ('[a-z&&[^a]]'), ('[^a[Z]]'), ('[]a]'), (r'[\w-]'), (r'\Q-]\E'), (r'[^\x00-\x7F]'), (r'\ud83d\ude00'), ('(?x) a Z # comment') t(p);
-- schema: p string not null, regexp_replace(aZ-]é5 αβ漢😀^, p, _, 1) string not null
-- row: '(?x) a Z # comment', '_-]é5 αβ漢😀^'
-- row: '[\\w-]', '___]é_ αβ漢😀^'
-- row: '[]a]', '_Z-_é5 αβ漢😀^'
-- row: '[^\\x00-\\x7F]', 'aZ-]_5 ____^'
-- row: '[^a[Z]]', 'aZ__________'
-- row: '[a-z&&[^a]]', 'aZ-]é5 αβ漢😀^'
-- row: '\\P{L}', 'aZ__é__αβ漢__'
-- row: '\\Q-]\\E', 'aZ_é5 αβ漢😀^'
-- row: '\\p{Alpha}', '__-]é5 αβ漢😀^'
-- row: '\\p{InGreek}', 'aZ-]é5 __漢😀^'
-- row: '\\p{IsGreek}', 'aZ-]é5 __漢😀^'
-- row: '\\p{IsHan}', 'aZ-]é5 αβ_😀^'
-- row: '\\p{L}', '__-]_5 ___😀^'
-- row: '\\p{Punct}', 'aZ__é5 αβ漢😀_'
-- row: '\\ud83d\\ude00', 'aZ-]é5 αβ漢_^'

-- case: classes in literal patterns
SELECT regexp_replace(s, r'[^\p{L}\p{N}]', ''), regexp_replace(s, r'[\w&&\D]', '_'), regexp_extract(s, r'\Q.*\E(.)', 1) FROM VALUES ('aZ.*é5 α') t(s);
-- schema: regexp_replace(s, [^\p{L}\p{N}], , 1) string not null, regexp_replace(s, [\w&&\D], _, 1) string not null, regexp_extract(s, \Q.*\E(.), 1) string not null
-- row: 'aZé5α', '__.*é5 α', 'é'

-- case: what only a backtracking engine can do
SELECT regexp_extract(s, r'(?<=\$|EUR )\d+', 0), regexp_replace(s, r'(\w)\1', '$1'), s RLIKE r'\d++0', regexp_replace(s, r'(?<=\d)(?=(\d{3})+$)', ','), s RLIKE '(?>a|ab)c'
FROM VALUES ('$1200'), ('EUR 5500000'), ('abc'), (NULL) t(s);
-- schema: regexp_extract(s, (?<=\$|EUR )\d+, 0) string, regexp_replace(s, (\w)\1, $1, 1) string, RLIKE(s, \d++0) boolean, regexp_replace(s, (?<=\d)(?=(\d{3})+$), ,, 1) string, RLIKE(s, (?>a|ab)c) boolean
-- row: '', 'abc', False, 'abc', False
-- row: '1200', '$120', False, '$1,200', False
-- row: '5500000', 'EUR 5000', False, 'EUR 5,500,000', False
-- row: None, None, None, None, None

-- case: replacements
SELECT regexp_replace(s, '(a)(x)?', '[$2$1$10]'), regexp_replace(s, 'a', r'\$\\\n'), regexp_replace(s, 'a*', '-'), regexp_replace(s, '^b*', '-'), regexp_replace(s, '^.', r, 2), regexp_replace(s, 'a', r)
FROM VALUES ('baac', '$0$0'), ('ax', ''), ('', 'z'), ('a', NULL) t(s, r);
-- schema: regexp_replace(s, (a)(x)?, [$2$1$10], 1) string not null, regexp_replace(s, a, \$\\\n, 1) string not null, regexp_replace(s, a*, -, 1) string not null, regexp_replace(s, ^b*, -, 1) string not null, regexp_replace(s, ^., r, 2) string, regexp_replace(s, a, r, 1) string
-- row: '', '', '-', '-', '', ''
-- row: '[aa0]', '$\\n', '--', '-a', None, None
-- row: '[xaa0]', '$\\nx', '--x-', '-ax', 'a', 'x'
-- row: 'b[aa0][aa0]c', 'b$\\n$\\nc', '-b--c-', '-aac', 'baaac', 'baaaac'

-- case: a wrong replacement does no harm where nothing matches
SELECT regexp_replace('b', 'a', '$');
-- schema: regexp_replace(b, a, $, 1) string not null
-- row: 'b'

-- case: a replacement that names no group
SELECT regexp_replace('a', '(a)', '$2');
-- error: INVALID_REGEXP_REPLACE

-- case: a position before the start
SELECT regexp_replace('a', 'a', 'b', 0);
-- error: DATATYPE_MISMATCH

-- case: groups
SELECT regexp_extract(s, '(a)|(b)', 2), regexp_extract_all(s, '(a)|(b)'), regexp_extract(s, '(a)(b)?', n), regexp_substr(s, 'b*'), regexp_instr(s, 'b+'), regexp_count(s, 'b*')
FROM VALUES ('éab', 0), ('bba', 2), ('x', 5), (NULL, 1), ('a', NULL) t(s, n);
-- schema: regexp_extract(s, (a)|(b), 2) string, regexp_extract_all(s, (a)|(b), 1) array<string>, regexp_extract(s, (a)(b)?, n) string, regexp_substr(s, b*) string, regexp_instr(s, b+, 0) int, regexp_count(s, b*) int
-- row: '', ['a', ''], 'ab', None, 3, 4
-- row: '', ['a'], None, None, 0, 2
-- row: '', [], '', None, 0, 2
-- row: 'b', ['', '', 'a'], '', 'bb', 1, 3
-- row: None, None, None, None, None, None

-- case: a group that is not there
SELECT regexp_extract('a', 'a');
-- error: INVALID_PARAMETER_VALUE

-- case: an invalid pattern
SELECT s RLIKE 'a{' FROM VALUES ('a'), ('b') t(s);
-- error: INVALID_PARAMETER_VALUE

-- case: splitting
SELECT s, split(s, ','), split(s, ',', 2), split(s, r'\s*,\s*'), split(s, ',+', 2), split(s, ''), split(s, '', 2), split(s, '(?=b)'), split(s, ',?'), split(s, '.', 0)
FROM VALUES ('a,b , é,,'), (',b'), ('bab'), (''), (NULL) t(s);
-- schema: s string, split(s, ,, -1) array<string>, split(s, ,, 2) array<string>, split(s, \s*,\s*, -1) array<string>, split(s, ,+, 2) array<string>, split(s, , -1) array<string>, split(s, , 2) array<string>, split(s, (?=b), -1) array<string>, split(s, ,?, -1) array<string>, split(s, ., 0) array<string>
-- row: '', [''], [''], [''], [''], [''], [''], [''], [''], ['']
-- row: ',b', ['', 'b'], ['', 'b'], ['', 'b'], ['', 'b'], [',', 'b'], [',', 'b'], [',', 'b'], ['', '', 'b', ''], ['', '', '']
-- row: 'a,b , é,,', ['a', 'b ', ' é', '', ''], ['a', 'b , é,,'], ['a', 'b', 'é', '', ''], ['a', 'b , é,,'], ['a', ',', 'b', ' ', ',', ' ', 'é', ',', ','], ['a', ',b , é,,'], ['a,', 'b , é,,'], ['a', '', 'b', ' ', '', ' ', 'é', '', '', ''], ['', '', '', '', '', '', '', '', '', '']
-- row: 'bab', ['bab'], ['bab'], ['bab'], ['bab'], ['b', 'a', 'b'], ['b', 'ab'], ['ba', 'b'], ['b', 'a', 'b', ''], ['', '', '', '']
-- row: None, None, None, None, None, None, None, None, None, None

-- case: a replacement from a column, a later start, and a limit on the parts
SELECT regexp_replace(s, '([ab])', r) AS replaced, regexp_replace(s, '^b|a', 'x', 2) AS later, split(s, 'a|ab|\\W', 3) AS parts
FROM VALUES ('abab é ab', '<$1>'), ('éba', '0'), ('a', '\\$'), ('', ''), ('ab', NULL), (NULL, 'x') AS t(s, r);
-- schema: replaced string, later string, parts array<string>
-- row: '$', 'a', ['', '']
-- row: '', '', ['']
-- row: '<a><b><a><b> é <a><b>', 'axxb é xb', ['', 'b', 'b é ab']
-- row: 'é00', 'éxx', ['', 'b', '']
-- row: None, 'ax', ['', 'b']
-- row: None, None, None
