-- Virtual generated columns, which a trigger does not get.
\ir helpers/monitor.sql
SELECT plan(9);

SELECT current_setting('server_version_num')::int >= 180000 AS supported \gset
\if :supported
CREATE TABLE t (id int, body text, size int GENERATED ALWAYS AS (length(body) % 3) VIRTUAL);
ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
INSERT INTO t VALUES (1, 'a'), (2, 'abcd');
SELECT cod3_attach('t', exclude => '{body}'), cod3_attach('t', 'filtered', '{id}', filter => 'size = 2') \gset
SELECT cod3_sync() \gset
INSERT INTO t VALUES (3, repeat('x', 9002)), (4, repeat('x', 9000)), (5, 'ab');
SELECT monitor_matches('t', 'computed from an excluded, TOASTed column', 'SELECT id, size FROM t');
SELECT monitor_matches('t', 'in a filter', 'SELECT id FROM t WHERE size = 2', 'filtered');
SELECT is(max(rebuilds), 1::bigint, 'without reading the table again') FROM cod3_monitors;
ALTER TABLE t ALTER size SET EXPRESSION AS (id + 1);
SELECT monitor_matches('t', 'a new expression', 'SELECT id, size FROM t');

CREATE TABLE parent (a int, b int GENERATED ALWAYS AS (a % 2) VIRTUAL) PARTITION BY LIST (a);
CREATE TABLE child PARTITION OF parent (b GENERATED ALWAYS AS (a * 2) VIRTUAL) DEFAULT;
SELECT cod3_attach('parent') \gset
SELECT cod3_sync() \gset
INSERT INTO parent VALUES (1), (2), (3);
SELECT monitor_matches('parent', 'a partition with an expression of its own');
\else
SELECT skip('virtual generated columns need PostgreSQL 18', 9);
\endif

SELECT * FROM finish();
