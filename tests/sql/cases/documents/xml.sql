-- case: attributes, children and text
SELECT from_xml(x, '_id int, a int, b array<double>, c struct<_VALUE: string, _k: string>, m map<string, int>, d date') AS v FROM VALUES ('<r id="1"><a> 2 </a><b>1</b><b>2.5</b><c k="x">h&amp;i</c><m q="3"><p>1</p></m><d>2024-01-02</d></r>'), ('<r><a/><b/><c/><m/></r>'), ('<?xml version="1.0"?><r><A>5</A><c><![CDATA[<t>]]></c><other><a>1</a></other></r>'), (NULL) t(x);
-- schema: v struct<_id:int,a:int,b:array<double>,c:struct<_VALUE:string,_k:string>,m:map<string,int>,d:date>
-- row: (1, 2, [1.0, 2.5], ('h&i', 'x'), {'_q': 3, 'p': 1}, 2024-01-02)
-- row: (None, 5, None, ('<t>', None), None, None)
-- row: (None, None, [None], (None, None), None, None)
-- row: None

-- case: what does not fit
SELECT from_xml(x, 'a int, b int, _corrupt_record string') AS v FROM VALUES ('<r><a>1</a><b>x</b></r>'), ('<r><a>1</a>'), (''), ('<!DOCTYPE r [<!ENTITY e "1">]><r><a>&e;</a></r>') t(x);
-- schema: v struct<a:int,b:int,_corrupt_record:string>
-- row: (1, None, '<r><a>1</a><b>x</b></r>')
-- row: (None, None, '')
-- row: (None, None, '<!DOCTYPE r [<!ENTITY e "1">]><r><a>&e;</a></r>')
-- row: (None, None, '<r><a>1</a>')

-- case: options for reading
SELECT from_xml('<r xmlns:n="u" k="1"><n:a>-</n:a><n:b> x </n:b><d>02/01/24</d></r>', '`@k` int, a string, b string, d date', map('attributePrefix', '@', 'ignoreNamespace', 'true', 'nullValue', '-', 'ignoreSurroundingSpaces', 'false', 'dateFormat', 'dd/MM/yy')) AS v;
-- schema: v struct<@k:int,a:string,b:string,d:date>
-- row: (1, None, ' x ', 2024-01-02)

-- case: an element's inner XML as a string
SELECT from_xml('<r><s><x y="1">1</x></s></r>', 's string') AS v;
-- schema: v struct<s:string>
-- row: ('<x y="1">1</x>')

-- case: inference
SELECT schema_of_xml('<r id="1">t<a>1</a><a>2.5</a><b k="true">x</b><b>y</b><c/><d>2024-01-02</d><e>2024-01-02 03:04:05</e><f><g>12345678901234567890123</g></f></r>') AS a, schema_of_xml('<r><a k="1">1</a></r>', map('excludeAttribute', 'true')) AS b, schema_of_xml('<r') AS c;
-- schema: a string not null, b string not null, c string not null
-- row: 'STRUCT<_VALUE: STRING, _id: BIGINT, a: ARRAY<DOUBLE>, b: ARRAY<STRUCT<_VALUE: STRING, _k: BOOLEAN>>, c: STRING, d: DATE, e: TIMESTAMP, f: STRUCT<g: DOUBLE>>', 'STRUCT<a: BIGINT>', 'STRUCT<_corrupt_record: STRING>'

-- case: writing
SELECT to_xml(named_struct('_id', id, 'a', array(1, NULL), 'b', named_struct('_k', '"<', '_VALUE', 'x<&'), 'e', '', 'm', map('k', 1.5D), 'aa', array(array(1)), 's', named_struct('z', int(NULL)), 't', TIMESTAMP '2024-01-02')) AS x FROM VALUES (1), (NULL) t(id);
-- schema: x string
-- row: '<ROW id="1">\n    <a>1</a>\n    <b k="&quot;&lt;">x&lt;&amp;</b>\n    <e></e>\n    <m>\n        <k>1.5</k>\n    </m>\n    <aa>\n        <item>1</item>\n    </aa>\n    <s/>\n    <t>2024-01-02T00:00:00.000Z</t>\n</ROW>'
-- row: '<ROW>\n    <a>1</a>\n    <b k="&quot;&lt;">x&lt;&amp;</b>\n    <e></e>\n    <m>\n        <k>1.5</k>\n    </m>\n    <aa>\n        <item>1</item>\n    </aa>\n    <s/>\n    <t>2024-01-02T00:00:00.000Z</t>\n</ROW>'

-- case: options for writing
SELECT to_xml(named_struct('a', int(NULL), 'd', DATE '2024-01-02'), map('nullValue', 'N', 'rowTag', 'r', 'indent', '', 'dateFormat', 'd/M')) AS x;
-- schema: x string
-- row: '<r><a>N</a><d>2/1</d></r>\n'

-- case: xpath
SELECT xpath(x, 'a/b/text()') AS t, xpath(x, '//@k | /a/b') AS n, xpath_string(x, '/a/b[@k = "/"]') AS s, xpath_boolean(x, 'a/c') AS o, xpath_int(x, 'sum(a/b) * 2') AS i, xpath_double(x, 'count(/*) div 4') AS d, xpath_long(x, 'a/b[last()]') AS l, xpath_short(x, 'a/none') AS h, xpath_float(x, 'a/none') AS f, xpath_string(x, 'name(*)') AS r FROM VALUES ('<a><b>1</b><b k="/">2.5</b><c/></a>'), ('<a xmlns="u" xmlns:n="v"><n:b>3</n:b></a>'), (''), (NULL) t(x);
-- schema: t array<string>, n array<string>, s string, o boolean, i int, d double, l bigint, h smallint, f float, r string
-- row: None, None, None, None, None, None, None, None, None, None
-- row: None, None, None, None, None, None, None, None, None, None
-- row: ['1', '2.5'], [None, None, '/'], '2.5', True, 7, 0.25, 2, 0, nan, 'a'
-- row: ['3'], [None], '', False, 6, 0.25, 3, 0, nan, 'a'

-- case: a path must be constant
SELECT xpath_string('<a/>', p) FROM VALUES ('a') t(p);
-- error: DATATYPE_MISMATCH
