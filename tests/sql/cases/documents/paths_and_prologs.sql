-- case: a path of a variant with a name after an index
SELECT variant_get(v, '$.a.b[2].c', 'string') AS c, CAST(v:a.b[2].c AS STRING) AS d, variant_get(v, '$.a["b"][2][\'c\']', 'string') AS e FROM (SELECT parse_json(j) AS v FROM VALUES ('{"a":{"b":[1,2,{"c":"x"}]}}'), ('[]') AS t(j));
-- schema: c string, d string, e string
-- row: 'x', 'x', 'x'
-- row: None, None, None

-- case: from_xml passes over a document type
SELECT from_xml(x, 'b int') AS v FROM VALUES ('<!DOCTYPE a><a><b>1</b></a>'), ('<?xml version="1.0"?><!DOCTYPE a SYSTEM "a.dtd"><a><b>2</b></a>'), ('<!DOCTYPE a SYSTEM "a.dtd"><a><b>3&e;</b></a>'), ('<!DOCTYPE a [<!ELEMENT a (b)>]><a><b>4</b></a>') AS t(x);
-- schema: v struct<b:int>
-- row: (1)
-- row: (2)
-- row: (4)
-- row: (None)

-- case: from_xml takes no default of an attribute from a document type
SELECT from_xml(x, 'b int, _k string') AS v FROM VALUES ('<!DOCTYPE a [<!ATTLIST a k CDATA "z">]><a><b>1</b></a>') AS t(x);
-- schema: v struct<b:int,_k:string>
-- row: (1, None)

-- case: schema_of_xml passes over a document type
SELECT schema_of_xml('<!DOCTYPE a><a><b>1</b></a>') AS s;
-- schema: s string not null
-- row: 'STRUCT<b: BIGINT>'

-- case: xpath passes over a document type
SELECT xpath_string('<!DOCTYPE a><a>x</a>', 'a') AS s;
-- schema: s string
-- row: 'x'
