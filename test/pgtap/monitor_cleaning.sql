-- A monitor with clean => true logs repairs for the rows that arrive.
\ir helpers/cleaning.sql
SELECT plan(27);

CREATE FUNCTION logged(rel regclass) RETURNS text LANGUAGE sql AS $$
    SELECT cod3_sync(rel);
    SELECT repairs_in(format('cod3_repair_log WHERE rel = %L::regclass', rel));
$$;

CALL create_addresses('t');
UPDATE t SET city = 'Albny' WHERE id = 40;
SELECT cod3_attach('t', clean => true, exclude => '{id}') \gset
SELECT is(logged('t'), '', 'the rows of a build are not arrivals');

INSERT INTO t VALUES (1001, 4, 'Bufalo', 'NY', 0), (1002, 4, 'Buffalo', 'NY', 0), (1003, 77, 'Utica', 'NY', 0);
SELECT is(logged('t'), '1001 city: Bufalo > Buffalo', 'a wrong arrival, named by a key that is no field');
UPDATE t SET noise = 1 WHERE id = 1001;
UPDATE t SET state = NULL WHERE id = 5;
SELECT is(logged('t'), '5 state:  > NY; 1001 city: Bufalo > Buffalo', 'an update arrives, but is logged once');
BEGIN;
INSERT INTO t VALUES (1004, 4, 'Buffallo', 'NY', 0);
DELETE FROM t WHERE id = 1004;
COMMIT;
SELECT is(logged('t'), '5 state:  > NY; 1001 city: Bufalo > Buffalo', 'a row that is gone at once is not');
SELECT is(rebuilds, 1::bigint, 'all without a rescan') FROM synced('t');

CREATE ROLE cod3_log_reader;
GRANT SELECT (zip, city, state, noise) ON t TO cod3_log_reader;
CREATE FUNCTION seen_by_reader() RETURNS bigint SET role = cod3_log_reader
RETURN (SELECT count(*) FROM cod3_repair_log);
SELECT is(seen_by_reader(), 0::bigint, 'the log needs SELECT on the key');
GRANT SELECT (id) ON t TO cod3_log_reader;
SELECT is(seen_by_reader(), 2::bigint, 'and is then visible');
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
SELECT is(seen_by_reader(), 0::bigint, 'unless row security applies');
DROP OWNED BY cod3_log_reader;
DROP ROLE cod3_log_reader;

ALTER TABLE t RENAME TO renamed;
SELECT is(run_all('TABLE cod3_repair_log'), 2::bigint, 'its statements follow the table''s name');
SELECT cod3_detach('renamed') \gset
SELECT is_empty('TABLE cod3.repair', 'it goes with its monitor');

-- The rules are learnt from nothing, and change with the window.
CREATE TABLE stream (id int PRIMARY KEY, doc jsonb);
SELECT cod3_attach('stream', clean => true, fds => false, window_by => 'id', window_rows => 300) \gset
SELECT cod3_sync('stream') \gset
INSERT INTO stream SELECT i, jsonb_build_object('a', i % 10, 'b', i % 7, 'v', CASE i WHEN 500 THEN 99 ELSE i % 10 / 2 END)
FROM generate_series(1, 3000) i;
SELECT is(logged('stream'), '500 doc.v: 99 > 0', 'a row is checked though its batch pushes it out of the window');
INSERT INTO stream SELECT i, jsonb_build_object('b', i % 7, 'c', i % 11, 'w', i % 7 / 2) FROM generate_series(3001, 3700) i;
SELECT cod3_sync('stream') \gset
INSERT INTO stream VALUES (3701, '{"b": 6, "c": 1, "w": 99}'), (3702, '{"a": 1, "v": 98}');
SELECT is(logged('stream'), '500 doc.v: 99 > 0; 3701 doc.w: 99 > 3', 'a new rule applies, and an old one does not');
SELECT is(rebuilds, 1::bigint, 'again without a rescan') FROM synced('stream');

-- Maintained counts give what counting afresh does.
CREATE TABLE r (id serial PRIMARY KEY, a int, d int);
SELECT cod3_attach('r', clean => true, clean_rules => '{a->d}') \gset
CREATE TABLE differences (round int, row_key jsonb);
CREATE PROCEDURE churn() LANGUAGE plpgsql AS $$
DECLARE
    last int;
BEGIN
    PERFORM setseed(0.5);
    FOR round IN 1..40 LOOP
        PERFORM cod3_sync('r');
        last := (SELECT coalesce(max(id), 0) FROM r);
        DELETE FROM r WHERE random() < CASE WHEN round % 10 = 0 THEN 0.9 ELSE 0.04 END AND id < last;
        INSERT INTO r (a, d) SELECT floor(random() * 4), nullif(floor(random() ^ 1.5 * 4), 3) FROM generate_series(1, 10);
        COMMIT;
        PERFORM cod3_sync('r');
        INSERT INTO differences
        SELECT round, row_key FROM (SELECT * FROM cod3_repair_log WHERE rel = 'r'::regclass) l
        FULL JOIN cod3_repairs('r', rules => '{a -> d}') b USING (row_key, suggested, confidence, statement)
        WHERE (row_key->>'id')::int > last AND (l.field IS NULL OR b.field IS NULL);
        COMMIT;
    END LOOP;
END $$;
CALL churn();
SELECT is_empty('TABLE differences', 'the log agrees with cod3_repairs under random inserts and deletes');
SELECT cmp_ok(count(*), '>', 50::bigint, 'and is far from empty') FROM cod3_repair_log WHERE rel = 'r'::regclass;
ALTER TABLE r RENAME d TO "new d";
SELECT is(settings->'clean_rules', '["a -> \"new d\""]', 'stated rules follow a column''s name') FROM synced('r');
ALTER TABLE r DROP "new d";
SELECT is(state, 'live', 'and lapse with it') FROM synced('r');

-- The paper's rules, and a table with no key.
CREATE TABLE keyless AS SELECT i % 6 AS zip, 'city' || i % 6 / 2 AS city FROM generate_series(1, 120) i;
SELECT cod3_attach('keyless', clean => true, clean_rules => '{relevance}') \gset
SELECT cod3_sync('keyless') \gset
INSERT INTO keyless VALUES (1, 'it''s \');
SELECT cod3_sync('keyless') \gset
SELECT results_eq($$SELECT row_key, rule FROM cod3_repair_log WHERE rel = 'keyless'::regclass$$,
                  $$VALUES ('{"zip": 1, "city": "it''s \\"}'::jsonb, 'zip -> city')$$, 'a row goes by its values');
SELECT is(run_all($$SELECT * FROM cod3_repair_log WHERE rel = 'keyless'::regclass$$), 1::bigint, 'and is found by them');
SELECT cod3_alter('keyless', clean => false, reset => '{clean_rules}') \gset
SELECT cod3_sync('keyless') \gset
SELECT is_empty($$SELECT FROM cod3.repair r JOIN cod3.monitor m ON m.id = r.monitor WHERE table_name = 'keyless'$$,
                'the log goes when cleaning is turned off');
SELECT refuses($$SELECT cod3_alter('keyless', clean => true, clean_rules => '{zip -> city}', exclude => '{city}')$$,
               '42703', 'a rule must be about the monitor''s fields');

CREATE TABLE twins AS SELECT 1 AS k, 'x' AS a, NULL AS b FROM generate_series(1, 9)
UNION ALL SELECT 2, 'y', 'p' FROM generate_series(1, 30) UNION ALL SELECT 1, 'y', 'p';
SELECT cod3_attach('twins', clean => true, clean_rules => '{k -> a,k -> b,b -> a}') \gset
SELECT cod3_sync('twins') \gset
INSERT INTO twins VALUES (1, 'y', NULL);
SELECT cod3_sync('twins') \gset
SELECT results_eq($$SELECT count(*), count(DISTINCT statement) FROM cod3_repair_log WHERE rel = 'twins'::regclass$$,
                  $$VALUES (2::bigint, 1::bigint)$$, 'repairs that share a statement have an entry each');

-- A key that has been dropped no longer names one row.
CALL create_addresses('unkeyed');
CALL create_addresses('nulled');
SELECT count(cod3_attach(rel, clean => true, clean_rules => '{zip -> city}'))
FROM unnest('{unkeyed,nulled}'::regclass[]) rel \gset
SELECT cod3_sync() \gset
ALTER TABLE unkeyed DROP CONSTRAINT unkeyed_pkey;
ALTER TABLE nulled DROP CONSTRAINT nulled_pkey, ALTER id DROP NOT NULL;
INSERT INTO unkeyed VALUES (1, 4, 'Albany');
INSERT INTO nulled VALUES (NULL, 4, 'Albany');
SELECT cod3_sync() \gset
SELECT is(run_all(format('SELECT * FROM cod3_repair_log WHERE rel = %L::regclass', rel)), 1::bigint,
          rel || ': only the arrival is mended')
FROM unnest('{unkeyed,nulled}'::text[]) rel;

-- Without a key or window_by, an old row can look like an arrival.
CREATE TABLE priced AS SELECT i AS n, jsonb_build_object('at', i * 60) AS doc, 1 AS item,
                              CASE WHEN i <= 10 THEN 5 ELSE 6 END AS price FROM generate_series(1, 30) i;
SELECT cod3_attach('priced', 'by count', '{item,price}', clean => true, clean_rules => '{item -> price}',
                   window_by => 'n', window_rows => 10),
       cod3_attach('priced', 'by time', '{item,price}', clean => true, clean_rules => '{item -> price}',
                   window_by => 'doc.at', window_size => '10 min', window_end => 'latest') \gset
SELECT cod3_sync() \gset
INSERT INTO priced VALUES (31, '{"at": 1860}', 1, 5);
SELECT cod3_sync() \gset
SELECT is(array(SELECT count_of(regexp_replace(statement, '^UPDATE (\S+) SET price = \S+ WHERE', 'SELECT FROM \1 WHERE'))
                FROM cod3_repair_log WHERE rel = 'priced'::regclass), '{1,1}', 'no row before the window is mended');

-- Each customer has had one address so far, and then many get a second.
CREATE TABLE deliveries AS
SELECT id, id % 1500 AS customer, abs(hashint4(id % 1500)) % 700 AS address FROM generate_series(1, 6000) id;
ALTER TABLE deliveries ADD PRIMARY KEY (id);
SELECT cod3_attach('deliveries', clean => true, fds => false) \gset
SELECT cod3_sync() \gset
INSERT INTO deliveries SELECT 6000 + n, n, abs(hashint4(-n)) % 700 FROM generate_series(1, 200) n;
SELECT isnt_empty($$SELECT cod3_repairs('deliveries', min_confidence => 0)$$, 'new values that break a rule are odd');
SELECT cod3_sync() \gset
SELECT cmp_ok(count(*), '<=', 3::bigint, 'but of many, with none clearly wrong, only the first are logged')
FROM cod3_repair_log WHERE rel = 'deliveries'::regclass;

SELECT * FROM finish();
