-- case: assertions that hold
SELECT assert_true(n > 0), assert_true(n < 9, 'too large'), if(n > 0, n, raise_error('negative')) FROM VALUES (1), (2) t(n);
-- schema: assert_true((n > 0), '(n > 0)' is not true!) void, assert_true((n < 9), too large) void, (IF((n > 0), n, raise_error(USER_RAISED_EXCEPTION, map(errorMessage, negative)))) int
-- row: None, None, 1
-- row: None, None, 2

-- case: NULL is not true
SELECT assert_true(n > 0) FROM VALUES (1), (NULL) t(n);
-- error: USER_RAISED_EXCEPTION

-- case: raising
SELECT CASE WHEN n = 1 THEN n ELSE raise_error(concat('bad ', n)) END FROM VALUES (1), (2) t(n);
-- error: USER_RAISED_EXCEPTION

-- case: types
SELECT typeof(NULL), typeof(n), typeof(n / 0), typeof(array(1.5)), typeof(named_struct('a', map(1, 'x'))) FROM VALUES (1Y) t(n);
-- schema: typeof(NULL) string not null, typeof(n) string not null, typeof((n / 0)) string not null, typeof(array(1.5)) string not null, typeof(named_struct(a, map(1, x))) string not null
-- row: 'void', 'tinyint', 'double', 'array<decimal(2,1)>', 'struct<a:map<int,string>>'

-- case: where we are
SELECT current_catalog(), current_database(), current_schema(), current_path(), user() = current_user AS same, split(version(), ' ')[0] AS v;
-- schema: current_catalog() string not null, current_schema() string not null, current_schema() string not null, current_path() string not null, same boolean not null, v string
-- row: 'spark_catalog', 'default', 'default', 'system.builtin,system.session,spark_catalog.default', True, '4.3.0'

-- case: seeded identifiers
SELECT id, randstr(12, 7), randstr(0, 7), uuid(7), uuid(-5000000000) AS other FROM range(0, 5, 1, 2);
-- schema: id bigint not null, randstr(12, 7) string not null, randstr(0, 7) string not null, uuid() string not null, other string not null
-- row: 0, '6Ogz59i3TI1A', '', 'cee40aac-b68a-440d-b75a-41718652cb36', '7a38c460-9fcd-49b1-aa5e-e713ab39c10a'
-- row: 1, 'yJ6aE80TMRVF', '', '50fe06d6-e030-43ea-9ff6-ff3a773b207a', '6e9f7801-7329-455f-a81c-d7d8d23dc74f'
-- row: 2, 'NZVf90IK39QC', '', '6c186627-616a-45dd-85c2-ac0fd2cf712d', '0577f829-b56e-49a2-9edd-876ee69fbcc2'
-- row: 3, 'hjaOLJ3L8Y38', '', '57eb05c8-7dfb-4f3c-8c90-54cb6d4902b1', 'bd6814da-6b09-467d-8496-428c38e93450'
-- row: 4, 'KHn308tNkyQr', '', 'e593bb6b-070f-48c1-b5d1-2fe7477a08e6', '752563e3-385a-43b6-81fd-b663a6c0b38b'

-- case: seeded identifiers far into a partition
SELECT * FROM (SELECT id, randstr(20, 3), uuid(3) FROM range(0, 4000, 1, 1)) WHERE id % 1999 = 0;
-- schema: id bigint not null, randstr(20, 3) string not null, uuid() string not null
-- row: 0, 'nurJIpH4cmmMnsCGfl9Y', '46531ce3-3cad-4022-abcd-83550a3bfb79'
-- row: 1999, 'o2ZlUb34Z95sDiNjSt8g', '4844f9f6-7baa-415a-a21e-35e14aaee865'
-- row: 3998, '1lgmrvrlQ1YJkBVRqYkS', 'ea006590-f1aa-48bd-8d3a-d0115c1005b1'

-- case: a length that varies
SELECT randstr(id, 1) FROM range(2);
-- error: DATATYPE_MISMATCH
