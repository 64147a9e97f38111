-- The soak's tables, their monitors, and the functions that write to them.
--
-- Tables stay small, and their rules nearly hold, so that one lost change is likely to alter an
-- answer.  Each writer has rows of its own, so that writers cannot make one another fail.

CREATE TABLE keyed (
	id numeric NOT NULL, tag text NOT NULL, at timestamptz NOT NULL, a int, b int, big text, doc jsonb);
ALTER TABLE keyed ALTER big SET STORAGE EXTERNAL, ALTER tag SET STORAGE EXTERNAL,
	ALTER doc SET STORAGE EXTERNAL;
CREATE TABLE whole (LIKE keyed INCLUDING STORAGE);
CREATE TABLE tagged (LIKE keyed INCLUDING STORAGE);
CREATE TABLE parted (LIKE keyed INCLUDING STORAGE, PRIMARY KEY (id, at)) PARTITION BY RANGE (at);

ALTER TABLE keyed ADD PRIMARY KEY (id);
ALTER TABLE whole REPLICA IDENTITY FULL;
CREATE UNIQUE INDEX tagged_key ON tagged (tag, id);
ALTER TABLE tagged REPLICA IDENTITY USING INDEX tagged_key;

CREATE FUNCTION day(n float8) RETURNS timestamptz IMMUTABLE
RETURN to_timestamp(1700006400 + n * 86400);

-- Days 1, 3 and 4 always have a partition.  Those of days 0 and 2 come and go.
CREATE TABLE day_1 (
	doc jsonb, big text, b int, a int, at timestamptz NOT NULL, tag text NOT NULL, id numeric NOT NULL);
ALTER TABLE parted ATTACH PARTITION day_1 FOR VALUES FROM (day(1)) TO (day(2));
CREATE TABLE day_3 PARTITION OF parted FOR VALUES FROM (day(3)) TO (day(4));
ALTER TABLE day_3 REPLICA IDENTITY FULL;
CREATE TABLE day_4 PARTITION OF parted FOR VALUES FROM (day(4)) TO (day(5)) PARTITION BY HASH (id);
CREATE TABLE day_4_even PARTITION OF day_4 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE day_4_odd PARTITION OF day_4 FOR VALUES WITH (MODULUS 2, REMAINDER 1);

-- A row for each transaction that a writer has committed.
CREATE TABLE ledger (writer int);
CREATE SEQUENCE ids;

CREATE FUNCTION any_of(n int) RETURNS int RETURN floor(random() * n);
CREATE FUNCTION mostly(usual int) RETURNS int RETURN CASE WHEN random() < 0.98 THEN usual ELSE any_of(3) END;
CREATE FUNCTION is_low(a int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN a < 5; END';

-- In "tagged" the key is TOASTed too.
CREATE FUNCTION new_rows(rel regclass, writer int, count int)
RETURNS TABLE (id numeric, tag text, at timestamptz, a int, b int, big text, doc jsonb)
LANGUAGE sql AS $$
	SELECT (nextval('ids') * 8 + writer)::numeric,
		repeat(any_of(2)::text, CASE rel WHEN 'tagged'::regclass THEN 2200 ELSE 1 END),
		at, a, nullif(mostly(a / 2), 3), repeat(mostly(a % 3)::text, CASE a % 3 WHEN 0 THEN 3000 ELSE 1 END),
		jsonb_build_object('x', mostly(a % 2), 'y', jsonb_build_object('z', any_of(4)),
			'at', extract(epoch FROM at), 'pad', repeat('p', 2500 * (a / 7)))
	FROM (SELECT day(any_of(20) / 4.0) AS at, any_of(8) AS a FROM generate_series(1, count)) s
$$;

CREATE PROCEDURE fill(rel regclass, writer int, count int, condition text = 'true')
LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format('INSERT INTO %s (id, tag, at, a, b, big, doc) SELECT * FROM new_rows($1, $2, $3) WHERE %s',
		rel, condition) USING rel, writer, count;
END
$$;

CREATE PROCEDURE change(rel regclass, writer int) LANGUAGE plpgsql AS $$
DECLARE
	own numeric[];
	statement text;
BEGIN
	EXECUTE format('SELECT array_agg(id ORDER BY random()) FROM %s WHERE abs(id) %% 8 = $1', rel)
	INTO own USING writer;
	IF coalesce(cardinality(own), 0) < 5 + any_of(20) THEN
		CALL fill(rel, writer, 1 + any_of(3));
		RETURN;
	END IF;
	statement := (ARRAY[
		'DELETE FROM %s t',
		'DELETE FROM %s t',
		'UPDATE %s t SET b = mostly(a / 2)',
		'UPDATE %s t SET a = a',
		'UPDATE %s t SET id = -id',
		'UPDATE %s t SET id = round(id, any_of(3))',
		'UPDATE %s t SET at = day(any_of(20) / 4.0)',
		'UPDATE %s t SET tag = translate(tag, ''01'', ''10'')',
		'UPDATE %s t SET (a, b, big, doc) = (n.a, n.b, n.big, n.doc) FROM new_rows($2, $3, 1) n'])[1 + any_of(9)];
	EXECUTE format(statement || ' WHERE t.id = ANY ($1)', rel) USING own[1:1 + any_of(3)], rel, writer;
END
$$;

-- Each change has a subtransaction, and more than 64 overflow the list that snapshots keep.
CREATE PROCEDURE write(rel regclass, writer int, changes int) LANGUAGE plpgsql AS $$
BEGIN
	FOR i IN 1 .. changes LOOP
		BEGIN
			CALL change(rel, writer);
			IF random() < 0.1 THEN
				RAISE 'undone';
			END IF;
		EXCEPTION WHEN raise_exception OR check_violation THEN
			-- The second is for a day that has no partition just now.
		END;
	END LOOP;
END
$$;

CREATE FUNCTION table_at(n int) RETURNS regclass RETURN ('{keyed, whole, tagged, parted}'::regclass[])[n];

-- The monitors, each with the arguments that choose its rows, and a query for the same rows.
CREATE TABLE monitors AS
SELECT rel::regclass, kind || '_' || capture AS name, capture, arguments, rows
FROM (VALUES
	('keyed', 'all', ', clean => true', 'TABLE keyed'),
	('keyed', 'low', $$, filter => 'is_low(a)'$$, 'SELECT * FROM keyed WHERE a < 5'),
	('whole', 'all', '', 'TABLE whole'),
	('whole', 'newest', $$, window_by => 'at', window_rows => 20$$,
		'SELECT * FROM whole ORDER BY at DESC FETCH FIRST 20 ROWS WITH TIES'),
	('tagged', 'all', '', 'TABLE tagged'),
	('tagged', 'recent', $$, window_by => 'doc.at', window_size => '2 days', window_end => 'latest'$$,
		$$SELECT * FROM tagged
		WHERE (doc -> 'at')::numeric > (SELECT max((doc -> 'at')::numeric) - 2 * 86400 FROM tagged)$$),
	('parted', 'all', '', 'TABLE parted'),
	('parted', 'recent',
		$$, window_by => 'at', window_size => '60 hours', window_end => 'latest', slide => '12 hours'$$,
		$$SELECT * FROM parted WHERE at > (SELECT max(at) - interval '60 hours' FROM parted)$$)
) m (rel, kind, arguments, rows), unnest('{trigger, logical}'::text[]) capture;

CREATE PROCEDURE attach(m monitors) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format('SELECT cod3_attach($1, $2, ''{a, b, big, doc.x, doc.y.z}'', capture => $3 %s)', m.arguments)
	USING m.rel, m.name, m.capture;
	PERFORM cod3_watch(m.rel, m.name, 'b, big -> doc.y.z', m.name, nulls => 'equal');
END
$$;

-- Writer 7 never writes again, so no table runs empty.
CREATE PROCEDURE refill(rel regclass) LANGUAGE sql AS $$
	CALL fill(rel, 7, 20, 'at >= day(3) OR at >= day(1) AND at < day(2)')
$$;

CREATE PROCEDURE attach_all() LANGUAGE plpgsql AS $$
DECLARE
	m monitors;
BEGIN
	FOR m IN TABLE monitors LOOP
		CALL attach(m);
	END LOOP;
END
$$;

SELECT format('CALL refill(%L)', table_at(n)) FROM generate_series(1, 4) n \gexec
CALL attach_all();
