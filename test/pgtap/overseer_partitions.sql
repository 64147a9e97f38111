-- Panes follow partitions that are dropped, and records follow changes that nobody asks about.
\ir helpers/overseer.sql
SELECT plan(5);

CREATE TABLE t (day int, doc jsonb) PARTITION BY LIST (day);
SELECT format('CREATE TABLE t%s PARTITION OF t FOR VALUES IN (%1$s)', day) FROM generate_series(0, 9) day \gexec
INSERT INTO t SELECT n % 10, jsonb_build_object('at', minute(n % 10), 'a', 'a' || n % 3, 'x', n) FROM generate_series(1, 100) n;
SELECT oversee('t'), cod3_alter('t', exclude => '{day}');
SELECT rebuilds AS built FROM synced('t') \gset

DROP TABLE t0;
SELECT is(rebuilds, :built::bigint, 'dropping a partition far behind the window costs no rebuild') FROM synced('t');
DROP TABLE t8;
SELECT is(wrong_answers('t'), '{}', 'one inside takes its rows with it');
SELECT cod3_alter('t', fds => true);
SELECT cod3_sync('t');
DROP TABLE t5;
SELECT is_empty($$SELECT FROM cod3_panes('t') WHERE pane_start = minute(5)$$, 'as does one that is held just behind');

SELECT cod3_alter('t', fds => false);
SELECT rows AS before FROM synced('t') \gset
INSERT INTO t VALUES (9, jsonb_build_object('at', minute(9)));
SELECT eventually(format('SELECT rows = %s + 1 FROM cod3.slide WHERE NOT isfinite(slot)', :before), 'changes are recorded unasked');
INSERT INTO t VALUES (9, jsonb_build_object('at', minute(9)));
SELECT is(wrong_answers('t'), '{}', 'and at once for a reader');

SELECT * FROM finish();
