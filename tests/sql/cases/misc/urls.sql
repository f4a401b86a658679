-- case: parts
SELECT u, try_parse_url(u, 'PROTOCOL') AS p, try_parse_url(u, 'AUTHORITY') AS a, try_parse_url(u, 'USERINFO') AS i, try_parse_url(u, 'HOST') AS h, try_parse_url(u, 'PATH') AS path,
  try_parse_url(u, 'FILE') AS f, try_parse_url(u, 'QUERY') AS q, try_parse_url(u, 'QUERY', 'k') AS k, try_parse_url(u, 'REF') AS r, try_parse_url(u, 'host') AS x
FROM VALUES ('https://a.example:8080/x/y%20z?kk=1&k=a+b&k=2#top?'), ('http://a.example'), ('http://a.example?k=/'), ('ftp://me:pw@[::1]:21/é'), ('http://my_host/x'), ('http://10.0.0.1/#'),
  ('mailto:me@a.example?k=1'), ('file:///tmp/x'), ('a.example/x?k='), ('http://a.example/a b'), ('http://a.example/%zz'), ('http://'), (''), (NULL) t(u);
-- schema: u string, p string, a string, i string, h string, path string, f string, q string, k string, r string, x string
-- row: '', None, None, None, None, '', '', None, None, None, None
-- row: 'a.example/x?k=', None, None, None, None, 'a.example/x', 'a.example/x?k=', 'k=', '', None, None
-- row: 'file:///tmp/x', 'file', None, None, None, '/tmp/x', '/tmp/x', None, None, None, None
-- row: 'ftp://me:pw@[::1]:21/é', 'ftp', 'me:pw@[::1]:21', 'me:pw', '[::1]', '/é', '/é', None, None, None, None
-- row: 'http://', None, None, None, None, None, None, None, None, None, None
-- row: 'http://10.0.0.1/#', 'http', '10.0.0.1', None, '10.0.0.1', '/', '/', None, None, '', None
-- row: 'http://a.example', 'http', 'a.example', None, 'a.example', '', '', None, None, None, None
-- row: 'http://a.example/%zz', None, None, None, None, None, None, None, None, None, None
-- row: 'http://a.example/a b', None, None, None, None, None, None, None, None, None, None
-- row: 'http://a.example?k=/', 'http', 'a.example', None, 'a.example', '', '?k=/', 'k=/', '/', None, None
-- row: 'http://my_host/x', 'http', 'my_host', None, None, '/x', '/x', None, None, None, None
-- row: 'https://a.example:8080/x/y%20z?kk=1&k=a+b&k=2#top?', 'https', 'a.example:8080', None, 'a.example', '/x/y%20z', '/x/y%20z?kk=1&k=a+b&k=2', 'kk=1&k=a+b&k=2', 'a+b', 'top?', None
-- row: 'mailto:me@a.example?k=1', 'mailto', None, None, None, None, None, None, None, None, None
-- row: None, None, None, None, None, None, None, None, None, None, None

-- case: an invalid URL
SELECT parse_url('http://a b', 'HOST');
-- error: INVALID_URL

-- case: an invalid URL without ANSI
-- set: spark.sql.ansi.enabled=false
SELECT parse_url('http://a b', 'HOST');
-- schema: parse_url(http://a b, HOST) string
-- row: None

-- case: form encoding
SELECT url_encode(s), url_decode(url_encode(s)), try_url_decode(s) FROM VALUES ('a b+c*~-_.é/'), ('%C3%A9%2B'), ('%ff'), ('100%'), (''), (NULL) t(s);
-- schema: url_encode(s) string, url_decode(url_encode(s)) string, try_url_decode(s) string
-- row: '%25C3%25A9%252B', '%C3%A9%2B', 'é+'
-- row: '%25ff', '%ff', '�'
-- row: '', '', ''
-- row: '100%25', '100%', None
-- row: 'a+b%2Bc*%7E-_.%C3%A9%2F', 'a b+c*~-_.é/', 'a b c*~-_.é/'
-- row: None, None, None

-- case: a malformed escape
SELECT url_decode('%2');
-- error: CANNOT_DECODE_URL
