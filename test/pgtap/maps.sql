-- An object whose keys are data stops no function that judges, and an exact search names it.
\ir helpers/errors.sql
SELECT plan(10);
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

SELECT refuses($$SELECT cod3_discover('polls')$$, '54000', 'an exact search names the object', 'Leave out doc."a, ."b".votes with exclude');
SELECT lives_ok($$SELECT cod3_discover('polls', exclude => ARRAY['doc."a, \"b".votes'])$$, 'and goes on without it');

SELECT * FROM finish();
