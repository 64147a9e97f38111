-- What the soak's monitors should say, by GROUP BY alone, and where they differ from that.

-- A set of fields is a mask of five bits, as GROUPING() numbers them.
CREATE FUNCTION names_in(mask int) RETURNS text[] IMMUTABLE
RETURN ARRAY(
	SELECT name FROM unnest('{a, b, big, doc.x, doc.y.z}'::text[]) WITH ORDINALITY f (name, n)
	WHERE mask & (32 >> n::int) <> 0 ORDER BY 1);

-- X -> A holds if X and XA have equally many groups, and X is a key if it has one for each row.
CREATE FUNCTION expected(rows text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
	RETURN QUERY EXECUTE format($query$
		WITH r AS (SELECT a, b, md5(big) AS big, doc -> 'x' AS x, doc #> '{y, z}' AS z FROM (%s) s),
		groups AS (
			SELECT mask, count(*) AS n
			FROM (SELECT 31 - GROUPING(a, b, big, x, z) AS mask FROM r GROUP BY CUBE (a, b, big, x, z)) g
			GROUP BY mask),
		holding AS (
			SELECT l.mask AS lhs, w.mask - l.mask AS rhs
			FROM groups l JOIN groups w ON w.n = l.n AND w.mask & l.mask = l.mask
			WHERE w.mask - l.mask IN (1, 2, 4, 8, 16))
		SELECT format('%%s -> %%s', names_in(lhs), (names_in(rhs))[1]) FROM holding h
		WHERE NOT EXISTS (SELECT FROM holding WHERE rhs = h.rhs AND lhs & h.lhs = lhs AND lhs <> h.lhs)
		UNION ALL
		SELECT count(*) || ' rows' FROM r
		UNION ALL
		SELECT sum(total - commonest) || ' rows break the watch'
		FROM (SELECT sum(n) AS total, max(n) AS commonest
			FROM (SELECT b, big, count(*) AS n FROM r GROUP BY b, big, z) v GROUP BY b, big) g
		$query$, rows);
END
$$;

CREATE FUNCTION published(m monitors) RETURNS SETOF text LANGUAGE sql AS $$
	SELECT format('%s -> %s', ARRAY(SELECT unnest(lhs) ORDER BY 1), rhs)
	FROM cod3_fds(m.rel, m.name, wait => false)
	UNION ALL
	SELECT unnest(ARRAY[s.rows || ' rows', round(w.error * s.rows) || ' rows break the watch'])
	FROM cod3_monitors s JOIN cod3_watches w USING (rel, monitor)
	WHERE rel = m.rel AND monitor = m.name AND w.name = m.name
$$;

-- For when nobody writes, after cod3_sync.
CREATE VIEW differences AS
SELECT m.rel, m.name, e AS expected, p AS published
FROM monitors m, LATERAL (SELECT * FROM expected(m.rows) e FULL JOIN published(m) p ON e = p) c
WHERE e IS NULL OR p IS NULL;
