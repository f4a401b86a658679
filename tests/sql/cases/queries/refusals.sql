-- case: a lateral join has no USING
SELECT * FROM range(2) a JOIN LATERAL (SELECT a.id) b USING (id);
-- error: UNSUPPORTED_FEATURE

-- case: VALUES with more names than columns
SELECT * FROM VALUES (1), (2) AS v(a, b);
-- error: INVALID_INLINE_TABLE

-- case: VALUES with fewer names than columns
SELECT * FROM VALUES (1, 2) AS v(a);
-- error: INVALID_INLINE_TABLE

-- case: a subquery with more names than columns
SELECT * FROM (VALUES (1)) AS v(a, b);
-- error: ASSIGNMENT_ARITY_MISMATCH

-- case: a window function in the filter of an aggregate
SELECT sum(id) FILTER (WHERE rank() OVER (ORDER BY id) > 1) FROM range(3);
-- error: INVALID_AGGREGATE_FILTER
