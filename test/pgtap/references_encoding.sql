-- The document functions in a database that is not UTF-8.
\set home :DBNAME
CREATE DATABASE documents_latin1 ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0;
\c documents_latin1
SET client_encoding = 'UTF8';
CREATE EXTENSION cod3;
CREATE EXTENSION pgtap;
\ir helpers/documents_sql.sql
SELECT plan(4);

CREATE TABLE "größen" AS
SELECT jsonb_build_object('id', i, 'é', repeat('ü', 14) || i) AS doc FROM generate_series(1, 30) AS i;
CREATE TABLE waren AS
SELECT i / 2 + 1 AS "Größen_id", ARRAY[repeat('ü', 14) || i + 1] AS x FROM generate_series(1, 30) AS i;

SELECT results_eq($$SELECT field, example, expression FROM cod3_schema('größen') LIMIT 1$$,
                  $$VALUES ('doc."é"', repeat('ü', 14) || 1, 'doc ->> ''é''::text')$$, 'names and examples');
SELECT results_eq($$SELECT score FROM cod3_identifiers('größen')$$, 'VALUES (1::float8), (0.8)', 'lengths');
SELECT bag_eq('SELECT pairs()', ARRAY['waren."Größen_id" -> "größen".doc.id', 'waren.x[*] -> "größen".doc."é"'],
              'references');
SELECT sql_agrees('', 'their SQL');

SELECT finish();
\c :home
DROP DATABASE documents_latin1;
