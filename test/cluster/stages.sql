-- A table with four kinds of monitor, and random writes, watches and settings for them.  No monitor
-- has "note" or "extra" among its fields, so only the filters of watches read those TOASTed columns.

CREATE FUNCTION any_of(n int) RETURNS int RETURN floor(random() * n);
CREATE FUNCTION one_of(VARIADIC choices text[]) RETURNS text RETURN choices[1 + any_of(cardinality(choices))];
CREATE FUNCTION long_text() RETURNS text RETURN repeat(any_of(3)::text, 3000);

CREATE TABLE t (
	id serial PRIMARY KEY, client int NOT NULL,
	at timestamptz DEFAULT to_timestamp(1700006400 + any_of(40) * 3600),
	a int DEFAULT any_of(4), b int DEFAULT nullif(any_of(4), 3), k int DEFAULT any_of(3),
	doc jsonb DEFAULT jsonb_build_object('x', any_of(3)),
	note text DEFAULT long_text(), extra text DEFAULT long_text());
ALTER TABLE t ALTER note SET STORAGE EXTERNAL, ALTER extra SET STORAGE EXTERNAL;

-- Each monitor's rows are the view of its name.
CREATE VIEW whole AS TABLE t;
CREATE VIEW newest AS SELECT * FROM t WHERE k > 0 ORDER BY at DESC FETCH FIRST 15 ROWS WITH TIES;
CREATE VIEW recent AS SELECT * FROM t WHERE at > (SELECT max(at) - interval '12 hours' FROM t);
CREATE VIEW panes AS TABLE recent;

CREATE PROCEDURE attach_all(capture text) LANGUAGE sql AS $$
	SELECT cod3_attach('t', 'whole', '{a, b, doc}', capture => capture),
		cod3_attach('t', 'newest', '{a, b, doc}', filter => 'k > 0', window_by => 'at', window_rows => 15,
			capture => capture),
		cod3_attach('t', 'recent', '{a, b, doc}', window_by => 'at', window_size => '12 hours',
			window_end => 'latest', capture => capture),
		cod3_attach('t', 'panes', '{a, b, doc}', window_by => 'at', window_size => '12 hours',
			window_end => 'latest', slide => '3 hours', fds => false, capture => capture)
$$;

-- Each client writes only its own rows, so that clients cannot make one another fail.
CREATE PROCEDURE write(own int) LANGUAGE plpgsql AS $$
DECLARE
	part int := any_of(4);
BEGIN
	CASE any_of(7)
		WHEN 0 THEN DELETE FROM t WHERE client = own AND id % 4 = part;
		WHEN 1 THEN UPDATE t SET b = DEFAULT, doc = DEFAULT WHERE client = own AND id % 4 = part;
		WHEN 2 THEN UPDATE t SET note = DEFAULT, extra = DEFAULT WHERE client = own AND id % 4 = part;
		WHEN 3 THEN UPDATE t SET at = DEFAULT, k = DEFAULT WHERE client = own AND id % 4 = part;
		ELSE INSERT INTO t (client) SELECT own FROM generate_series(0, part * 2);
	END CASE;
END
$$;

-- Adds one of a client's watches, or removes it if it exists.
CREATE PROCEDURE toggle_watch(own int, slots int) LANGUAGE plpgsql AS $$
DECLARE
	monitor text := one_of('whole', 'newest', 'recent', 'panes');
	label text := concat_ws('_', monitor, own, any_of(slots));
BEGIN
	IF EXISTS (SELECT FROM cod3.watch WHERE name = label) THEN
		PERFORM cod3_unwatch('t', label);
	ELSE
		PERFORM cod3_watch('t', label, one_of('a -> b', 'b -> doc.x', 'unique(a, b)', '-> doc.x'), monitor,
			one_of(NULL, 'a > 0', 'id % 3 > 0', $f$note LIKE '%1'$f$, $f$extra LIKE '%2'$f$, 'note <> extra'),
			one_of('equal', 'distinct', 'ignore'));
	END IF;
END
$$;

-- Changes one setting that concerns only some of a monitor's stages.
CREATE PROCEDURE toggle_setting() LANGUAGE plpgsql AS $$
DECLARE
	name text := one_of('whole', 'newest', 'recent', 'panes');
	old jsonb := (SELECT settings FROM cod3_monitors WHERE monitor = name);
BEGIN
	CASE any_of(CASE WHEN old ? 'window_size' THEN 4 ELSE 3 END)
		WHEN 0 THEN PERFORM cod3_alter('t', name, fds => NOT (old -> 'fds')::bool);
		WHEN 1 THEN PERFORM cod3_alter('t', name, clean => NOT (old -> 'clean')::bool);
		WHEN 2 THEN PERFORM cod3_alter('t', name, nulls => CASE old ->> 'nulls' WHEN 'equal' THEN 'distinct' ELSE 'equal' END);
		ELSE
			IF old ? 'slide' THEN
				PERFORM cod3_alter('t', name, reset => '{slide}');
			ELSE
				PERFORM cod3_alter('t', name, slide => '3 hours');
			END IF;
	END CASE;
END
$$;

-- For when nobody writes, after cod3_sync.  Each watch has a row, and "agrees" is never NULL.
CREATE VIEW checked_watches AS
SELECT w.name, w.filter, w.error, c.error AS expected,
	(w.holds, w.error) IS NOT DISTINCT FROM (c.holds, c.error) AND w.since IS NOT NULL AS agrees
FROM cod3_watches w, cod3_check(w.monitor::regclass, w.rule, w.filter, w.nulls) c;

CREATE VIEW problems AS
SELECT format('%s has error %s, not %s', name, error, expected) FROM checked_watches WHERE NOT agrees
UNION ALL
SELECT monitor || ': ' || problem FROM cod3_monitors, cod3_verify(rel, monitor)
UNION ALL
SELECT format('%s is %s, and was built %s times', monitor, state, rebuilds) FROM cod3_monitors
WHERE (state, rebuilds) <> ('live', 1);
