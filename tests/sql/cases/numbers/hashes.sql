-- case: integers
SELECT hash(n), xxhash64(n), hash(bigint(n)), xxhash64(bigint(n)), hash(tinyint(n), smallint(n)), xxhash64(tinyint(n), n > 0) FROM VALUES (0), (-1), (100), (NULL) AS t(n);
-- schema: hash(n) int not null, xxhash64(n) bigint not null, hash(n) int not null, xxhash64(n) bigint not null, hash(n, n) int not null, xxhash64(n, (n > 0)) bigint not null
-- row: -1604776387, 2017008487422258757, -939490007, 3858142552250413010, -394385003, 5423338080166259381
-- row: 42, 42, 42, 42, 42, 42
-- row: 751823303, -7987742665087449293, 1114849490, 8713583529807266080, -1012419208, -2316833734146438882
-- row: 933211791, 3614696996920510707, -1670924195, -5252525462095825812, 59727262, 1151812168208346021

-- case: doubles and floats
SELECT hash(x), xxhash64(x), hash(float(x)), xxhash64(float(x)) FROM VALUES (0d), (-0d), (-1.5d), (double('nan')), (sqrt(-1)), (NULL) AS t(x);
-- schema: hash(x) int not null, xxhash64(x) bigint not null, hash(x) int not null, xxhash64(x) bigint not null
-- row: -1281358385, -3127944061524951246, -349261430, 2692338816207849720
-- row: -1281358385, -3127944061524951246, -349261430, 2692338816207849720
-- row: -1670924195, -5252525462095825812, 933211791, 3614696996920510707
-- row: -1670924195, -5252525462095825812, 933211791, 3614696996920510707
-- row: 2099784398, -1519168156472177911, 1765572753, -3653657859106325556
-- row: 42, 42, 42, 42

-- case: strings of each length
SELECT id, hash(s), xxhash64(s), hash(binary(s), s) FROM (SELECT id, substr(repeat('añb€', 20), 1, id * id) AS s FROM range(9));
-- schema: id bigint not null, hash(s) int not null, xxhash64(s) bigint not null, hash(s, s) int not null
-- row: 0, 142593372, -7444071767201028348, -1176845985
-- row: 1, 1485273170, -8582455328737087284, 466689376
-- row: 2, -1990818333, 6201979351394820947, -1669818565
-- row: 3, 851180644, 5151568189067394002, -1284292114
-- row: 4, -369994998, -1574265673356144820, -1352487456
-- row: 5, -1332064147, -1106519510231608634, 908439963
-- row: 6, 97006346, -146561643227604938, 1907442368
-- row: 7, 423316822, -4341968152386268746, 238004889
-- row: 8, -1809815850, 7938084324669681554, -169720913

-- case: decimals
SELECT hash(m), xxhash64(m), hash(CAST(m AS DECIMAL(38,2))), xxhash64(CAST(m * 1e20BD AS DECIMAL(38,2))) FROM VALUES (0.00), (1.27), (1.28), (-1.28), (-1.29), (-0.01), (327.68), (NULL) AS t(m);
-- schema: hash(m) int not null, xxhash64(m) bigint not null, hash(CAST(m AS DECIMAL(38,2))) int not null, xxhash64(CAST((m * 100000000000000000000) AS DECIMAL(38,2))) bigint not null
-- row: -1627571634, -1087258766029903377, -771458971, -8042184488036274233
-- row: -1670924195, -5252525462095825812, -783713497, -8959994473701255385
-- row: -1794377518, -4045576785621496215, -544401882, -7283184332955405583
-- row: -1812886946, -438320791795300563, -99371362, -7965737412423709452
-- row: -351318305, 4269007880567061913, 1185089389, -6453965333989394606
-- row: -939490007, 3858142552250413010, 1398487324, 8453381918404127357
-- row: 42, 42, 42, 42
-- row: 684229342, -7035553742189352530, 775851899, -5653084993745437667

-- case: dates, times and intervals
SELECT hash(d, timestamp(d), CAST(d AS TIMESTAMP_NTZ)) AS a, xxhash64(d, timestamp(d)) AS b, hash(INTERVAL 3 DAY, INTERVAL 2 MONTH) AS c, hash(make_interval(1, 2, 0, 3, 4)) AS e, xxhash64(make_interval(1, 2, 0, 3, 4)) AS f FROM VALUES (DATE'1960-02-03') AS t(d);
-- schema: a int not null, b bigint not null, c int not null, e int not null, f bigint not null
-- row: -1405091810, 4353290173078684388, 2124027141, 1845971991, -3786474481125661990

-- case: arrays and structs
SELECT hash(a), xxhash64(a), hash(struct(a, 1), NULL), xxhash64(array(a, a)), hash(if(size(a) > 1, struct(a), NULL)) AS s FROM VALUES (array('x', NULL, 'yz')), (array()), (array('q')), (NULL) AS t(a);
-- schema: hash(a) int not null, xxhash64(a) bigint not null, hash(struct(a, 1), NULL) int not null, xxhash64(array(a, a)) bigint not null, s int not null
-- row: 1959149491, 605231084267936608, -1963456513, -2598524926835620631, 1959149491
-- row: 42, 42, -559580957, 42, 42
-- row: 42, 42, -559580957, 42, 42
-- row: 8338346, 5295033635277817654, 95010703, -3902550493020320938, 42

-- case: maps are refused
SELECT hash(map(1, 2));
-- error: DATATYPE_MISMATCH

-- case: an argument is needed
SELECT xxhash64();
-- error: WRONG_NUM_ARGS

-- case: seeded streams
SELECT id, rand(7), randn(7), random(-3L), uniform(10, 20, 7), uniform(0, 1.00, 7), uniform(1f, 2, 7), rand(NULL) FROM range(0, 7, 1, 3);
-- schema: id bigint not null, rand(7) double not null, randn(7) double not null, rand(-3) double not null, uniform(10, 20, 7) int not null, uniform(0, 1.00, 7) decimal(3,2) not null, uniform(1.0, 2, 7) float not null, rand(NULL) double not null
-- row: 0, 0.28188121484886, -1.7737555561104, 0.76185566344861, 12, 0.28, 1.2818812131882, 0.76049537582859
-- row: 1, 0.45998819035056, -0.32537852999018, 0.43928077484218, 14, 0.46, 1.4599882364273, 0.52341942568856
-- row: 2, 0.4836508543933, -0.12108592338857, 0.5162900553618, 14, 0.48, 1.483650803566, 0.63637876152548
-- row: 3, 0.73421641664449, 1.7346662488922, 0.38758453464653, 17, 0.73, 1.7342164516449, 0.59938465340219
-- row: 4, 0.71456701582427, 1.8039683668408, 0.30302621360826, 17, 0.71, 1.714567065239, 0.53112072246597
-- row: 5, 0.46621774950713, -0.28402366978782, 0.3211379677093, 14, 0.47, 1.4662177562714, 0.286137205167
-- row: 6, 0.029547784789352, 0.66033703502201, 0.90428334318416, 10, 0.03, 1.0295478105545, 0.49443063728957

-- case: far into a stream
SELECT * FROM (SELECT id, rand(5) AS u, randn(5) AS n FROM range(0, 140000, 1, 2)) WHERE id % 23333 = 0;
-- schema: id bigint not null, u double not null, n double not null
-- row: 0, 0.023906964275029, 1.5298496477243
-- row: 116665, 0.12154975734728, 0.18243478071591
-- row: 139998, 0.36653255227112, 0.017064351810726
-- row: 23333, 0.7528965806316, -0.101461166324
-- row: 46666, 0.9550345543711, -0.36607252222647
-- row: 69999, 0.68366224213538, 0.067624910312036
-- row: 93332, 0.15290887284479, 2.208006103676

-- case: a seed is constant
SELECT rand(id) FROM range(1);
-- error: SEED_EXPRESSION_IS_UNFOLDABLE

-- case: a seed is an integer
SELECT randn(1.5);
-- error: DATATYPE_MISMATCH
