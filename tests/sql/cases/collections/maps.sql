CREATE OR REPLACE TEMP VIEW m AS SELECT * FROM VALUES (1, map('b', 1, 'a', NULL), 'a'), (2, map(), 'b'), (3, NULL, 'c'), (4, map('z', 9), NULL) t(id, m, k);

-- case: parts
SELECT id, map_keys(m), map_values(m), map_entries(m), size(m) FROM m;
-- schema: id int not null, map_keys(m) array<string>, map_values(m) array<int>, map_entries(m) array<struct<key:string,value:int>>, size(m) int
-- row: 1, ['b', 'a'], [1, None], [('b', 1), ('a', None)], 2
-- row: 2, [], [], [], 0
-- row: 3, None, None, None, None
-- row: 4, ['z'], [9], [('z', 9)], 1

-- case: look-ups
SELECT id, element_at(m, k), try_element_at(m, 'b'), m['z'], map_contains_key(m, k) FROM m;
-- schema: id int not null, element_at(m, k) int, try_element_at(m, b) int, m[z] int, map_contains_key(m, k) boolean
-- row: 1, None, 1, None, True
-- row: 2, None, None, None, False
-- row: 3, None, None, None, None
-- row: 4, None, None, 9, None

-- case: keys are widened for a look-up
SELECT element_at(map(1, 'x'), 5000000000) AS a, map_contains_key(map(1, 'x'), 1.0) AS b;
-- schema: a string, b boolean
-- row: None, True

-- case: a string is no key of an integer map
SELECT element_at(map(1, 2), '1');
-- error: DATATYPE_MISMATCH

-- case: building
SELECT id, map(id, k, 0L, 'x'), map_concat(m, map('n', 1.5)), map_from_arrays(map_keys(m), map_values(m)), map_from_entries(map_entries(m)) FROM m;
-- schema: id int not null, map(id, k, 0, x) map<bigint,string> not null, map_concat(m, map(n, 1.5)) map<string,decimal(11,1)>, map_from_arrays(map_keys(m), map_values(m)) map<string,int>, map_from_entries(map_entries(m)) map<string,int>
-- row: 1, {0: 'x', 1: 'a'}, {'a': None, 'b': 1.0, 'n': 1.5}, {'a': None, 'b': 1}, {'a': None, 'b': 1}
-- row: 2, {0: 'x', 2: 'b'}, {'n': 1.5}, {}, {}
-- row: 3, {0: 'x', 3: 'c'}, None, None, None
-- row: 4, {0: 'x', 4: None}, {'n': 1.5, 'z': 9.0}, {'z': 9}, {'z': 9}

-- case: nothing to build from
SELECT map(), map_concat(), map_from_entries(array(struct(1, 2), NULL));
-- schema: map() map<void,void> not null, map_concat() map<string,string> not null, map_from_entries(array(struct(1, 2), NULL)) map<int,int>
-- row: {}, {}, None

-- case: a repeated key
SELECT map_concat(m, map('z', 1)) FROM m;
-- error: DUPLICATED_MAP_KEY

-- case: a NULL key
SELECT map(k, 1) FROM m;
-- error: NULL_MAP_KEY

-- case: zeros are one key
SELECT map(0D, 1, -0D, 2);
-- error: DUPLICATED_MAP_KEY

-- case: the last value wins, in the first key's place
-- set: spark.sql.mapKeyDedupPolicy=LAST_WIN
SELECT id, map_entries(map_concat(m, map('b', 7))) AS c, map_entries(map(1, 'a', id, 'b', 1, 'c')) AS d, transform_keys(m, (k, v) -> 0) AS t FROM m;
-- schema: id int not null, c array<struct<key:string,value:int>>, d array<struct<key:int,value:string>> not null, t map<int,int>
-- row: 1, [('b', 7), ('a', None)], [(1, 'c')], {0: None}
-- row: 2, [('b', 7)], [(1, 'c'), (2, 'b')], {}
-- row: 3, None, [(1, 'c'), (3, 'b')], None
-- row: 4, [('z', 9), ('b', 7)], [(1, 'c'), (4, 'b')], {0: 9}

-- case: more keys than values
SELECT map_from_arrays(array(1, id + 1), array(1)) FROM m;
-- error: any

-- case: a map is no key
SELECT map(m, 1) FROM m;
-- error: DATATYPE_MISMATCH

-- case: from text
SELECT str_to_map(s) AS a, str_to_map(s, '[,;]', '=|:') AS b FROM VALUES ('a:1,b:2:3,c'), (''), ('x=1;y=,'), (NULL) t(s);
-- schema: a map<string,string>, b map<string,string>
-- row: None, None
-- row: {'': None, 'x=1;y=': None}, {'': None, 'x': '1', 'y': ''}
-- row: {'': None}, {'': None}
-- row: {'a': '1', 'b': '2:3', 'c': None}, {'a': '1', 'b': '2:3', 'c': None}

-- case: lambdas over maps
SELECT id, map_filter(m, (k, v) -> v > 1) AS f, transform_keys(m, (k, v) -> k || id) AS ks, transform_values(m, (k, v) -> v + id) AS vs, map_entries(map_zip_with(m, map('q', 'x', 'b', 'y'), (k, a, b) -> concat_ws('/', k, a, b))) AS z FROM m;
-- schema: id int not null, f map<string,int>, ks map<string,int>, vs map<string,int>, z array<struct<key:string,value:string>>
-- row: 1, {}, {'a1': None, 'b1': 1}, {'a': None, 'b': 2}, [('b', 'b/1/y'), ('a', 'a'), ('q', 'q/x')]
-- row: 2, {}, {}, {}, [('q', 'q/x'), ('b', 'b/y')]
-- row: 3, None, None, None, None
-- row: 4, {'z': 9}, {'z4': 9}, {'z': 13}, [('z', 'z/9'), ('q', 'q/x'), ('b', 'b/y')]

-- case: zipped maps widen their keys
SELECT map_zip_with(map(1, 1), map(1L, 2, 2L, 3), (k, a, b) -> a + b) AS z;
-- schema: z map<bigint,int> not null
-- row: {1: 3, 2: None}

-- case: a star leaves out a nested field
SELECT * EXCEPT (s.b.c) FROM VALUES (named_struct('a', 1, 'b', named_struct('c', 2, 'd', 3))), (NULL) t(s);
-- schema: s struct<a:int,b:struct<d:int>> not null
-- row: (1, (3))
-- row: (None, (None))

-- case: long maps are zipped as short ones are
SELECT size(z) AS size, z[1] AS only_left, z[n] AS both, z[2 * n - 1] AS only_right, slice(map_keys(z), n, 2) AS keys
FROM (SELECT n, map_zip_with(map_from_entries(transform(sequence(1, n), x -> (x, -x))),
  map_from_entries(transform(sequence(2 * n - 1, n), x -> (x, 10 * x))), (k, a, b) -> concat_ws(' ', k, a, b)) AS z
FROM VALUES (3), (200) AS t(n));
-- schema: size int not null, only_left string, both string, only_right string, keys array<int> not null
-- row: 399, '1 -1', '200 -200 2000', '399 3990', [200, 399]
-- row: 5, '1 -1', '3 -3 30', '5 50', [3, 5]
