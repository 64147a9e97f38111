-- Every way of writing a row reaches the monitor, and nothing that is rolled back does.
\ir helpers/monitor.sql
SELECT plan(60);

CREATE TABLE parent (id int PRIMARY KEY);
INSERT INTO parent SELECT generate_series(1, 9);
CREATE TABLE t (id int PRIMARY KEY, a int REFERENCES parent ON UPDATE CASCADE ON DELETE CASCADE,
                b text, twice int GENERATED ALWAYS AS (a * 2) STORED);
INSERT INTO t VALUES (1, 1, 'x'), (2, 2, 'y');
SELECT cod3_attach('t') \gset

-- A lost change need not alter the answer at once, but it does alter the count of rows.
CREATE FUNCTION follows(description text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT monitor_matches('t', description)
    UNION ALL SELECT is_empty($q$SELECT cod3_verify('t')$q$, description || ': verified')
$$;
SELECT follows('the build');

COPY t (id, a, b) FROM stdin;
3	1	z
4	3	y
\.
SELECT follows('COPY');

INSERT INTO t VALUES (3, 1, 'x'), (5, 4, 'w') ON CONFLICT (id) DO UPDATE SET b = excluded.b;
INSERT INTO t VALUES (1, 2, 'lost') ON CONFLICT DO NOTHING;
SELECT follows('ON CONFLICT');

MERGE INTO t USING (VALUES (4, NULL), (5, 'y'), (6, 'v')) s (id, b) ON t.id = s.id
WHEN MATCHED AND s.b IS NULL THEN DELETE
WHEN MATCHED THEN UPDATE SET b = s.b
WHEN NOT MATCHED THEN INSERT VALUES (s.id, 2, s.b);
SELECT follows('MERGE');

UPDATE parent SET id = 10 WHERE id = 1;
DELETE FROM parent WHERE id = 2;
SELECT follows('cascades');

WITH gone AS (DELETE FROM t WHERE id = 3 RETURNING *) INSERT INTO t SELECT id + 10, 5, b FROM gone;
SELECT follows('a statement that both deletes and inserts');

BEGIN;
INSERT INTO t VALUES (20, 5, 'kept');
SAVEPOINT outer_point;
INSERT INTO t SELECT n, 6, 'undone' FROM generate_series(100, 1000) n;
SAVEPOINT inner_point;
DELETE FROM t;
RELEASE inner_point;
ROLLBACK TO outer_point;
INSERT INTO t VALUES (21, 7, 'kept');
COMMIT;
SELECT follows('savepoints');

DO $$
BEGIN
    FOR n IN 30..35 LOOP
        BEGIN
            INSERT INTO t VALUES (n, 8, n);
            PERFORM 1 / (n % 2);
        EXCEPTION WHEN division_by_zero THEN
        END;
    END LOOP;
END $$;
SELECT follows('exception blocks');

BEGIN;
DELETE FROM t;
ROLLBACK;
SELECT follows('a rollback');

BEGIN;
DELETE FROM t WHERE a = 8;
PREPARE TRANSACTION 'monitor_writes';
SELECT follows('a prepared transaction');
COMMIT PREPARED 'monitor_writes';
SELECT eventually($$SELECT rows = (SELECT count(*) FROM t) FROM cod3_monitors$$,
                  'the worker finds COMMIT PREPARED unasked');
SELECT follows('COMMIT PREPARED');

SET session_replication_role = replica;
INSERT INTO t VALUES (40, 7, 'replicated');
RESET session_replication_role;
SELECT follows('a write as a replica');

CREATE FUNCTION copy_row() RETURNS trigger LANGUAGE plpgsql
AS $$BEGIN INSERT INTO t VALUES (NEW.id, NEW.id, 'kept'); RETURN NULL; END$$;
CREATE CONSTRAINT TRIGGER copy_row AFTER INSERT ON parent INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION copy_row();
INSERT INTO parent VALUES (50);
SELECT follows('a write by a deferred trigger');

INSERT INTO t SELECT n, 3 + n % 5, n % 7 FROM generate_series(1000, 6000) n;
SELECT follows('a transaction of many chunks');
SELECT is((synced('t')).rebuilds, 1::bigint, 'none of those writes made it read the table again');

BEGIN;
INSERT INTO t VALUES (60, 3, 'before');
TRUNCATE t;
INSERT INTO t VALUES (61, 3, 'after'), (62, 4, 'after');
COMMIT;
SELECT follows('TRUNCATE among writes');

-- TOASTed values.
CREATE TABLE wide (id int, outside text, compressed text, unwatched text, flag bool);
ALTER TABLE wide ALTER outside SET STORAGE EXTERNAL, ALTER unwatched SET STORAGE EXTERNAL;
CREATE FUNCTION long(ending int) RETURNS text LANGUAGE sql RETURN repeat('long', 5000) || ending;
INSERT INTO wide SELECT n, long(n % 2), long(n % 3), long(n / 2), true FROM generate_series(1, 4) n;
SELECT cod3_attach('wide', exclude => '{unwatched}') \gset
SELECT cod3_sync('wide') \gset
\set watched 'SELECT id, outside, compressed, flag FROM wide'

UPDATE wide SET flag = false WHERE id % 2 = 0;
SELECT monitor_matches('wide', 'an update that leaves TOASTed values alone', :'watched');
INSERT INTO wide VALUES (5, long(1), long(1), long(9), true);
DELETE FROM wide WHERE id = 1;
VACUUM wide;
SELECT monitor_matches('wide', 'TOASTed values that are vacuumed away', :'watched');

SELECT cod3_attach('wide', 'filtered', '{id,flag}', filter => $$unwatched LIKE '%9'$$) \gset
SELECT cod3_sync('wide') \gset
INSERT INTO wide VALUES (6, 'short', 'short', long(9), false), (7, 'short', 'short', long(8), true);
SELECT monitor_matches('wide', 'a later monitor''s filter gets a TOASTed column of its own',
                       $$SELECT id, flag FROM wide WHERE unwatched LIKE '%9'$$, 'filtered');
SELECT is(rebuilds, 1::bigint, monitor || ' of wide read its table once')
FROM cod3_monitors WHERE rel = 'wide'::regclass;

-- A transaction that a monitor cannot speak for gets a computed answer.  pgTAP's own records
-- must last, so these commit.
BEGIN;
INSERT INTO t VALUES (63, 3, 'own');
SELECT fds_match($$cod3_fds('t')$$, 't', 'a transaction sees its own writes');
SELECT fds_match($$cod3_fds('t', wait => false)$$, 'SELECT * FROM t WHERE id <> 63',
                 'unless it asks for the published answer');
SET LOCAL cod3.max_fallback_rows = 3;
SELECT keys_match($$cod3_keys('t')$$, 't', 'the fallback may read cod3.max_fallback_rows rows');
SET LOCAL cod3.max_fallback_rows = 2;
SELECT refuses($$SELECT cod3_keys('t')$$, '54000', 'and no more', 'cod3.max_fallback_rows');
SELECT lives_ok($$SELECT cod3_keys('parent')$$, 'which does not bind a table without a monitor');
COMMIT;

SELECT * FROM finish();
