-- Escapes of characters that the database's encoding lacks.
\set home :DBNAME
CREATE DATABASE odd_latin1 ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0;
\c odd_latin1
SET client_encoding = 'UTF8';
CREATE EXTENSION cod3;
CREATE EXTENSION pgtap;
SELECT plan(4);

CREATE TABLE prices AS
SELECT format('{"sign": "%s"}', sign)::json AS doc FROM unnest(ARRAY['\u00a3', '£', '\u20ac', '\u20b9', '\ud83d\ude00']) AS sign;

SELECT is(cod3_jsonb('"\u00a3"'), '"£"', 'one that it has is a character');
SELECT is(cod3_json(cod3_jsonb('"\u20ac \ud83d\ude00"'))::text, '"\u20ac \ud83d\ude00"', 'the others come back as they were');
SELECT is(distinct_values, 4::bigint, 'and are told apart') FROM cod3_schema('prices');
SELECT cod3_attach('prices') \gset
SELECT cod3_sync() \gset
INSERT INTO prices VALUES ('{"sign": "\u20bd"}');
SELECT cod3_sync() \gset
SELECT is((state, rows), ('live'::text, 6::bigint), 'by a monitor too') FROM cod3_monitors;
SELECT cod3_detach('prices') \gset

SELECT finish();
\c :home
DROP DATABASE odd_latin1 WITH (FORCE);
