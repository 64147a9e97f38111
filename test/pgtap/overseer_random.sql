-- Panes follow random inserts, late rows, updates and deletes, whichever way the window moves.
\ir helpers/overseer.sql
SET timezone = UTC;
SET jit = off;
SELECT plan(13);
SELECT setseed(0.7);

CREATE FUNCTION draw(n int) RETURNS int LANGUAGE sql RETURN floor(random() * n);

CREATE FUNCTION document(at timestamptz) RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_build_object(
        'at', at,
        'a', CASE WHEN draw(10) < 8 THEN 'a' || draw(3) END,
        'b', CASE WHEN draw(10) < 6 THEN draw(2) = 0 END,
        'mixed', (ARRAY['"1"', '"x"', '"y"', '"y"', '"x"', '1', '1.0', '[1]', '[1.00]'])[1 + draw(9)]::jsonb,
        'late', CASE WHEN extract(minute FROM at)::int % 8 >= 4 THEN 'l' || draw(2) END,
        'x', CASE WHEN draw(10) < 9 THEN draw(2000) - 1000 END,
        'y', (ARRAY['0.1', '-2.50', '1e-30', '9999999999999999', '-1e25', '"n/a"', 'null'])[1 + draw(7)]::jsonb);
$$;

CREATE TABLE t (id serial, doc jsonb);
CREATE TABLE failures (run text, step int, wrong text[]);

CREATE PROCEDURE churn(run text, steps int) LANGUAGE plpgsql AS $$
DECLARE
    clock float8 := 0;
BEGIN
    FOR step IN 1..steps LOOP
        clock := clock + (ARRAY[0, 0.3, 0.3, 1, 1, 2, 9])[1 + draw(7)];
        FOR change IN 1..3 LOOP
            CASE draw(8)
                WHEN 0 THEN DELETE FROM t WHERE random() < 0.3;
                WHEN 1 THEN DELETE FROM t WHERE cod3_time(doc->'at') > minute(clock - random() * 6);
                WHEN 2 THEN UPDATE t SET doc = document(cod3_time(doc->'at')) WHERE random() < 0.2;
                WHEN 3 THEN UPDATE t SET doc = doc || jsonb_build_object('at', minute(clock - random() * 5))
                            WHERE random() < 0.1;
                WHEN 4 THEN INSERT INTO t (doc) VALUES (document('2999-01-01')), ('{"at": "never"}'), (NULL);
                ELSE INSERT INTO t (doc) SELECT document(minute(clock - random() ^ 3 * 7)) FROM generate_series(1, 25);
            END CASE;
        END LOOP;
        IF step % 8 = 0 THEN
            INSERT INTO failures VALUES (run || ', uncommitted', step, wrong_answers('t'));
        END IF;
        COMMIT;
        PERFORM cod3_sync('t');
        INSERT INTO failures VALUES (run, step, wrong_answers('t') || ARRAY(SELECT cod3_verify('t')));
    END LOOP;
END $$;

CREATE FUNCTION failed(run text) RETURNS text LANGUAGE sql
RETURN format('SELECT * FROM failures WHERE run = %L AND wrong <> ''{}''', run);

SELECT oversee('t');
SELECT cod3_alter('t', exclude => '{id}');
SELECT rebuilds AS built FROM synced('t') \gset
SET cod3.max_fallback_rows = 0;
SELECT is(wrong_answers('t'), '{}', 'an empty table has empty answers');
RESET cod3.max_fallback_rows;

CALL churn('summaries', 150);
SELECT is_empty(failed('summaries'), 'a monitor that holds only summaries agrees with brute force');
SELECT is_empty(failed('summaries, uncommitted'), 'as does a transaction that has written');
SELECT is(rebuilds, :built::bigint, 'no write made it rebuild') FROM synced('t');
SELECT is(rows, (SELECT count(*) FROM pane_documents('t')), 'its rows are those of its panes') FROM synced('t');
SELECT is_empty($$SELECT * FROM cod3_verify('t')$$, 'it can be verified');

SET client_min_messages = error;
SELECT cod3_alter('t', fds => true);
SELECT is(wrong_answers('t'), '{}', 'a rebuild fills the panes from the table');
TRUNCATE t;
CALL churn('window', 40);
SELECT is_empty(failed('window'), 'beside a window of rows, it agrees too');
SELECT is_empty($$SELECT * FROM cod3_verify('t')$$, 'and the dependencies are undisturbed');

INSERT INTO t (doc) SELECT document(minute(1000)) FROM generate_series(1, 25);
SELECT is_empty($$SELECT * FROM cod3_verify('t')$$, 'a sound record has no problem');
UPDATE cod3.slide SET panes = replace(panes, ',25,true]', ',24,true]') WHERE slot = 'infinity';
SELECT is(ARRAY(SELECT cod3_verify('t')), '{the published panes have the wrong rows}', 'a wrong pane is found');
UPDATE cod3.slide SET support = replace(support, '"doc.at",1', '"doc.at",0.5') WHERE slot = 'infinity';
SELECT ok('the published support of a field is wrong' IN (SELECT cod3_verify('t')), 'as is a wrong support');
UPDATE cod3.slide SET summary = regexp_replace(summary, '"count":', '"count":1') WHERE slot = 'infinity';
SELECT ok('the published summary is wrong' IN (SELECT cod3_verify('t')), 'and a wrong measure');

SELECT * FROM finish();
