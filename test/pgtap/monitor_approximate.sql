-- Monitors with max_error.  monitor_random.sql has them follow random changes of small tables.
\ir helpers/cleaning.sql
SELECT plan(37);
SELECT setseed(0.6) \gset

CALL create_addresses('addresses');
SELECT cod3_attach('addresses', fields => '{zip,city}', max_error => 0.01) \gset

CREATE VIEW published AS SELECT lhs, rhs FROM cod3_fds('addresses', wait => false);
CREATE FUNCTION last_changes() RETURNS TABLE (change text, lhs text[], rhs text, evidence jsonb)
LANGUAGE sql AS $$
    SELECT cod3_sync('addresses');
    SELECT change, lhs, rhs, evidence FROM cod3_history('addresses')
    ORDER BY changed_at DESC FETCH FIRST ROW WITH TIES;
$$;

SELECT is((synced('addresses')).settings -> 'max_error', '0.01', 'the view shows the setting');
UPDATE addresses SET city = 'Typo' WHERE id <= 10;
SELECT cod3_sync() \gset
SELECT results_eq('TABLE published', $$VALUES ('{zip}'::text[], 'city')$$,
                  'ten wrong rows in a thousand are within one percent');
UPDATE addresses SET city = 'Typo' WHERE id = 11;
SELECT results_eq($$SELECT change, lhs, rhs, evidence #> '{0,zip}' = evidence #> '{1,zip}',
                           evidence #> '{0,city}' <> evidence #> '{1,city}' FROM last_changes()$$,
                  $$VALUES ('violated', '{zip}'::text[], 'city', true, true)$$,
                  'the eleventh breaks the dependency, and two rows show it');
SELECT is_empty('TABLE published', 'so it is gone');
INSERT INTO addresses SELECT id + 1000, zip, city FROM addresses WHERE id BETWEEN 101 AND 200;
SELECT results_eq('SELECT change, lhs, rhs FROM last_changes()', $$VALUES ('gained', '{zip}'::text[], 'city')$$,
                  'right rows bring it back, since the limit is a share');
DELETE FROM addresses WHERE id = 1101;
SELECT results_eq('SELECT change FROM last_changes()', '{violated}'::text[], 'and the loss of one breaks it');

BEGIN;
DELETE FROM addresses WHERE id = 1;
SELECT results_eq($$SELECT * FROM cod3_fds('addresses')$$, $$VALUES ('{zip}'::text[], 'city')$$,
                  'a writer''s own answer has the same limit');
COMMIT;
SELECT results_eq($$SELECT lhs, rhs FROM cod3_relevance('addresses')$$, $$VALUES ('zip', 'city')$$,
                  'relevance goes by the monitor''s dependencies');
SELECT is_empty($$SELECT cod3_verify('addresses')$$, 'verifying finds nothing');

SELECT cod3_alter('addresses', reset => '{max_error}') \gset
SELECT results_eq('SELECT change, jsonb_array_length(evidence) FROM last_changes()', $$VALUES ('violated', 2)$$,
                  'a reset makes the monitor exact');
SELECT cod3_alter('addresses', max_error => 1) \gset
SELECT monitor_matches('addresses', 'with no limit', 'SELECT zip, city FROM addresses', max_error => 1);
SELECT refuses(format('SELECT cod3_alter(''addresses'', max_error => %L)', bad), '22023', bad || ' is refused')
FROM unnest('{-0.1,1.5,NaN}'::text[]) AS bad;

-- Only a table of some size has counts that are far from the limit, and so go unseen for a while.
CREATE TABLE source (a int, b int, c int, d int);
CREATE TABLE events (n serial, LIKE source);
SELECT cod3_attach('events', exclude => '{n}', max_error => 0.09),
       cod3_attach('events', 'recent', exclude => '{n}', max_error => 0.09, window_by => 'n', window_rows => 1500) \gset
CALL fill_randomly('source', 3000);
INSERT INTO events (a, b, c, d) TABLE source;

SELECT $$CALL fill_randomly('source', 60)$$,
       'INSERT INTO events (a, b, c, d) SELECT a, b, c, CASE WHEN random() < 0.5 THEN d ELSE b END FROM source',
       'DELETE FROM events WHERE random() < 0.01',
       format($$SELECT monitor_matches('events', 'step %s', 'SELECT a, b, c, d FROM events', max_error => 0.09)$$, step),
       format($$SELECT monitor_matches('events', 'step %s of a window',
                                       'SELECT a, b, c, d FROM events ORDER BY n DESC LIMIT 1500',
                                       'recent', max_error => 0.09)$$, step)
FROM generate_series(1, 5) AS step \gexec
SELECT is(rebuilds, 1::bigint, format('%s read its table once', monitor))
FROM cod3_monitors WHERE rel = 'events'::regclass;
SELECT * FROM finish();
