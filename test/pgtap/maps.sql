-- An object whose keys are data stops no function that judges, and an exact search names it.
\ir helpers/errors.sql
SELECT plan(16);
SET client_min_messages = warning;

CREATE TABLE regions AS SELECT generate_series(1, 20) AS region_id;
CREATE TABLE polls AS
SELECT i AS poll_id,
       jsonb_build_object('region_id', 1 + i % 20, 'city', CASE i WHEN 8 THEN 'Albny' ELSE (ARRAY['Albany', 'Utica'])[1 + i % 2] END,
                          'a, "b', jsonb_build_object('votes', jsonb_build_object(md5(i::text), 1, 'parity', i % 2))) AS doc
FROM generate_series(1, 2500) AS i;
CREATE VIEW plain AS SELECT poll_id, doc #- ARRAY['a, "b', 'votes', md5(poll_id::text)] AS doc FROM polls;

SELECT bag_eq($$SELECT rule, error, score FROM cod3_rules('polls')$$, $$SELECT rule, error, score FROM cod3_rules('plain')$$,
              'the rules are those of the rest');
SELECT isnt_empty($$SELECT FROM cod3_rules('polls') WHERE rule LIKE '%votes.parity%'$$, 'to which the fixed keys of a map belong');
SELECT results_eq($$SELECT found, suggested FROM cod3_repairs('polls')$$, $$VALUES ('Albny', 'Albany')$$, 'so are the repairs');
SELECT is(doc, (SELECT doc || '{"city": "Albany"}' FROM polls WHERE poll_id = 8), 'a cleaned row keeps its map')
FROM cod3_cleaned(NULL::polls) WHERE poll_id = 8;
SELECT lives_ok(format($$SELECT cod3_repairs('polls', rules => ARRAY['doc.city -> doc."a, \"b".votes."%s"'])$$, md5('1')),
                'a key that a rule names is a field');
SELECT isnt_empty($$SELECT FROM cod3_advice('polls') WHERE kind = 'unique' AND statement LIKE '%poll_id%'$$, 'there is advice');
SELECT isnt_empty($$SELECT FROM cod3_identifiers('polls') WHERE selected AND fields = '{poll_id}'$$, 'an identifier');
SELECT isnt_empty($$SELECT FROM cod3_references('{polls,regions}') WHERE from_fields = '{doc.region_id}'$$, 'and a reference');

CREATE TABLE tallies AS SELECT jsonb_build_object(md5(i::text), i) AS doc FROM generate_series(1, 2500) AS i;
SELECT isnt_empty($$SELECT FROM cod3_identifiers('tallies') WHERE features ? 'identifies'$$, 'a map''s members have an identifier');
SELECT is_empty($$SELECT statement FROM cod3_advice('tallies')$$, 'which no index could enforce');

SELECT refuses($$SELECT cod3_discover('polls')$$, '54000', 'an exact search names the object', 'Leave out doc."a, ."b".votes with exclude');
SELECT lives_ok($$SELECT cod3_discover('polls', exclude => ARRAY['doc."a, \"b".votes'])$$, 'and goes on without it');

-- A repair log meets one map while it is built, and a second among the arrivals.
SELECT cod3_attach('polls', 'found', fds => false, clean => true, window_by => 'poll_id', window_rows => 2400) \gset
SELECT cod3_attach('polls', 'stated', fds => false, clean => true, clean_rules => '{doc.region_id -> doc.late.2001}') \gset
SELECT cod3_sync() \gset
INSERT INTO polls
SELECT i, jsonb_build_object('region_id', 1 + i % 20, 'city', CASE i WHEN 4508 THEN 'Albanny' ELSE (ARRAY['Albany', 'Utica'])[1 + i % 2] END,
                             'late', jsonb_build_object(i, 1) ||
                                     CASE WHEN i > 4000 THEN jsonb_build_object(2001, CASE i WHEN 4600 THEN 9 ELSE i % 4 END) ELSE '{}' END)
FROM generate_series(2501, 4700) AS i;
SELECT cod3_sync() \gset
SELECT isnt_empty($$SELECT FROM cod3_repair_log WHERE monitor = 'found' AND found = 'Albanny' AND suggested = 'Albany'$$,
                  'a repair log goes on beside maps');
SELECT results_eq($$SELECT found, suggested FROM cod3_repair_log WHERE monitor = 'stated' AND found IS NOT NULL$$,
                  $$VALUES ('9', '0')$$, 'and follows a key that a rule names');
DELETE FROM polls WHERE poll_id % 3 > 0;
INSERT INTO polls SELECT 5000, jsonb_build_object('huge', jsonb_object_agg(md5(i::text), 1)) FROM generate_series(1, 5000) AS i;
SELECT cod3_sync() \gset
SELECT results_eq('SELECT state, rebuilds::int FROM cod3_monitors', $$VALUES ('live', 1), ('live', 1)$$,
                  'rows leave as they came, and one may hold a whole map');
SELECT is_empty($$SELECT cod3_verify('polls', 'found')$$, 'the monitor agrees with the table');
SELECT cod3_detach('polls', 'found'), cod3_detach('polls', 'stated') \gset

SELECT * FROM finish();
