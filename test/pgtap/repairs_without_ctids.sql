-- Rows that have no ctid, or none of their own, are named by their values.
\ir helpers/cleaning.sql
BEGIN;
SELECT plan(27);

CREATE EXTENSION file_fdw;
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CALL create_addresses('addresses');
UPDATE addresses SET city = 'Albny' WHERE id = 1;
SELECT current_setting('data_directory') || '/addresses.txt' AS file \gset
COPY addresses (zip, city) TO :'file';

-- A foreign key to this would be good advice for a plain table.
CREATE TABLE zips AS SELECT generate_series(0, 39) AS zip;

CREATE VIEW a_view AS SELECT zip, city FROM addresses;
CREATE FOREIGN TABLE a_foreign_table (zip int, city text) SERVER files OPTIONS (filename :'file');
CREATE TABLE with_foreign_partition (zip int, city text) PARTITION BY RANGE (zip);
CREATE FOREIGN TABLE partition PARTITION OF with_foreign_partition DEFAULT SERVER files OPTIONS (filename :'file');
CREATE TABLE with_foreign_child (zip int PRIMARY KEY, city text);
CREATE FOREIGN TABLE child () INHERITS (with_foreign_child) SERVER files OPTIONS (filename :'file');
CREATE VIEW a_view_of_those AS SELECT * FROM with_foreign_partition;

CREATE FUNCTION works(rel regclass) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT results_eq(format($q$SELECT row_key, suggested, coalesce(statement !~ 'ctid', true)
                                FROM cod3_repairs(%L, rules => '{zip -> city}')$q$, rel),
                      $q$VALUES ('{"zip": 1, "city": "Albny"}'::jsonb, 'Albany', true)$q$, rel || ': repairs')
    UNION ALL
    SELECT is(count_of(query), 25::bigint, rel || ': violations') FROM cod3_violations(rel, 'zip -> city')
    UNION ALL
    SELECT is(count_of(query), 25::bigint, rel || ': check') FROM cod3_check(rel, 'zip -> city')
    UNION ALL
    SELECT is(count_of(format($q$SELECT FROM cod3_cleaned(NULL::%s, rules => '{zip -> city}') WHERE city = 'Albany'$q$, rel)),
              100::bigint, rel || ': cleaned rows')
    UNION ALL
    SELECT lives_ok(format($q$SELECT run_all(%L)$q$, format('SELECT statement FROM cod3_advice(%L)', rel)), rel || ': advice')
$$;
SELECT works(rel)
FROM unnest('{a_view, a_foreign_table, with_foreign_partition, with_foreign_child, a_view_of_those}'::regclass[]) rel;

-- What counts is how the rows are stored, and not the access method's name.
CREATE ACCESS METHOD another_heap TYPE TABLE HANDLER heap_tableam_handler;
CREATE TABLE stored_alike USING another_heap AS SELECT zip, city FROM addresses ORDER BY id;
SELECT results_eq($$SELECT row_key FROM cod3_repairs('stored_alike', rules => '{zip -> city}')$$,
                  $$VALUES ('{"ctid": "(0,1)"}'::jsonb)$$, 'a heap by another name has ctids');
SELECT isnt_empty($$SELECT 1 FROM cod3_advice('stored_alike') WHERE kind = 'foreign key'$$, 'and can have a foreign key');

SELECT * FROM finish();
ROLLBACK;
