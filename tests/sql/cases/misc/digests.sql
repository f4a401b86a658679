-- case: digests
SELECT md5(s), sha1(s), sha2(s, 256), sha2(s, n), crc32(s) FROM VALUES ('é', 224), ('', 0), ('a', 384), ('b', 512), ('c', 100), (NULL, 256) t(s, n);
-- schema: md5(s) string, sha1(s) string, sha2(s, 256) string, sha2(s, n) string, crc32(s) bigint
-- row: '0cc175b9c0f1b6a831c399e269772661', '86f7e437faa5a7fce15d1ddcb9eaeaea377667b8', 'ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb', '54a59b9f22b0b80880d8427e548b7c23abd873486e1f035dce9cd697e85175033caa88e6d57bc35efae0b5afd3145f31', 3904355907
-- row: '4a8a08f09d37b73795649038408b5f33', '84a516841ba77a5b4648de2cd0dfcb30ea46dbb4', '2e7d2c03a9507ae265ecf5b5356885a53393a2029d241394997265a1a25aefc6', None, 112844655
-- row: '66ddcd97cfdeabb2f6fb8a999b4bc76f', 'bf15be717ac1b080b4f1c456692825891ff5073d', '4a99557e4033c3539de2eb65472017cad5f9557f7a0625a09f1c3f6e2ba69c4c', '33dd9448e5538d16ddc6df32dd7f16240cac6cb5238c1c22cb33ae66', 235179326
-- row: '92eb5ffee6ae2fec3ad71c777531578f', 'e9d71f5ee7c92d6dc9e92ffdad17b8bd49418f98', '3e23e8160039594a33894f6564e1b1348bbd7a0088d42c4acb73eeaed59c009d', '5267768822ee624d48fce15ec5ca79cbd602cb7f4c2157a516556991f22ef8c7b5ef7b18d1ff41c59370efb0858651d44a936c11b7b144c48fe04df3c6a3e8da', 1908338681
-- row: 'd41d8cd98f00b204e9800998ecf8427e', 'da39a3ee5e6b4b0d3255bfef95601890afd80709', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855', 0
-- row: None, None, None, None, None

-- case: a number has no digest
SELECT md5(1);
-- error: DATATYPE_MISMATCH

-- case: authentication codes
SELECT hmac('k', 'é'), hmac('k', '', a) FROM VALUES ('md5'), ('SHA-1'), ('sha384'), (NULL) t(a);
-- schema: hmac(k, é, SHA-256) binary, hmac(k, , a) binary
-- row: b'A\xb0\x8eH7\x90`\xd5Vcc\x08=\xab\xd4\xb2\xf9\xaf\xd6\xe1i\xaf"\xd2e"\xdb\xdc^zQ4', None
-- row: b'A\xb0\x8eH7\x90`\xd5Vcc\x08=\xab\xd4\xb2\xf9\xaf\xd6\xe1i\xaf"\xd2e"\xdb\xdc^zQ4', b':\x84\xa2\x18\xeefe \x9b\xb7\x0e\x84R]\xd87dZ\x19e'
-- row: b'A\xb0\x8eH7\x90`\xd5Vcc\x08=\xab\xd4\xb2\xf9\xaf\xd6\xe1i\xaf"\xd2e"\xdb\xdc^zQ4', b'\xcd2\xbe\xddF\xaac\xcf\xfa0#\xf0P\xfcx\xe3'
-- row: b'A\xb0\x8eH7\x90`\xd5Vcc\x08=\xab\xd4\xb2\xf9\xaf\xd6\xe1i\xaf"\xd2e"\xdb\xdc^zQ4', b'\xd6.%\x19\x05\x14\xee\x9ab\xb5\xbd<\xfa\xbf\xe6\xf8\xb1\x14\xa5fI#\xb9\xc2k\r89E\xf6>&\x14]\x19t\xe9\xb7\xd1\x95{\x85V\x12T\xf3\x16\x85'

-- case: an unknown hash
SELECT hmac('k', 'm', 'crc');
-- error: INVALID_PARAMETER_VALUE

-- case: encryption with a given vector, and back
SELECT aes_encrypt(s, k, 'ecb') AS a, aes_encrypt(s, k, 'CBC', 'pkcs', binary(repeat('i', 16))) AS b, aes_encrypt(s, k, 'gcm', 'none', binary(repeat('i', 12)), 'more') AS c,
  aes_decrypt(aes_encrypt(s, k), k) AS d, aes_decrypt(aes_encrypt(s, k, 'cbc'), k, 'cbc') AS e, try_aes_decrypt(aes_encrypt(s, k), reverse(k)) AS f
FROM VALUES ('é', 'sixteen byte key'), ('', 'a key with twenty-four b'), (NULL, 'sixteen byte key') t(s, k);
-- schema: a binary, b binary, c binary, d binary, e binary, f binary
-- row: None, None, None, None, None, None
-- row: b'6\xd2\xcc\x88\xbf\xc2\xd1\x05\x1e\n0\x89\t\x08\xd3\xd7', b'iiiiiiiiiiiiiiii\xbc++\xcb%\x19O\xd5\xe7\xf1\x03I\n\xd6\xab\x9c', b'iiiiiiiiiiii\x97S\x94{\x0c\r\x89>`p}\xd2M8Mw', b'', b'', None
-- row: b'\xfai\xc9\xdbIC\x94P\x92\xc8\xf5q!w)\xf4', b'iiiiiiiiiiiiiiiip\x81h\x12\x9c\xa6~\xbb;i\xd7\x12\xf7\xc8\xe5\xcd', b'iiiiiiiiiiii^\xeb\x13\x95F\x1b#\xfc\x85\xa6\xf6x\x86\xecT\xff\xd3\xf4', b'\xc3\xa9', b'\xc3\xa9', None

-- case: a key of the wrong length
SELECT aes_encrypt('a', 'short');
-- error: INVALID_PARAMETER_VALUE

-- case: a mode with the wrong padding
SELECT aes_encrypt('a', 'sixteen byte key', 'gcm', 'pkcs');
-- error: UNSUPPORTED_FEATURE

-- case: a damaged value
SELECT aes_decrypt(binary(repeat('x', 40)), 'sixteen byte key');
-- error: INVALID_PARAMETER_VALUE
