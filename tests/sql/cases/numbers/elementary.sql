CREATE OR REPLACE TEMP VIEW reals AS SELECT * FROM VALUES (0d), (-0d), (0.3d), (-1d), (1d), (2.5d), (-7.5d), (1e-20d), (1e300d),
  (double('nan')), (double('inf')), (double('-inf')), (NULL) AS t(x);

-- case: roots and powers of e
SELECT x, sqrt(x), cbrt(x), exp(x), expm1(x), e(), pi() FROM reals;
-- schema: x double, SQRT(x) double, CBRT(x) double, EXP(x) double, EXPM1(x) double, E() double not null, PI() double not null
-- row: -0.0, -0.0, -0.0, 1.0, -0.0, 2.718281828459, 3.1415926535898
-- row: -1.0, nan, -1.0, 0.36787944117144, -0.63212055882856, 2.718281828459, 3.1415926535898
-- row: -7.5, nan, -1.9574338205844, 0.00055308437014783, -0.99944691562985, 2.718281828459, 3.1415926535898
-- row: -inf, nan, -inf, 0.0, -1.0, 2.718281828459, 3.1415926535898
-- row: 0.0, 0.0, 0.0, 1.0, 0.0, 2.718281828459, 3.1415926535898
-- row: 0.3, 0.54772255750517, 0.66943295008217, 1.349858807576, 0.349858807576, 2.718281828459, 3.1415926535898
-- row: 1.0, 1.0, 1.0, 2.718281828459, 1.718281828459, 2.718281828459, 3.1415926535898
-- row: 1e+300, 1e+150, 1e+100, inf, inf, 2.718281828459, 3.1415926535898
-- row: 1e-20, 1e-10, 2.1544346900319e-07, 1.0, 1e-20, 2.718281828459, 3.1415926535898
-- row: 2.5, 1.5811388300842, 1.3572088082975, 12.182493960703, 11.182493960703, 2.718281828459, 3.1415926535898
-- row: None, None, None, None, None, 2.718281828459, 3.1415926535898
-- row: inf, inf, inf, inf, inf, 2.718281828459, 3.1415926535898
-- row: nan, nan, nan, nan, nan, 2.718281828459, 3.1415926535898

-- case: logarithms
SELECT x, ln(x), log(x), log10(x), log2(x), log1p(x), log(2, x), log(x, 8) FROM reals;
-- schema: x double, ln(x) double, LOG(E(), x) double, LOG10(x) double, LOG2(x) double, LOG1P(x) double, LOG(2, x) double, LOG(x, 8) double
-- row: -0.0, None, None, None, None, -0.0, None, None
-- row: -1.0, None, None, None, None, None, None, None
-- row: -7.5, None, None, None, None, None, None, None
-- row: -inf, None, None, None, None, None, None, None
-- row: 0.0, None, None, None, None, 0.0, None, None
-- row: 0.3, -1.2039728043259, -1.2039728043259, -0.52287874528034, -1.7369655941662, 0.26236426446749, -1.7369655941662, -1.7271499274803
-- row: 1.0, 0.0, 0.0, 0.0, 0.0, 0.69314718055995, 0.0, inf
-- row: 1e+300, 690.77552789821, 690.77552789821, 300.0, 996.57842846621, 690.77552789821, 996.57842846621, 0.0030102999566398
-- row: 1e-20, -46.051701859881, -46.051701859881, -20.0, -66.438561897747, 1e-20, -66.438561897747, -0.045154499349597
-- row: 2.5, 0.91629073187416, 0.91629073187416, 0.39794000867204, 1.3219280948874, 1.2527629684954, 1.3219280948874, 2.2694123920981
-- row: None, None, None, None, None, None, None, None
-- row: inf, inf, inf, inf, inf, inf, inf, 0.0
-- row: nan, nan, nan, nan, nan, nan, nan, nan

-- case: trigonometry
SELECT x, sin(x), cos(x), tan(x), cot(x), sec(x), csc(x), degrees(x), radians(x) FROM reals;
-- schema: x double, SIN(x) double, COS(x) double, TAN(x) double, COT(x) double, SEC(x) double, CSC(x) double, DEGREES(x) double, RADIANS(x) double
-- row: -0.0, -0.0, 1.0, -0.0, -inf, 1.0, -inf, -0.0, -0.0
-- row: -1.0, -0.8414709848079, 0.54030230586814, -1.5574077246549, -0.64209261593433, 1.8508157176809, -1.1883951057781, -57.295779513082, -0.017453292519943
-- row: -7.5, -0.93799997677474, 0.34663531783503, -2.7060138667727, -0.36954725630902, 2.8848762620199, -1.0660981074205, -429.71834634812, -0.13089969389957
-- row: -inf, nan, nan, nan, nan, nan, nan, -inf, -inf
-- row: 0.0, 0.0, 1.0, 0.0, inf, 1.0, inf, 0.0, 0.0
-- row: 0.3, 0.29552020666134, 0.95533648912561, 0.30933624960962, 3.2327281437658, 1.0467516015381, 3.3838633618241, 17.188733853925, 0.005235987755983
-- row: 1.0, 0.8414709848079, 0.54030230586814, 1.5574077246549, 0.64209261593433, 1.8508157176809, 1.1883951057781, 57.295779513082, 0.017453292519943
-- row: 1e+300, -0.81788191211591, -0.57538611195755, 1.4214488238747, 0.70350756439764, -1.7379633940031, -1.2226703943274, 5.7295779513082e+301, 1.7453292519943e+298
-- row: 1e-20, 1e-20, 1.0, 1e-20, 1e+20, 1.0, 1e+20, 5.7295779513082e-19, 1.7453292519943e-22
-- row: 2.5, 0.59847214410396, -0.80114361554693, -0.74702229723866, -1.3386481283042, -1.2482156514688, 1.6709215455587, 143.23944878271, 0.043633231299858
-- row: None, None, None, None, None, None, None, None, None
-- row: inf, nan, nan, nan, nan, nan, nan, inf, inf
-- row: nan, nan, nan, nan, nan, nan, nan, nan, nan

-- case: inverse trigonometry
SELECT x, asin(x), acos(x), atan(x), atan2(x, -1), atan2(0, x) FROM reals;
-- schema: x double, ASIN(x) double, ACOS(x) double, ATAN(x) double, ATAN2(x, -1) double, ATAN2(0, x) double
-- row: -0.0, -0.0, 1.5707963267949, -0.0, 3.1415926535898, 0.0
-- row: -1.0, -1.5707963267949, 3.1415926535898, -0.78539816339745, -2.3561944901923, 3.1415926535898
-- row: -7.5, nan, nan, -1.4382447944982, -1.7033478590916, 3.1415926535898
-- row: -inf, nan, nan, -1.5707963267949, -1.5707963267949, 3.1415926535898
-- row: 0.0, 0.0, 1.5707963267949, 0.0, 3.1415926535898, 0.0
-- row: 0.3, 0.3046926540154, 1.2661036727795, 0.29145679447787, 2.8501358591119, 0.0
-- row: 1.0, 1.5707963267949, 0.0, 0.78539816339745, 2.3561944901923, 0.0
-- row: 1e+300, nan, nan, 1.5707963267949, 1.5707963267949, 0.0
-- row: 1e-20, 1e-20, 1.5707963267949, 1e-20, 3.1415926535898, 0.0
-- row: 2.5, nan, nan, 1.1902899496825, 1.9513027039073, 0.0
-- row: None, None, None, None, None, None
-- row: inf, nan, nan, 1.5707963267949, 1.5707963267949, 0.0
-- row: nan, nan, nan, nan, nan, nan

-- case: hyperbolic functions
SELECT x, sinh(x), cosh(x), tanh(x), asinh(x), acosh(x), atanh(x) FROM reals;
-- schema: x double, SINH(x) double, COSH(x) double, TANH(x) double, ASINH(x) double, ACOSH(x) double, ATANH(x) double
-- row: -0.0, -0.0, 1.0, -0.0, -0.0, nan, -0.0
-- row: -1.0, -1.1752011936438, 1.5430806348152, -0.76159415595576, -0.88137358701954, nan, -inf
-- row: -7.5, -904.02093068585, 904.02148377022, -0.99999938819555, -2.7124653051843, nan, nan
-- row: -inf, -inf, inf, -1.0, -inf, nan, nan
-- row: 0.0, 0.0, 1.0, 0.0, 0.0, nan, 0.0
-- row: 0.3, 0.30452029344714, 1.0453385141289, 0.29131261245159, 0.29567304756342, nan, 0.30951960420311
-- row: 1.0, 1.1752011936438, 1.5430806348152, 0.76159415595576, 0.88137358701954, 0.0, inf
-- row: 1e+300, inf, inf, 1.0, 691.46867507877, 691.46867507877, nan
-- row: 1e-20, 1e-20, 1.0, 1e-20, 1e-20, nan, 1e-20
-- row: 2.5, 6.0502044810398, 6.1322894796637, 0.98661429815143, 1.6472311463711, 1.5667992369724, nan
-- row: None, None, None, None, None, None, None
-- row: inf, inf, inf, 1.0, inf, inf, nan
-- row: nan, nan, nan, nan, nan, nan, nan

-- case: powers
SELECT x, pow(x, 2), power(x, 0), pow(x, -1), pow(1, x), pow(-1, x), pow(x, 0.5), pow(x, x), pow(x, NULL) FROM reals;
-- schema: x double, pow(x, 2) double, POWER(x, 0) double, pow(x, -1) double, pow(1, x) double, pow(-1, x) double, pow(x, 0.5) double, pow(x, x) double, pow(x, NULL) double
-- row: -0.0, 0.0, 1.0, -inf, 1.0, 1.0, 0.0, 1.0, None
-- row: -1.0, 1.0, 1.0, -1.0, 1.0, -1.0, nan, -1.0, None
-- row: -7.5, 56.25, 1.0, -0.13333333333333, 1.0, nan, nan, nan, None
-- row: -inf, inf, 1.0, -0.0, nan, nan, inf, 0.0, None
-- row: 0.0, 0.0, 1.0, inf, 1.0, 1.0, 0.0, 1.0, None
-- row: 0.3, 0.09, 1.0, 3.3333333333333, 1.0, nan, 0.54772255750517, 0.69684530193595, None
-- row: 1.0, 1.0, 1.0, 1.0, 1.0, -1.0, 1.0, 1.0, None
-- row: 1e+300, inf, 1.0, 1e-300, 1.0, 1.0, 1e+150, inf, None
-- row: 1e-20, 1e-40, 1.0, 1e+20, 1.0, nan, 1e-10, 1.0, None
-- row: 2.5, 6.25, 1.0, 0.4, 1.0, nan, 1.5811388300842, 9.8821176880262, None
-- row: None, None, None, None, None, None, None, None, None
-- row: inf, inf, 1.0, 0.0, nan, nan, inf, inf, None
-- row: nan, nan, 1.0, nan, nan, nan, nan, nan, None

-- case: hypot does not overflow
SELECT x, hypot(x, x), hypot(x, double('nan')), hypot(x * 1e-290, 0) FROM reals;
-- schema: x double, HYPOT(x, x) double, HYPOT(x, nan) double, HYPOT((x * 1.0E-290), 0) double
-- row: -0.0, 0.0, nan, 0.0
-- row: -1.0, 1.4142135623731, nan, 1e-290
-- row: -7.5, 10.606601717798, nan, 7.5e-290
-- row: -inf, inf, inf, inf
-- row: 0.0, 0.0, nan, 0.0
-- row: 0.3, 0.42426406871193, nan, 3e-291
-- row: 1.0, 1.4142135623731, nan, 1e-290
-- row: 1e+300, 1.4142135623731e+300, nan, 10000000000.0
-- row: 1e-20, 1.4142135623731e-20, nan, 1e-310
-- row: 2.5, 3.5355339059327, nan, 2.5e-290
-- row: None, None, None, None
-- row: inf, inf, inf, inf
-- row: nan, nan, nan, nan

-- case: signs and NaN
SELECT x, abs(x), sign(x), signum(x), negative(x), positive(x), isnan(x), nanvl(x, 9), nanvl(float(x), NULL), rint(x) FROM reals;
-- schema: x double, abs(x) double, sign(x) double, SIGNUM(x) double, negative(x) double, (+ x) double, isnan(x) boolean not null, nanvl(x, 9) double, nanvl(x, NULL) float, rint(x) double
-- row: -0.0, 0.0, -0.0, -0.0, 0.0, -0.0, False, -0.0, -0.0, -0.0
-- row: -1.0, 1.0, -1.0, -1.0, 1.0, -1.0, False, -1.0, -1.0, -1.0
-- row: -7.5, 7.5, -1.0, -1.0, 7.5, -7.5, False, -7.5, -7.5, -8.0
-- row: -inf, inf, -1.0, -1.0, inf, -inf, False, -inf, -inf, -inf
-- row: 0.0, 0.0, 0.0, 0.0, -0.0, 0.0, False, 0.0, 0.0, 0.0
-- row: 0.3, 0.3, 1.0, 1.0, -0.3, 0.3, False, 0.3, 0.30000001192093, 0.0
-- row: 1.0, 1.0, 1.0, 1.0, -1.0, 1.0, False, 1.0, 1.0, 1.0
-- row: 1e+300, 1e+300, 1.0, 1.0, -1e+300, 1e+300, False, 1e+300, inf, 1e+300
-- row: 1e-20, 1e-20, 1.0, 1.0, -1e-20, 1e-20, False, 1e-20, 9.9999996826552e-21, 0.0
-- row: 2.5, 2.5, 1.0, 1.0, -2.5, 2.5, False, 2.5, 2.5, 2.0
-- row: None, None, None, None, None, None, False, None, None, None
-- row: inf, inf, 1.0, 1.0, -inf, inf, False, inf, inf, inf
-- row: nan, nan, nan, nan, nan, nan, True, 9.0, None, nan

-- case: strings are read as doubles
SELECT sqrt(s), abs(s), isnan(s), round(s), ceil(s) FROM VALUES ('6.25'), ('NaN') AS t(s);
-- schema: SQRT(s) double, abs(s) double, isnan(s) boolean not null, round(s, 0) double, CEIL(s) bigint
-- row: 2.5, 6.25, False, 6.0, 7
-- row: nan, nan, True, nan, 0

-- case: a string that is no number
SELECT sqrt(s) FROM VALUES ('four') AS t(s);
-- error: CAST_INVALID_INPUT

-- case: factorial
SELECT n, factorial(n) FROM VALUES (-1), (0), (7), (20), (21), (NULL) AS t(n);
-- schema: n int, factorial(n) bigint
-- row: -1, None
-- row: 0, 1
-- row: 20, 2432902008176640000
-- row: 21, None
-- row: 7, 5040
-- row: None, None

-- case: buckets, rising and falling
SELECT x, width_bucket(x, 0, 2.5, 5), width_bucket(x, 1, -7.5, 4), width_bucket(1, x, 1, 3), width_bucket(x, 0, 1, 0) FROM reals;
-- schema: x double, width_bucket(x, 0, 2.5, 5) bigint, width_bucket(x, 1, -7.5, 4) bigint, width_bucket(1, x, 1, 3) bigint, width_bucket(x, 0, 1, 0) bigint
-- row: -0.0, 1, 1, 4, None
-- row: -1.0, 0, 1, 4, None
-- row: -7.5, 0, 5, 4, None
-- row: -inf, 0, 5, None, None
-- row: 0.0, 1, 1, 4, None
-- row: 0.3, 1, 1, 4, None
-- row: 1.0, 3, 1, None, None
-- row: 1e+300, 6, 0, 4, None
-- row: 1e-20, 1, 1, 4, None
-- row: 2.5, 6, 0, 4, None
-- row: None, None, None, None, None
-- row: inf, 6, 0, None, None
-- row: nan, None, None, None, None

-- case: buckets of intervals
SELECT width_bucket(INTERVAL 5 MONTH, INTERVAL 0 YEAR, INTERVAL 1 YEAR, 4) AS a, width_bucket(INTERVAL 5 HOUR, INTERVAL 1 DAY, INTERVAL 0 DAY, 6) AS b, sign(INTERVAL -2 DAY) AS c, abs(INTERVAL -2 DAY) AS d;
-- schema: a bigint, b bigint, c double, d interval day not null
-- row: 2, 5, -1.0, 2 days, 0:00:00

-- case: buckets of mixed types
SELECT width_bucket(1, INTERVAL 0 YEAR, INTERVAL 1 YEAR, 4);
-- error: DATATYPE_MISMATCH

-- case: extremes skip NULL and put NaN last
SELECT x, greatest(x, 0.5, NULL), least(x, 1L) FROM reals;
-- schema: x double, greatest(x, 0.5, NULL) double not null, least(x, 1) double not null
-- row: -0.0, 0.5, -0.0
-- row: -1.0, 0.5, -1.0
-- row: -7.5, 0.5, -7.5
-- row: -inf, 0.5, -inf
-- row: 0.0, 0.5, 0.0
-- row: 0.3, 0.5, 0.3
-- row: 1.0, 1.0, 1.0
-- row: 1e+300, 1e+300, 1.0
-- row: 1e-20, 0.5, 1e-20
-- row: 2.5, 2.5, 1.0
-- row: None, 0.5, 1.0
-- row: inf, inf, 1.0
-- row: nan, nan, 1.0

-- case: extremes of arrays put NULL first
SELECT greatest(a, b, NULL), least(a, b) FROM VALUES (array(1, NULL), array(1, 0)), (NULL, array(2)), (NULL, NULL) AS t(a, b);
-- schema: greatest(a, b, NULL) array<int>, least(a, b) array<int>
-- row: None, None
-- row: [1, 0], [1, None]
-- row: [2], [2]

-- case: extremes do not mix strings and numbers
SELECT greatest(1, '2');
-- error: DATATYPE_MISMATCH

-- case: extremes need two arguments
SELECT least(1);
-- error: WRONG_NUM_ARGS
