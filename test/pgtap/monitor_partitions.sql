-- Monitors on partitioned tables, and on tables that triggers cannot follow.
\ir helpers/monitor.sql
SELECT plan(43);

CREATE TABLE t (day int, a int, note text) PARTITION BY RANGE (day);
CREATE TABLE early PARTITION OF t FOR VALUES FROM (0) TO (10);
CREATE TABLE late (note text, gone int, a int, day int) PARTITION BY LIST (a);
ALTER TABLE late DROP gone;
CREATE TABLE late_all PARTITION OF late DEFAULT;
ALTER TABLE late_all ALTER note SET STORAGE EXTERNAL;
ALTER TABLE t ATTACH PARTITION late FOR VALUES FROM (10) TO (20);
INSERT INTO t VALUES (1, 1, 'x'), (2, 2, 'x'), (11, 3, 'y');
SELECT cod3_attach('t'), cod3_attach('t', 'filtered', filter => 'a > 1'), cod3_attach('late', exclude => '{a}') \gset
SELECT cod3_sync() \gset

INSERT INTO late_all (day, a, note) VALUES (12, 1, repeat('x', 9000)), (12, 4, repeat('z', 9000));
SELECT monitor_matches('t', 'a write straight to a partition with another column order');
UPDATE t SET day = 11 WHERE day = 2;
SELECT monitor_matches('t', 'a row that moves between partitions');
SELECT monitor_matches('t', 'a filter on partitions', 'SELECT * FROM t WHERE a > 1', 'filtered');
SELECT monitor_matches('late', 'a partition''s own monitor', 'SELECT note, day FROM late');
SELECT is(max(rebuilds), 1::bigint, 'none read its table again') FROM cod3_monitors;

BEGIN;
DELETE FROM late_all WHERE day = 12;
SELECT fds_match($$cod3_fds('t')$$, 't', 'a transaction sees its own write to a partition');
COMMIT;

CREATE TABLE loose (LIKE t);
INSERT INTO loose VALUES (21, 3, 'x'), (21, 3, 'w');
SELECT ddl, format($$SELECT monitor_matches('t', %L)$$, ddl) FROM unnest(ARRAY[
    'ALTER TABLE t ATTACH PARTITION loose FOR VALUES FROM (20) TO (30)',
    'DELETE FROM loose WHERE note = ''w''',
    'ALTER TABLE t DETACH PARTITION loose; UPDATE loose SET a = 1;
     ALTER TABLE t ATTACH PARTITION loose FOR VALUES FROM (20) TO (30)',
    'ALTER TABLE t DETACH PARTITION loose CONCURRENTLY',
    'CREATE TABLE brief PARTITION OF t DEFAULT; INSERT INTO t VALUES (50, 1, ''q''); DROP TABLE brief',
    'CREATE TABLE newest PARTITION OF t FOR VALUES FROM (30) TO (40); INSERT INTO t VALUES (31, 2, ''y'')',
    'TRUNCATE early',
    'DROP TABLE newest',
    'ALTER TABLE t RENAME a TO b'
]) AS ddl \gexec
SELECT monitor_matches('late', 'a rename reaches a partition''s monitor', 'SELECT note, day FROM late');

ALTER TABLE late_all DISABLE TRIGGER ALL;
SELECT refuses($$SELECT cod3_sync('t')$$, '55000', 'a disabled trigger on a partition fails the monitor');
INSERT INTO t VALUES (11, 3, 'unseen');
ALTER TABLE late_all ENABLE TRIGGER ALL;
SELECT monitor_matches('t', 'until it is enabled');

SELECT cod3_detach('t'), cod3_detach('t', 'filtered') \gset
DELETE FROM t WHERE note = 'unseen';
SELECT monitor_matches('late', 'a partition''s monitor outlasts its parent''s', 'SELECT note, day FROM late');

CREATE FOREIGN DATA WRAPPER nowhere;
CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
CREATE FOREIGN TABLE remote PARTITION OF t FOR VALUES FROM (90) TO (99) SERVER nowhere;
SELECT refuses($$SELECT cod3_attach('t')$$, '55000', 'a foreign partition is refused', 'local partitions');
DROP TABLE t;
SELECT is_empty('TABLE cod3_monitors', 'dropping a parent drops its partitions'' monitors');

CREATE TABLE base (a int, b int);
INSERT INTO base VALUES (1, 1);
SELECT cod3_attach('base') \gset
CREATE TABLE heir () INHERITS (base);
INSERT INTO heir VALUES (1, 2), (2, 2);
SELECT refuses($$SELECT cod3_sync('base')$$, '55000', 'an inheritance child fails a monitor', 'children');
SELECT refuses($$SELECT cod3_attach('base', 'second')$$, '55000', 'and is refused at attach', 'children');
SELECT cod3_attach('heir') \gset
SELECT cod3_sync('heir') \gset
UPDATE base SET b = a;
SELECT monitor_matches('heir', 'a child''s monitor sees writes through its parent');
ALTER TABLE heir NO INHERIT base;
SELECT monitor_matches('base', 'the parent''s recovers when the child leaves');

SELECT * FROM finish();
