-- case: lengths
SELECT length(s), len(binary(s)), octet_length(s), bit_length(s), char_length(12.50) FROM VALUES ('a é😀'), ('e\u0301'), (''), (NULL) t(s);
-- schema: length(s) int, len(s) int, octet_length(s) int, bit_length(s) int, char_length(12.50) int not null
-- row: 0, 0, 0, 0, 5
-- row: 2, 3, 3, 24, 5
-- row: 4, 8, 8, 64, 5
-- row: None, None, None, None, 5

-- case: letters that change length or depend on their neighbours
SELECT upper(s), lower(s), initcap(s)
FROM VALUES ('Straße ßa'), ('İstanbul ıi'), ('ΟΔΟΣ Σ ΑΣΑ'), ('ﬁn ǆa'), ('ÉCOLE élève'), ('o\'neil mc-ADAM  x_y\tz'), ('ПРИВЕТ мир'), (''), (NULL) t(s);
-- schema: upper(s) string, lower(s) string, initcap(s) string
-- row: "O'NEIL MC-ADAM  X_Y\tZ", "o'neil mc-adam  x_y\tz", "O'neil Mc-adam  X_y\tz"
-- row: '', '', ''
-- row: 'FIN ǄA', 'ﬁn ǆa', 'Fin ǅa'
-- row: 'STRASSE SSA', 'straße ßa', 'Straße Ssa'
-- row: 'ÉCOLE ÉLÈVE', 'école élève', 'École Élève'
-- row: 'İSTANBUL II', 'i̇stanbul ıi', 'İstanbul Ii'
-- row: 'ΟΔΟΣ Σ ΑΣΑ', 'οδος σ ασα', 'Οδος Σ Ασα'
-- row: 'ПРИВЕТ МИР', 'привет мир', 'Привет Мир'
-- row: None, None, None

-- case: reverse goes by code point
SELECT reverse(s), reverse(binary(s)) FROM VALUES ('abc'), ('a\r\nb'), ('e\u0301😀'), (''), (NULL) t(s);
-- schema: reverse(s) string, reverse(s) binary
-- row: '', b''
-- row: 'b\n\ra', b'b\n\ra'
-- row: 'cba', b'cba'
-- row: '😀́e', b'\x80\x98\x9f\xf0\x81\xcce'
-- row: None, None

-- case: codes
SELECT ascii(s), chr(n), char(n + 1) FROM VALUES ('A', 65), ('é', 233), ('😀', 321), ('', -5), ('\0', 0), (NULL, NULL) t(s, n);
-- schema: ascii(s) int, chr(n) string, char((n + 1)) string
-- row: 0, '', ''
-- row: 0, '\x00', '\x01'
-- row: 128512, 'A', 'B'
-- row: 233, 'é', 'ê'
-- row: 65, 'A', 'B'
-- row: None, None, None

-- case: translate
SELECT translate(s, m, r), translate(s, 'aé', 'X') FROM VALUES ('abcé', 'aab', '12'), ('abcé', 'é', '😀z'), ('abc', '', 'x'), ('abc', 'a', NULL) t(s, m, r);
-- schema: translate(s, m, r) string, translate(s, aé, X) string not null
-- row: '1cé', 'Xbc'
-- row: 'abc', 'Xbc'
-- row: 'abc😀', 'Xbc'
-- row: None, 'Xbc'

-- case: masks
SELECT mask(s), mask(s, 'x', 'X', NULL, '*'), mask(s, digitChar => '#') FROM VALUES ('Ab-12 Éé٣😀'), (''), (NULL) t(s);
-- schema: mask(s, X, x, n, NULL) string, mask(s, x, X, NULL, *) string, mask(s, X, x, #, NULL) string
-- row: '', '', ''
-- row: 'Xx-nn Xxn😀', 'xX*12*xX٣*', 'Xx-## Xx#😀'
-- row: None, None, None

-- case: a mask is one character
SELECT mask('a', 'XX');
-- error: DATATYPE_MISMATCH

-- case: distances
SELECT levenshtein(a, b), levenshtein(a, b, 2), jaro_winkler_similarity(a, b)
FROM VALUES ('flaw', 'lawn'), ('café', 'cafe'), ('', 'abc'), ('', ''), ('abcdef', 'bcadef'), ('😀a', '😀b'), (NULL, 'a') t(a, b);
-- schema: levenshtein(a, b) int, levenshtein(a, b, 2) int, jaro_winkler_similarity(a, b) double
-- row: 0, 0, 1.0
-- row: 1, 1, 0.82222222222222
-- row: 1, 1, 0.88333333333333
-- row: 2, 2, 0.83333333333333
-- row: 2, 2, 0.91666666666667
-- row: 3, -1, 0.0
-- row: None, None, None

-- case: sounds, check digits and quotes
SELECT soundex(s), luhn_check(s), quote(s) FROM VALUES ('Ashcroft'), ('pfister'), ('O\'Hara-Lee'), ('Émile'), ('4539148803436467'), ('4539148803436468'), ('0 0'), (''), (NULL) t(s);
-- schema: soundex(s) string, luhn_check(s) boolean, quote(s) string
-- row: '', False, "''"
-- row: '0 0', False, "'0 0'"
-- row: '4539148803436467', True, "'4539148803436467'"
-- row: '4539148803436468', False, "'4539148803436468'"
-- row: 'A261', False, "'Ashcroft'"
-- row: 'O640', False, "'O\\'Hara-Lee'"
-- row: 'P236', False, "'pfister'"
-- row: 'Émile', False, "'Émile'"
-- row: None, None, None

-- case: sentences
SELECT sentences(s) FROM VALUES ('It\'s 3.5 km away, i.e. near. Well-known! "Is it?" 50% say so.'), ('...'), (''), (NULL) t(s);
-- schema: sentences(s, , ) array<array<string>>
-- row: None
-- row: [["It's", '3.5', 'km', 'away', 'i.e', 'near'], ['Well-known'], ['Is', 'it'], ['50%', 'say', 'so']]
-- row: [[]]
-- row: []
