-- Identifiers and references where things are known by names, which are unique only within their parents.
\ir helpers/documents.sql
SET client_min_messages = warning;
SELECT plan(21);
SELECT FROM setseed(0.5);
CREATE FUNCTION any_of(n int) RETURNS int LANGUAGE sql RETURN 1 + floor(random() * n);
CREATE FUNCTION word(kind text, i int) RETURNS text LANGUAGE sql
RETURN initcap(translate(left(md5(kind || i), 9), '0123456789', 'ghiklmnopr'));
CREATE FUNCTION first_identifier(rel regclass, max_size int = 3) RETURNS text[] LANGUAGE sql AS $$
    SELECT fields FROM cod3_identifiers(rel, max_size => max_size) LIMIT 1
$$;
CREATE PROCEDURE start_schema(name text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE SCHEMA %1$I; SET search_path = %1$I, public', name);
END $$;

-- Four shires have the name of one in another realm.  So have ten towns, one of them in a shire of the same name too.
CALL start_schema('places');
CREATE TABLE realm AS SELECT upper(word('realm', i)) AS code FROM generate_series(0, 6) AS i;
CREATE TABLE shire AS
SELECT word('shire', i % 200) AS name, upper(word('realm', i % 7)) AS realm FROM generate_series(0, 203) AS i;
CREATE TABLE town AS
SELECT word('town', n) AS name, upper(word('realm', s % 7)) AS realm, word('shire', s % 200) AS shire
FROM (SELECT i, i % 204 FROM generate_series(0, 1199) AS i
      UNION ALL SELECT i, i + 49 FROM generate_series(1, 9) AS i
      UNION ALL SELECT 0, 200) AS t(n, s);
CREATE TABLE inn AS SELECT row_number() OVER () AS id, name AS town, realm, shire FROM town, generate_series(1, 2);
CREATE TABLE fair AS SELECT row_number() OVER () AS id, name AS shire FROM shire, generate_series(1, 2);
SELECT bag_eq('SELECT pairs()',
              ARRAY['shire.realm -> realm.code', 'town.shire+realm -> shire.name+realm',
                    'inn.town+realm+shire -> town.name+realm+shire', 'fair.shire -> shire.name'],
              'a name that is nearly unique is completed by the fields that make it exact, where the referrer has them');
SELECT sql_agrees('', 'the figures of those pairs are exact');
SELECT is(row_count, 2420::bigint, 'their join multiplies no row')
FROM cod3_references() AS r,
     LATERAL (SELECT (xpath('//n/text()', query_to_xml(format('SELECT count(*) AS n FROM (%s) AS j', join_sql),
                                                      false, false, '')))[1]::text::bigint) AS c(row_count)
WHERE from_rel = 'inn'::regclass;
SELECT bag_eq($$SELECT from_fields, features ->> 'demoted' FROM cod3_references(min_score => 0.3)
                WHERE from_rel = 'inn'::regclass AND features ? 'demoted' AND 'id' <> ALL (from_fields)$$,
              $$VALUES ('{town}'::text[], 'it is part of a reference of more fields'),
                       ('{shire}', 'it is part of a reference of more fields'),
                       ('{shire,realm}', 'it follows from a reference of more fields'),
                       ('{realm}', 'it follows from a reference of more fields')$$,
              'the pairs of fewer fields say why they lost');
SELECT bag_has($$SELECT statement ~ 'FOREIGN KEY \(realm\)' FROM cod3_advice('town')$$, 'VALUES (true)',
               'advice still has the foreign key that follows from one which it withholds');
SELECT is(first_identifier('town'), '{name,realm,shire}', 'the first columns come before a nearly unique part of them');
SELECT is(first_identifier('town', 2), '{name,shire}', 'but not beyond max_size');

UPDATE inn SET town = NULL WHERE id = 1;
SELECT ok('inn.shire+realm -> shire.name+realm' IN (SELECT pairs()), 'a pair stays if it checks rows that the wider one cannot');
UPDATE inn SET realm = upper(word('realm', any_of(7) - 1));
SELECT ok('inn.town -> town.name' IN (SELECT pairs()), 'a field that disagrees with the target''s completes nothing');
DROP TABLE inn;

ALTER TABLE shire ADD UNIQUE (name, realm);
SELECT is(count(*), 1::bigint, 'a pair with a declared wider key is listed once')
FROM cod3_references(min_score => 0) WHERE from_rel = 'town'::regclass AND to_fields = '{name,realm}' AND from_fields = '{shire,realm}';

ALTER TABLE realm ADD seat text, ADD shire text;
UPDATE realm SET (seat, shire) = (SELECT name, shire FROM town WHERE realm = code ORDER BY name LIMIT 1);
SELECT bag_has('SELECT pairs()', $$VALUES ('realm.seat+code+shire -> town.name+realm+shire')$$,
               'a table''s own key can complete a pair');

CALL start_schema('terms');
CREATE TABLE class AS
SELECT 'C' || i / 2 + 100 AS course_id, i % 2 + 1 AS class_id, (ARRAY['Spring', 'Autumn'])[any_of(2)] AS term,
       2000 + any_of(2) AS year, any_of(3) AS floor
FROM generate_series(0, 99) AS i;
CREATE TABLE pupil_places AS SELECT word('pupil', i) AS pupil, course_id, class_id, term, year FROM class, generate_series(1, 9) AS i;
SELECT bag_eq('SELECT pairs()', ARRAY['pupil_places.course_id+class_id -> class.course_id+class_id'],
              'one table may only have copied the columns that follow an exact key');
CREATE TABLE tutor_duties AS SELECT word('tutor', i) AS tutor, course_id, class_id, term, year FROM class, generate_series(1, 2) AS i;
SELECT bag_eq('SELECT pairs()',
              ARRAY['pupil_places.course_id+class_id+term+year -> class.course_id+class_id+term+year',
                    'tutor_duties.course_id+class_id+term+year -> class.course_id+class_id+term+year'],
              'but if several all have them, they belong to the key');
CREATE TABLE notices AS SELECT word('notice', i) AS notice, course_id, class_id FROM class, generate_series(1, 3) AS i;
SELECT is(array_agg(cardinality(to_fields)), '{2,2,2}', 'and not if one does without')
FROM cod3_references() WHERE to_rel = 'class'::regclass;

CALL start_schema('links');
CREATE TABLE parts AS SELECT i AS part_id FROM generate_series(1, 50) AS i;
CREATE TABLE makers AS SELECT i AS maker_id FROM generate_series(1, 20) AS i;
CREATE TABLE offers AS SELECT part_id, maker_id FROM parts JOIN makers ON (part_id + maker_id) % 5 = 0;
CREATE TABLE purchases AS SELECT row_number() OVER () AS id, offers.* FROM offers, generate_series(1, 3);
SELECT bag_has('SELECT pairs()',
               $$VALUES ('purchases.part_id+maker_id -> offers.part_id+maker_id'), ('purchases.part_id -> parts.part_id')$$,
               'each side of a link keeps its own reference');

CALL start_schema('series');
CREATE TABLE realm AS SELECT upper(word('realm', i)) AS code FROM generate_series(1, 20) AS i;
CREATE TABLE census AS SELECT code AS realm, year FROM realm, generate_series(1950, 2000) AS year;
INSERT INTO census SELECT min(code), 1700 FROM realm;
CREATE TABLE harvest AS SELECT row_number() OVER () AS id, realm, year FROM census, generate_series(1, 2);
SELECT bag_eq('SELECT pairs()', ARRAY['census.realm -> realm.code', 'harvest.realm -> realm.code'],
              'tables that share a parent and a year are siblings, though a few years are early');

CALL start_schema('measures');
CREATE TABLE ward AS
SELECT word('ward', i % 50) || ' upon the Long Water' AS name, upper(word('realm', i / 50)) AS realm, i * i * 37 + 5 AS acres
FROM generate_series(0, 199) AS i;
SELECT is(first_identifier('ward'), '{name,realm}', 'a measure comes after the first columns, though their values are long');
CREATE TABLE tarn AS SELECT word('tarn', i) || ' of the High Fells' AS name, format('(%s,-%s)', i, i % 7) AS spot FROM generate_series(1, 60) AS i;
SELECT is(first_identifier('tarn'), '{name}', 'so does a pair of coordinates');
UPDATE tarn SET spot = translate(replace(spot, ',', '.5, '), '()', '') || '.25';
SELECT is(first_identifier('tarn'), '{name}', 'also without brackets');
UPDATE tarn SET spot = translate(spot, '., ', '--');
SELECT is(first_identifier('tarn'), '{spot}', 'but not a code of digits');
CREATE TABLE tally AS SELECT i % 3 AS kind, i * i * 37 + 5 AS acres FROM generate_series(0, 199) AS i;
INSERT INTO tally TABLE tally LIMIT 2;
SELECT is_empty($$SELECT pairs() INTERSECT VALUES ('ward.acres -> tally.acres')$$, 'an amount that repeats is no key');

SELECT finish();
