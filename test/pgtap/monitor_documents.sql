-- A monitor's stages share each decoded document and one tree of paths, while keys and stages come and go.
\ir helpers/monitor.sql
SELECT plan(48);

CREATE DOMAIN payload AS json;

-- The partitions order their columns differently, and a long document is stored out of line.
CREATE PROCEDURE create_events(type regtype) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE events (id int, doc %1$s) PARTITION BY LIST ((id %% 2));
                    CREATE TABLE even PARTITION OF events FOR VALUES IN (0);
                    CREATE TABLE odd (doc %1$s, id int);
                    ALTER TABLE events ATTACH PARTITION odd FOR VALUES IN (1);
                    ALTER TABLE events ALTER doc SET STORAGE EXTERNAL', type);
END $$;

-- Each row has a path that no other has, so the tree is pruned again and again.
CREATE FUNCTION random_event(n int) RETURNS text LANGUAGE sql
RETURN CASE WHEN n % 11 > 0 THEN jsonb_build_object(
    'n', n, 'zip', floor(random() * 3), 'city', floor(random() * 2), 'kept', random() < 0.7,
    'own' || n, jsonb_build_object('empty', '{}'::jsonb, 'value', 1),
    'text', repeat('long', CASE WHEN n % 5 = 0 THEN 1000 ELSE 1 END)) END;

CREATE PROCEDURE turn_over(type regtype, round int) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('INSERT INTO events SELECT n, random_event(n)::%s FROM generate_series($1 + 1, $1 + 200) AS n', type)
    USING round * 200;
    COMMIT;
    PERFORM cod3_sync('events');
    DELETE FROM events WHERE random() < 0.3;
    COMMIT;
    PERFORM cod3_sync('events');
END $$;

CREATE FUNCTION all_agree(description text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    in_window text := format('doc IS NOT NULL AND id >= %s',
        (SELECT id FROM events WHERE doc IS NOT NULL ORDER BY id DESC OFFSET 11 LIMIT 1));
BEGIN
    RETURN NEXT set_eq($q$SELECT lhs, rhs FROM cod3_fds('events', wait => false)$q$,
                       format($q$SELECT lhs, rhs FROM cod3_discover('events', max_lhs => 1, filter => %L)$q$, in_window),
                       description || ': dependencies');
    RETURN NEXT results_eq($q$SELECT fields::int FROM cod3_monitors$q$,
                           format($q$SELECT count(*)::int FROM cod3_schema('events', filter => %L) WHERE support > 0$q$, in_window),
                           description || ': fields');
    RETURN NEXT results_eq($q$SELECT error FROM cod3_watches$q$,
                           format($q$SELECT error FROM cod3_check('events', 'doc.zip -> doc.city', %L)$q$,
                                  in_window || $q$ AND doc::jsonb -> 'kept' = 'true'$q$),
                           description || ': the watch');
    RETURN NEXT is((SELECT rebuilds FROM cod3_monitors), 1::bigint, description || ': no rebuild');
END $$;

SELECT setseed(0.5) \gset
SELECT command FROM unnest('{jsonb,json,payload}'::text[]) WITH ORDINALITY AS types (type, position), LATERAL (
    SELECT 0, 0, format('CALL create_events(%L)', type)
    UNION ALL SELECT 0, 1, $$DO 'BEGIN PERFORM cod3_attach(''events'', max_lhs => 1, window_by => ''doc.n'', window_rows => 12);
        PERFORM cod3_watch(''events'', ''w'', ''doc.zip -> doc.city'', filter => ''doc::jsonb -> ''''kept'''' = ''''true''''''); END'$$
    UNION ALL SELECT round, step, command FROM generate_series(1, 4) AS round, LATERAL (VALUES
        (1, format('CALL turn_over(%L, %s)', type, round)),
        (2, format('SELECT all_agree(%L)', type || ', round ' || round)),
        (3, format($$DO 'BEGIN PERFORM cod3_alter(''events'', clean => %s); END'$$, (round % 2 = 1)::text))) AS steps (step, command)
    UNION ALL SELECT 5, 0, 'DROP TABLE events') AS commands (round, step, command)
ORDER BY position, round, step \gexec

SELECT * FROM finish();
