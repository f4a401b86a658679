-- case: charsets
SELECT c, encode('aé', c), decode(encode('aé', c), c), encode('', c) FROM VALUES ('utf-8'), ('UTF-16'), ('utf-16le'), ('utf-16be'), ('utf-32'), ('iso-8859-1'), (NULL) t(c);
-- schema: c string, encode(aé, c) binary, decode(encode(aé, c), c) string, encode(, c) binary
-- row: 'UTF-16', b'\xfe\xff\x00a\x00\xe9', 'aé', b''
-- row: 'iso-8859-1', b'a\xe9', 'aé', b''
-- row: 'utf-16be', b'\x00a\x00\xe9', 'aé', b''
-- row: 'utf-16le', b'a\x00\xe9\x00', 'aé', b''
-- row: 'utf-32', b'\x00\x00\x00a\x00\x00\x00\xe9', 'aé', b''
-- row: 'utf-8', b'a\xc3\xa9', 'aé', b''
-- row: None, None, None, None

-- case: byte order marks
SELECT decode(x'fffe4100', 'utf-16'), decode(x'0041', 'utf-16'), decode(x'efbbbf41', 'utf-8');
-- schema: decode(X'FFFE4100', utf-16) string, decode(X'0041', utf-16) string, decode(X'EFBBBF41', utf-8) string
-- row: 'A', 'A', '\ufeffA'

-- case: a character that the charset lacks
SELECT encode('é', 'us-ascii');
-- error: MALFORMED_CHARACTER_CODING

-- case: bytes that are not in the charset
SELECT decode(b, 'utf-8') FROM VALUES (x'61'), (x'ff') t(b);
-- error: MALFORMED_CHARACTER_CODING

-- case: an unknown charset
SELECT encode('a', 'windows-1252');
-- error: INVALID_PARAMETER_VALUE

-- case: the legacy settings allow more
-- set: spark.sql.legacy.javaCharsets=true
-- set: spark.sql.legacy.codingErrorAction=true
SELECT encode('€', 'windows-1252'), encode('é', 'us-ascii'), decode(x'61ff', 'utf-8');
-- schema: encode(€, windows-1252) binary, encode(é, us-ascii) binary, decode(X'61FF', utf-8) string
-- row: b'\x80', b'?', 'a�'

-- case: decode as a look-up
SELECT decode(n, 1, 'one', NULL, 'none', 'many'), decode(n, 2, 2.5) FROM VALUES (1), (2), (NULL) t(n);
-- schema: decode(n, 1, one, NULL, none, many) string not null, decode(n, 2, 2.5) double
-- row: 'many', 2.5
-- row: 'none', None
-- row: 'one', None

-- case: checks of UTF-8
SELECT is_valid_utf8(b), is_valid_utf8(CAST(b AS STRING)), try_validate_utf8(b), make_valid_utf8(b), validate_utf8('é') FROM VALUES (x'c3a9'), (x'61c3'), (x''), (NULL) t(b);
-- schema: is_valid_utf8(b) boolean, is_valid_utf8(CAST(b AS STRING)) boolean, try_validate_utf8(b) string, make_valid_utf8(b) string, validate_utf8(é) string
-- row: False, False, None, 'a�', 'é'
-- row: None, None, None, None, 'é'
-- row: True, True, '', '', 'é'
-- row: True, True, 'é', 'é', 'é'

-- case: validation fails on invalid bytes
SELECT validate_utf8(x'80');
-- error: INVALID_UTF8_STRING

-- case: base 64 comes in lines
SELECT n, base64(repeat('é', n)), unbase64(base64(repeat('é', n))) = binary(repeat('é', n)) AS same, to_base32(repeat('é', n % 5)) FROM VALUES (0), (1), (28), (29), (57), (NULL) t(n);
-- schema: n int, base64(repeat(é, n)) string, same boolean, to_base32(repeat(é, (n % 5))) string
-- row: 0, '', True, ''
-- row: 1, 'w6k=', True, 'YOUQ===='
-- row: 28, 'w6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6k=', True, 'YOU4HKODVE======'
-- row: 29, 'w6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nD\r\nqQ==', True, 'YOU4HKODVHB2S==='
-- row: 57, 'w6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nD\r\nqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOpw6nDqcOp', True, 'YOU4HKI='
-- row: None, None, None, None

-- case: or in one piece
-- set: spark.sql.chunkBase64String.enabled=false
SELECT base64(repeat('ab', 40));
-- schema: base64(repeat(ab, 40)) string not null
-- row: 'YWJhYmFiYWJhYmFiYWJhYmFiYWJhYmFiYWJhYmFiYWJhYmFiYWJhYmFiYWJhYmFiYWJhYmFiYWJhYmFiYWJhYmFiYWJhYmFiYWJhYmFiYWI='

-- case: lenient and strict reading
SELECT s, unbase64(s), try_to_binary(s, 'base64'), try_to_binary(s), to_binary(s, 'utf-8'), from_base32(s), try_to_binary(s, 'other') FROM VALUES ('YQ=='), ('ab'), ('abc'), ('Y Q'), ('Y!Q'), (''), (NULL) t(s);
-- schema: s string, unbase64(s) binary, try_to_binary(s, base64) binary, try_to_binary(s) binary, to_binary(s, utf-8) binary, from_base32(s) binary, try_to_binary(s, other) binary
-- row: '', b'', b'', b'', b'', b'', None
-- row: 'Y Q', b'a', b'a', None, b'Y Q', b'\xc4', None
-- row: 'Y!Q', b'a', None, None, b'Y!Q', b'\xc4', None
-- row: 'YQ==', b'a', b'a', None, b'YQ==', b'\xc4', None
-- row: 'ab', b'i', b'i', b'\xab', b'ab', b'\x00', None
-- row: 'abc', b'i\xb7', b'i\xb7', b'\n\xbc', b'abc', b'\x00', None
-- row: None, None, None, None, None, None, None

-- case: base 64 that ends too early
SELECT unbase64('YWJjZ');
-- error: any

-- case: to_binary of what is not hexadecimal
SELECT to_binary(s) FROM VALUES ('0a'), ('0x') t(s);
-- error: CONVERSION_INVALID_INPUT

-- case: to_binary with an unknown format
SELECT to_binary('a', 'other');
-- error: DATATYPE_MISMATCH
