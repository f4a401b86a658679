CREATE OR REPLACE TEMP VIEW marks AS SELECT * FROM VALUES
  (1, 'a', 4, 1.5d, 10.25, 'p'), (2, 'a', NULL, 2d, NULL, NULL), (3, 'a', 9, -3d, 0.50, 'r'), (4, 'a', 4, 8d, 0.50, 'q'), (5, 'a', 1, NULL, 7.00, 'p'),
  (6, 'b', 6, 1d, 1.01, ''), (7, 'c', NULL, NULL, NULL, NULL), (8, 'd', 2, 5d, 3.00, 'z'), (9, 'd', 3, 5d, 4.00, 'y') AS t(id, g, n, x, m, s);
CREATE OR REPLACE TEMP VIEW odd AS SELECT * FROM VALUES
  (1, double('nan')), (1, 1d), (1, 2d), (2, double('inf')), (3, double('inf')), (3, 1d), (3, 2d), (3, double('-inf')), (4, double('nan')) AS t(g, x);

-- case: moments
SELECT g, variance(n), var_samp(m), var_pop(x), std(n), stddev(x), stddev_pop(m), round(skewness(n), 9), round(kurtosis(x), 9) FROM marks GROUP BY g;
-- schema: g string not null, variance(n) double, var_samp(m) double, var_pop(x) double, std(n) double, stddev(x) double, stddev_pop(m) double, round(skewness(n), 9) double, round(kurtosis(x), 9) double
-- row: 'a', 11.0, 23.765625, 15.296875, 3.3166247903554, 4.5161746349464, 4.2218738434491, 0.506407726, -0.989947216
-- row: 'b', None, None, 0.0, None, None, 0.0, None, None
-- row: 'c', None, None, None, None, None, None, None, None
-- row: 'd', 0.5, 0.5, 0.0, 0.70710678118655, 0.0, 0.5, 0.0, None

-- case: moments of no rows
SELECT variance(n), var_samp(m), var_pop(x), std(n), stddev(x), stddev_pop(m), round(skewness(n), 9), round(kurtosis(x), 9) FROM marks WHERE id < 0;
-- schema: variance(n) double, var_samp(m) double, var_pop(x) double, std(n) double, stddev(x) double, stddev_pop(m) double, round(skewness(n), 9) double, round(kurtosis(x), 9) double
-- row: None, None, None, None, None, None, None, None

-- case: moments with FILTER
SELECT variance(n) FILTER (WHERE id % 3 > 0) AS c0, var_samp(m) FILTER (WHERE id % 3 > 0) AS c1, var_pop(x) FILTER (WHERE id % 3 > 0) AS c2, std(n) FILTER (WHERE id % 3 > 0) AS c3, stddev(x) FILTER (WHERE id % 3 > 0) AS c4, stddev_pop(m) FILTER (WHERE id % 3 > 0) AS c5, skewness(n) FILTER (WHERE id % 3 > 0) AS c6, kurtosis(x) FILTER (WHERE id % 3 > 0) AS c7 FROM marks;
-- schema: c0 double, c1 double, c2 double, c3 double, c4 double, c5 double, c6 double, c7 double
-- row: 2.25, 18.557291666667, 6.796875, 1.5, 3.0103986446981, 3.7306793952308, -0.21383343303319, -1.4094015061435

-- case: moments over a sliding frame
SELECT id, variance(n) OVER w AS c0, var_samp(m) OVER w AS c1, var_pop(x) OVER w AS c2, std(n) OVER w AS c3, stddev(x) OVER w AS c4, stddev_pop(m) OVER w AS c5, round(skewness(n) OVER w, 9) AS c6, kurtosis(x) OVER w AS c7 FROM marks WINDOW w AS (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING);
-- schema: id int not null, c0 double, c1 double, c2 double, c3 double, c4 double, c5 double, c6 double, c7 double
-- row: 1, None, None, None, None, None, None, None, None
-- row: 2, None, None, 0.0, None, None, 0.0, None, None
-- row: 3, None, None, 0.0625, None, 0.35355339059327, 0.0, None, -2.0
-- row: 4, 12.5, 47.53125, 5.0555555555556, 3.5355339059327, 2.7537852736431, 4.875, 0.0, -1.5
-- row: 5, 12.5, 0.0, 20.222222222222, 3.5355339059327, 5.5075705472861, 0.0, 0.0, -1.5
-- row: 6, 16.333333333333, 14.083333333333, 30.25, 4.0414518843274, 7.778174593052, 3.0641293851417, 0.29479962, -2.0
-- row: 7, 6.3333333333333, 13.065033333333, 12.25, 2.5166114784236, 4.9497474683058, 2.9512746775287, -0.239063147, -2.0
-- row: 8, 12.5, 17.94005, 0.0, 3.5355339059327, None, 2.995, 0.0, None
-- row: 9, 8.0, 1.98005, 4.0, 2.8284271247462, 2.8284271247462, 0.995, 0.0, -2.0

-- case: pairs
SELECT g, corr(n, x), covar_pop(n, x), covar_samp(n, x), regr_slope(n, x), regr_intercept(n, x), regr_r2(n, x), regr_r2(x, n), regr_sxx(n, x), regr_syy(n, x), regr_sxy(n, x) FROM marks GROUP BY g;
-- schema: g string not null, corr(n, x) double, covar_pop(n, x) double, covar_samp(n, x) double, regr_slope(n, x) double, regr_intercept(n, x) double, regr_r2(n, x) double, regr_r2(x, n) double, regr_sxx(n, x) double, regr_syy(n, x) double, regr_sxy(n, x) double
-- row: 'a', -0.80909341400641, -8.6111111111111, -12.916666666667, -0.42234332425068, 6.5817438692098, 0.65463215258856, 0.65463215258856, 61.166666666667, 16.666666666667, -25.833333333333
-- row: 'b', None, 0.0, None, None, None, None, None, 0.0, 0.0, 0.0
-- row: 'c', None, None, None, None, None, None, None, None, None, None
-- row: 'd', None, 0.0, 0.0, None, None, None, 1.0, 0.0, 0.5, 0.0

-- case: pairs of no rows
SELECT corr(n, x), covar_pop(n, x), covar_samp(n, x), regr_slope(n, x), regr_intercept(n, x), regr_r2(n, x), regr_r2(x, n), regr_sxx(n, x), regr_syy(n, x), regr_sxy(n, x) FROM marks WHERE id < 0;
-- schema: corr(n, x) double, covar_pop(n, x) double, covar_samp(n, x) double, regr_slope(n, x) double, regr_intercept(n, x) double, regr_r2(n, x) double, regr_r2(x, n) double, regr_sxx(n, x) double, regr_syy(n, x) double, regr_sxy(n, x) double
-- row: None, None, None, None, None, None, None, None, None, None

-- case: pairs with FILTER
SELECT corr(n, x) FILTER (WHERE id % 3 > 0) AS c0, covar_pop(n, x) FILTER (WHERE id % 3 > 0) AS c1, covar_samp(n, x) FILTER (WHERE id % 3 > 0) AS c2, regr_slope(n, x) FILTER (WHERE id % 3 > 0) AS c3, regr_intercept(n, x) FILTER (WHERE id % 3 > 0) AS c4, regr_r2(n, x) FILTER (WHERE id % 3 > 0) AS c5, regr_r2(x, n) FILTER (WHERE id % 3 > 0) AS c6, regr_sxx(n, x) FILTER (WHERE id % 3 > 0) AS c7, regr_syy(n, x) FILTER (WHERE id % 3 > 0) AS c8, regr_sxy(n, x) FILTER (WHERE id % 3 > 0) AS c9 FROM marks;
-- schema: c0 double, c1 double, c2 double, c3 double, c4 double, c5 double, c6 double, c7 double, c8 double, c9 double
-- row: -0.044367825470806, -0.11111111111111, -0.16666666666667, -0.015748031496063, 3.4094488188976, 0.0019685039370079, 0.0019685039370079, 21.166666666667, 2.6666666666667, -0.33333333333333

-- case: pairs over a sliding frame
SELECT id, corr(n, x) OVER w AS c0, covar_pop(n, x) OVER w AS c1, covar_samp(n, x) OVER w AS c2, regr_slope(n, x) OVER w AS c3, regr_intercept(n, x) OVER w AS c4, regr_r2(n, x) OVER w AS c5, regr_r2(x, n) OVER w AS c6, regr_sxx(n, x) OVER w AS c7, regr_syy(n, x) OVER w AS c8, regr_sxy(n, x) OVER w AS c9 FROM marks WINDOW w AS (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING);
-- schema: id int not null, c0 double, c1 double, c2 double, c3 double, c4 double, c5 double, c6 double, c7 double, c8 double, c9 double
-- row: 1, None, None, None, None, None, None, None, None, None, None
-- row: 2, None, 0.0, None, None, None, None, None, 0.0, 0.0, 0.0
-- row: 3, None, 0.0, None, None, None, None, None, 0.0, 0.0, 0.0
-- row: 4, -1.0, -5.625, -11.25, -1.1111111111111, 5.6666666666667, 1.0, 1.0, 10.125, 12.5, -11.25
-- row: 5, -1.0, -13.75, -27.5, -0.45454545454545, 7.6363636363636, 1.0, 1.0, 60.5, 12.5, -27.5
-- row: 6, -1.0, -13.75, -27.5, -0.45454545454545, 7.6363636363636, 1.0, 1.0, 60.5, 12.5, -27.5
-- row: 7, -1.0, -3.5, -7.0, -0.28571428571429, 6.2857142857143, 1.0, 1.0, 24.5, 2.0, -7.0
-- row: 8, None, 0.0, None, None, None, None, None, 0.0, 0.0, 0.0
-- row: 9, -1.0, -4.0, -8.0, -1.0, 7.0, 1.0, 1.0, 8.0, 8.0, -8.0

-- case: distinct values
SELECT stddev(DISTINCT n), skewness(DISTINCT n), corr(DISTINCT n, m) FROM marks;
-- schema: stddev(DISTINCT n) double, skewness(DISTINCT n) double, corr(DISTINCT n, m) double
-- row: 2.926886855802, 0.66019042156456, -0.50974693035846

-- case: NaN and infinities
SELECT g, var_pop(x), stddev(x), skewness(x), kurtosis(x), covar_pop(x, g), regr_sxx(g, x), corr(x, x), regr_slope(g, x) FROM odd GROUP BY g;
-- schema: g int not null, var_pop(x) double, stddev(x) double, skewness(x) double, kurtosis(x) double, covar_pop(x, g) double, regr_sxx(g, x) double, corr(x, x) double, regr_slope(g, x) double
-- row: 1, nan, nan, nan, nan, nan, nan, nan, nan
-- row: 2, nan, None, nan, nan, nan, nan, None, nan
-- row: 3, nan, nan, nan, nan, nan, nan, nan, nan
-- row: 4, nan, None, nan, nan, nan, nan, None, nan

-- case: far from zero
SELECT round(stddev(x), 5), round(skewness(x), 5), round(kurtosis(x), 5) FROM (SELECT 1e9 + n AS x FROM marks);
-- schema: round(stddev(x), 5) double, round(skewness(x), 5) double, round(kurtosis(x), 5) double
-- row: 2.67261, 0.74132, -0.3748

-- case: an infinity in the last row
SELECT covar_pop(a, b), covar_samp(b, a), regr_sxy(a, b) FROM VALUES (1d, 1d), (2d, 1d), (0d, double('inf')) v(a, b);
-- schema: covar_pop(a, b) double, covar_samp(b, a) double, regr_sxy(a, b) double
-- row: nan, nan, nan
