-- Windows follow seeded random late, future, updated and deleted rows exactly, with no rebuild.
\ir helpers/monitor.sql
SELECT plan(720);
SELECT setseed(0.4) \gset

-- Times lie on a grid of ten minutes, so that they tie.  The clock's window ends between two.
CREATE TABLE clock AS SELECT date_trunc('second', now()) AS start, 0 AS step;

CREATE FUNCTION random_time() RETURNS timestamptz LANGUAGE sql
RETURN (SELECT CASE floor(random() * 25)
    WHEN 0 THEN NULL
    WHEN 1 THEN '2099-01-01Z'
    WHEN 2 THEN start + interval '3 hours'
    WHEN 3 THEN start - interval '1 year'
    ELSE start + (step / 6 - floor(random() * 12)) * interval '10 min' END FROM clock);

CREATE FUNCTION spelled(at timestamptz) RETURNS jsonb LANGUAGE sql
RETURN CASE WHEN at IS NULL THEN '["03/04/2024", null, true]'::jsonb -> floor(random() * 3)::int
    ELSE jsonb_build_array(at, at AT TIME ZONE 'UTC', extract(epoch FROM at),
                           (extract(epoch FROM at) * 1000)::bigint::text,
                           jsonb_build_object('$date', at)) -> floor(random() * 5)::int END;

CREATE TABLE t (id serial, at timestamptz DEFAULT random_time(), doc jsonb,
                rank numeric DEFAULT round(floor(random() * 20)::numeric, floor(random() * 2)::int),
                a int DEFAULT floor(random() * 2), b text DEFAULT nullif(floor(random() * 4), 3),
                c int DEFAULT floor(random() * 5));

CREATE FUNCTION spell() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.doc := jsonb_build_object('at', spelled(NEW.at));
    RETURN NEW;
END $$;
CREATE TRIGGER spell BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION spell();

CREATE PROCEDURE churn() LANGUAGE plpgsql AS $$
BEGIN
    FOR change IN 0..floor(random() * 3) LOOP
        EXECUTE format(CASE floor(random() * 8)
            WHEN 0 THEN 'DELETE FROM t WHERE id %% 4 = %s'
            WHEN 1 THEN 'DELETE FROM t WHERE at >= (SELECT at FROM t ORDER BY at DESC NULLS LAST OFFSET %s LIMIT 1)'
            WHEN 2 THEN 'UPDATE t SET at = DEFAULT, rank = DEFAULT WHERE id %% 4 = %s'
            WHEN 3 THEN 'UPDATE t SET b = DEFAULT WHERE id %% 4 = %s'
            ELSE 'INSERT INTO t SELECT FROM generate_series(0, %s)' END, floor(random() * 4));
    END LOOP;
END $$;

CREATE VIEW by_clock AS SELECT a, b, c FROM t WHERE at > now() - interval '49 min 59 s';
CREATE VIEW by_latest AS SELECT a, b, c FROM t WHERE at > coalesce(
    (SELECT max(at) FROM t WHERE at <= now() + interval '1 day') - interval '40 min', '-infinity');
CREATE VIEW by_count AS SELECT a, b, c FROM t WHERE at IS NOT NULL ORDER BY at DESC FETCH FIRST 6 ROWS WITH TIES;
CREATE VIEW by_rank AS SELECT a, b, c FROM t WHERE a = 1 ORDER BY rank DESC FETCH FIRST 4 ROWS WITH TIES;

CREATE TABLE monitors (name text, by text, size interval, count int, ending text, filter text, source text);
INSERT INTO monitors VALUES
    ('clock', 'at', '49 min 59 s', NULL, 'now', NULL, 'by_clock'),
    ('latest', 'at', '40 min', NULL, 'latest', NULL, 'by_latest'),
    ('count', 'at', NULL, 6, NULL, NULL, 'by_count'),
    ('rank', 'rank', NULL, 4, NULL, 'a = 1', 'by_rank'),
    ('latest in documents', 'doc.at', '40 min', NULL, 'latest', NULL, 'by_latest'),
    ('count in documents', 'doc.at', NULL, 6, NULL, NULL, 'by_count');

CREATE FUNCTION all_match(step int) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    m monitors;
    size bigint;
BEGIN
    PERFORM cod3_sync('t');
    FOR m IN TABLE monitors LOOP
        EXECUTE 'SELECT count(*) FROM ' || m.source INTO size;
        RETURN NEXT is((SELECT rows FROM cod3_monitors WHERE monitor = m.name), size,
                       format('step %s, %s: rows', step, m.name));
        RETURN NEXT fds_match(format($q$cod3_fds('t', %L, wait => false)$q$, m.name), m.source,
                              format('step %s, %s: dependencies', step, m.name));
    END LOOP;
    RETURN NEXT results_eq($q$SELECT unreadable_rows FROM cod3_monitors WHERE monitor ~ 'documents'$q$,
                           $q$SELECT (SELECT count(*) FROM t WHERE at IS NULL AND doc ->> 'at' IS NOT NULL)
                              FROM generate_series(1, 2)$q$, format('step %s: unreadable rows', step));
END $$;

INSERT INTO t SELECT FROM generate_series(1, 10);
SET client_min_messages = error;
SELECT count(cod3_attach('t', name, '{a,b,c}', filter => filter, window_by => by, window_size => size,
                         window_rows => count, window_end => ending)) FROM monitors \gset

SELECT 'UPDATE clock SET step = step + 1', 'CALL churn()', format('SELECT all_match(%s)', step)
FROM generate_series(1, 50) AS step \gexec

-- Commits that nobody waits for, and batches long enough to evict on their way.
SELECT 'CALL churn()' FROM generate_series(1, 200) \gexec
SELECT all_match(51);
BEGIN;
INSERT INTO t (at, rank) SELECT start + n * interval '10 min', n FROM clock, generate_series(-3000, 30) AS n;
DELETE FROM t WHERE rank > -1500;
COMMIT;
SELECT all_match(52);
INSERT INTO t SELECT FROM generate_series(1, 12);
SELECT all_match(53);

BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT fds_match(format($$cod3_fds('t', %L)$$, name), source, name || ': computed directly') FROM monitors;
COMMIT;
SELECT is_empty(format($$SELECT cod3_verify('t', %L)$$, name), name || ' verifies') FROM monitors;

DELETE FROM t;
SELECT all_match(54);
SELECT is(rebuilds, 1::bigint, monitor || ' was built once') FROM cod3_monitors;
SELECT * FROM finish();
