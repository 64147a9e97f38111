-- Discovery on every kind of relation, and on relations of odd shapes.
\ir helpers/oracle.sql
\ir helpers/errors.sql
SET client_min_messages = warning;
SELECT plan(73);

CREATE TABLE base AS SELECT i % 12 AS a, i % 4 AS b, i / 12 AS c, nullif(i % 3, 0) AS d
FROM generate_series(0, 59) AS i;

CREATE VIEW joined AS SELECT x.a, x.b, y.d FROM base x JOIN base y ON x.a = y.c AND x.c = y.b;
CREATE MATERIALIZED VIEW materialized AS TABLE base;
CREATE TEMP TABLE temporary AS TABLE base;
CREATE UNLOGGED TABLE unlogged AS TABLE base;

-- c is constant in the first partition alone, whose columns are in another order.
CREATE TABLE partitioned (LIKE base) PARTITION BY LIST (c);
CREATE TABLE first_part (d int, c int, b int, a int);
ALTER TABLE partitioned ATTACH PARTITION first_part FOR VALUES IN (0);
CREATE TABLE other_part PARTITION OF partitioned DEFAULT;
INSERT INTO partitioned TABLE base;

-- Only the child's row breaks a -> b.
CREATE TABLE parent AS TABLE base;
CREATE TABLE child (extra int) INHERITS (parent);
INSERT INTO child VALUES (0, 9, 9, 9, 9);

CREATE EXTENSION file_fdw;
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE foreign_rows (a int, b text, c int) SERVER files
OPTIONS (program 'printf "1,x,1\n1,x,2\n2,y,1\n3,y,\n"', format 'csv');

CREATE TABLE altered AS TABLE base;
ALTER TABLE altered DROP b, ADD e int DEFAULT 7, ADD f int GENERATED ALWAYS AS (a / 6) STORED;
INSERT INTO altered VALUES (1, 1, 1, 8);
DELETE FROM altered WHERE c = 2;

CREATE TABLE no_rows (LIKE base);
CREATE TABLE one_row AS TABLE base LIMIT 1;
CREATE TABLE twins AS TABLE one_row UNION ALL TABLE one_row;
CREATE TABLE no_columns AS SELECT FROM base;
CREATE TABLE no_partitions (LIKE base) PARTITION BY HASH (a);

SELECT discovery_matches(quote_literal(name), name, format('%s, NULLs %s', name, nulls), nulls)
FROM unnest('{base,joined,materialized,temporary,unlogged,partitioned,first_part,parent,foreign_rows,
              altered,no_rows,one_row,twins,no_columns,no_partitions}'::text[]) AS name,
     unnest('{equal,distinct}'::text[]) AS nulls;

SELECT discovery_matches($$'pg_am'$$, 'pg_am', 'a system catalog');

BEGIN;
INSERT INTO base VALUES (0, 9, 9, 9);
SELECT discovery_matches($$'base'$$, 'base', 'the transaction''s own writes');
DELETE FROM base WHERE b = 9;
COMMIT;

SELECT results_eq(
    $$SELECT (SELECT count(*) FROM cod3_discover(rel)) FROM unnest('{base,one_row}'::regclass[]) AS rel$$,
    $$SELECT (SELECT count(*) FROM oracle_fds(rel)) FROM unnest('{base,one_row}'::text[]) AS rel$$,
    'one call for each row of a query');

CREATE SCHEMA "Odd schema";
CREATE TABLE "Odd schema"."a ""table""; --" ("select" int, "OrderID" int, "unit price" int,
                                             "a.b" int, "say ""hi""" int, "größe" int, "1st" int);
\set odd '"Odd schema"."a ""table""; --"'
SELECT results_eq(
    format('SELECT rhs FROM cod3_discover(%L)', :'odd'),
    ARRAY['select', 'OrderID', '"unit price"', '"a.b"', '"say \"hi\""', '"größe"', '"1st"'],
    'a name that is no plain identifier is a JSON string');
SELECT results_eq(
    format('SELECT rhs FROM cod3_discover(%1$L, array(SELECT rhs FROM cod3_discover(%1$L)))', :'odd'),
    format('SELECT rhs FROM cod3_discover(%L)', :'odd'),
    'every name in a result can be passed back');
SELECT results_eq(
    format($$SELECT rhs FROM cod3_discover(%L, ARRAY['unit price', 'a.b', 'say "hi"'],
                                           filter => '"select" > "1st"')$$, :'odd'),
    ARRAY['"unit price"', '"a.b"', '"say \"hi\""'],
    'so can the plain names of columns');

CREATE SEQUENCE a_sequence;
CREATE INDEX an_index ON base (a);
CREATE TYPE a_type AS (a int);
SELECT refuses(format('SELECT cod3_discover(%L)', name), '42809', name || ' has no rows')
FROM unnest('{a_sequence,an_index,a_type}'::text[]) AS name;
SELECT refuses('SELECT cod3_discover(1::regclass)', '42P01', 'an OID that names nothing');

REFRESH MATERIALIZED VIEW materialized WITH NO DATA;
SELECT refuses($$SELECT cod3_discover('materialized')$$, '55000', 'an unpopulated view is not empty');

SELECT * FROM finish();
