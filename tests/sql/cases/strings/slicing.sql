-- case: substring counts from 1, or from the end
SELECT substring(s, p, 2) FROM VALUES ('hello', 1), ('hello', 0), ('hello', -2), ('hello', -6), (NULL, 1) AS t(s, p);
-- schema: substring(s, p, 2) string
-- row: 'h'
-- row: 'he'
-- row: 'he'
-- row: 'lo'
-- row: None

-- case: substring needs a position
SELECT substring('hello');
-- error: WRONG_NUM_ARGS
