# What watches on a table that is too large to count do with and without an index.
use strict;
use warnings;

use Cod3Test;
use PostgreSQL::Test::Utils;
use Test::More tests => 31;

my $node = start_node('watch_indexes', 'cod3.monitor_max_memory = 2MB', 'jit = off');

sub verdicts
{
	return sql($node, q{
		SET statement_timeout = '60s';
		SELECT cod3_sync('t') \gset
		SELECT string_agg(coalesce(reason, holds::text), '; ' ORDER BY name) FROM cod3_watches});
}

# A worker tells what it has read when it ends, as it does once its monitors are gone.
sub rows_read_after_detaching
{
	sql($node, q{SELECT cod3_detach(rel) FROM cod3_monitors WHERE rel = 't'::regclass});
	$node->poll_query_until('postgres', q{SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type LIKE 'cod3 worker%'})
	  or die 'the worker stays';
	return sql($node, q{SELECT seq_tup_read + coalesce(idx_tup_fetch, 0) FROM pg_stat_user_tables WHERE relname = 't'});
}

sql($node, q{
	CREATE TABLE p AS SELECT n AS id FROM generate_series(1, 120000) n;
	CREATE TABLE t AS SELECT n AS id, md5(n::text) AS token, CASE WHEN n > 60000 THEN 0 ELSE n END AS team, 1 AS floor,
	                         repeat('x', 100) AS filler
	FROM generate_series(1, 120000) n;
	ANALYZE});

like(error_of($node, q{SELECT cod3_attach('t', fds => false), cod3_watch('t', 'a', 'unique(token)')}),
	qr/NOTICE.*has no index.*HINT.*CREATE INDEX ON public\.t \(token\);/s, 'a new watch says which index would do');
like(error_of($node, q{SELECT cod3_sync('t')}),
	qr/54000.*A sample shows.*HINT.*CREATE INDEX ON public\.t \(token\);/s, 'a sample refuses it, with the same advice');
sql($node, 'CREATE INDEX by_token ON t (token)');
is(verdicts(), 'true', 'it recovers when the index is made');

sql($node, q{
	CREATE INDEX ON t (team);
	SELECT cod3_watch('t', 'b', 'team -> floor'), cod3_watch('t', 'c', 'foreign key (id) references p (id)')});
like(error_of($node, q{SELECT cod3_sync('t')}),
	qr/CREATE INDEX ON public\.p \(id\); CREATE INDEX ON public\.t \(id\);/, 'a foreign key names both of its indexes');
sql($node, 'CREATE UNIQUE INDEX ON p (id); CREATE UNIQUE INDEX by_id ON t (id)');
sql($node, q{SELECT cod3_watch('t', 'd', 'unique(id)')});
is(verdicts(), 'true; true; true; true', 'and recovers with them');

sql($node, q{INSERT INTO t VALUES (0, md5('5'), 5, 2)});
is( verdicts(),
	'1 of 120001 rows would have to go; 1 of 120001 rows would have to go; 1 of 120001 rows have no parent; true',
	'one row breaks three rules');
is( sql($node, q{SELECT evidence FROM cod3_watches WHERE name = 'b'}),
	'[{"team": 5, "floor": 1}, {"team": 5, "floor": 2}]', 'the evidence has the row that was there before');
sql($node, 'DELETE FROM t WHERE id = 0; DELETE FROM p WHERE id = 77');
is(verdicts(), 'true; true; 1 of 120000 rows have no parent; true', 'a parent that goes leaves an orphan');
sql($node, 'INSERT INTO p VALUES (77)');
is(verdicts(), 'true; true; true; true', 'until it is back');

sub rows_read_by
{
	my ($work) = @_;
	my $before = rows_read_after_detaching();

	$work->();
	return rows_read_after_detaching() - $before;
}

# Every commit keeps all rules, and a probe with a later snapshot than its round's would see otherwise.
my $script = PostgreSQL::Test::Utils::tempdir . '/swap.sql';
my $since = q{SELECT string_agg(since::text, ', ' ORDER BY name) FROM cod3_watches WHERE holds};
my $before = sql($node, $since);
append_to_file($script, q{
	\set id :client_id * 10000 + random(5000, 5040)
	BEGIN;
	DELETE FROM p WHERE id = :id;
	DELETE FROM t WHERE id = :id;
	COMMIT;
	BEGIN;
	INSERT INTO t SELECT :id, md5(:id || ''), :id, floor(random() * 9), repeat('x', 100);
	INSERT INTO p VALUES (:id);
	COMMIT;
});
command_ok([ qw(pgbench -n -c3 -t200 -R400 --random-seed=19 -f), $script, $node->connstr('postgres') ], 'the writers end');
verdicts();
is(sql($node, $since), $before, 'and no rule was ever seen to break');

my $rebuilds = rebuilds_of($node, 't');
my $reindex = open_session($node, 'BEGIN; REINDEX INDEX by_token; INSERT INTO p VALUES (0)');
is(verdicts(), 'true; true; true; true', 'a REINDEX does not hold up the watches of a table that is at rest');
$reindex->query_safe('COMMIT');
$reindex->query_safe(q{BEGIN \; INSERT INTO t VALUES (0, md5('6'), -1, 1) \; COMMIT AND CHAIN \; REINDEX INDEX by_token});
sql($node, 'SELECT pg_sleep(0.5)');
$reindex->query_safe('COMMIT');
$reindex->quit;
is(verdicts(), '1 of 120001 rows would have to go; true; true; true', 'a change just before a REINDEX is judged');
is(rebuilds_of($node, 't'), $rebuilds, 'without a rebuild');

sql($node, 'DELETE FROM t WHERE id = 0; CREATE INDEX ON t (id); DROP INDEX by_id; INSERT INTO t VALUES (9, 0, -1, 1)');
is(verdicts(), 'true; true; true; 1 of 120001 rows would have to go', 'a unique index counts only while it is there');

sql($node, q{UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'by_token'::regclass; INSERT INTO t VALUES (1, md5('8'))});
like(error_of($node, q{SELECT cod3_sync('t')}), qr/54000.*CREATE INDEX ON public\.t \(token\);/s, 'an invalid index is none');
is(sql($node, 'SELECT count(*) FROM cod3_watches WHERE holds IS NULL'), 4, 'and no watch looks healthy');

my $read = rows_read_by(
	sub {
		sql($node, q{SELECT cod3_attach('t', fds => false), cod3_watch('t', 'b', 'team -> floor')});
		verdicts();
		for my $step (1 .. 10)
		{
			sql($node, "INSERT INTO t SELECT -n, n, CASE n WHEN 1 THEN 0 ELSE 3000 * $step + n END, 1, repeat('x', 130) FROM generate_series(1, 1000) n");
			verdicts();
		}
	});
ok($read >= 120000 && $read < 150000, "a huge group is not read again: $read rows in all");

$read = rows_read_by(
	sub {
		sql($node, q{SELECT cod3_attach('t')});
		eventually($node, status_of('t', q{last_error LIKE '%memory'}), 'discovery is refused too');
		like(error_of($node, q{SELECT cod3_sync('t')}), qr/54000/, 'and a reader hears of it without reading');
	});
ok($read > 0 && $read < 25000, "after $read rows");

# The parent's monitor compares the child's filter with a partial index.
sql($node, q{
	CREATE ROLE child_owner;
	CREATE FUNCTION owners_zero() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
	BEGIN
		RAISE LOG 'the filter runs as %', current_user;
		RETURN 0;
	END $$;
	CREATE TABLE v AS SELECT 1 AS id;
	CREATE INDEX ON v (id) WHERE id > 0;
	ALTER TABLE v OWNER TO child_owner;
	GRANT SELECT ON p TO child_owner;
	SELECT cod3_attach('v', fds => false), cod3_watch('v', 'g', 'foreign key (id) references p (id)', filter => 'id > public.owners_zero()');
	SELECT cod3_sync('v')});
sql($node, 'DROP TABLE v');
my %roles = map { $_ => 1 } slurp_file($node->logfile) =~ /\] LOG:  the filter runs as (\w+)/g;
is(join(', ', sort keys %roles), 'child_owner', 'a filter runs only as the owner of its table');

# The statistics say that all rows differ, and so does any small sample of a table that was loaded many times.
sql($node, q{
	CREATE TABLE u AS SELECT n, repeat('x', 100) AS filler FROM generate_series(1, 30) copy, generate_series(1, 6000) n ORDER BY copy, n;
	ALTER TABLE u ALTER n SET (n_distinct = -1);
	ANALYZE u;
	SELECT cod3_attach('u', fds => false), cod3_watch('u', 'e', 'n -> filler')});
is(sql($node, q{SELECT cod3_sync('u') \gset
	SELECT holds FROM cod3_watches WHERE name = 'e'}), 't', 'a monitor that fits is not refused');
sql($node, q{SELECT cod3_attach('t', fds => false), cod3_watch('t', 'f', 'unique(token)', filter => 'id < 500 AND id > 10')});
is(verdicts(), 'true; true', 'nor one that its filter makes fit');

# This table has too few pages to be sampled.  Its first reading waits at one row for as long as a lock is held.
sql($node, q{
	DROP TABLE t, u;
	CREATE FUNCTION waits(id int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS $$
	BEGIN
		WHILE id = 5000 AND NOT pg_try_advisory_xact_lock_shared(19) LOOP
			PERFORM pg_sleep(0.05);
		END LOOP;
		RETURN true;
	END $$;
	CREATE TABLE t (id int) WITH (autovacuum_enabled = off);
	INSERT INTO t SELECT generate_series(1, 100000)});
my $holder = open_session($node, 'SELECT pg_advisory_lock(19)');
sql($node, q{SELECT cod3_attach('t', fds => false), cod3_watch('t', 'a', 'unique(id)', filter => 'public.waits(id)')});
eventually($node, q{SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'}, 'a reading is under way');
sql($node, 'CREATE INDEX by_id ON t (id)');
$holder->query_safe('SELECT pg_advisory_unlock(19)');
eventually($node, 'SELECT holds FROM cod3_watches', 'an index that is made meanwhile has the monitor try again');

# The planner does not use a new index on updated rows while an older transaction runs.
sql($node, q{SELECT cod3_detach('t'); DROP INDEX by_id});
$holder->query_safe('BEGIN; SELECT pg_current_xact_id()');
sql($node, q{
	UPDATE t SET id = -id WHERE id = 100000;
	CREATE INDEX by_id ON t (id);
	SELECT cod3_attach('t', fds => false), cod3_watch('t', 'a', 'unique(id)')});
is(sql($node, q{SELECT indcheckxmin FROM pg_index WHERE indexrelid = 'by_id'::regclass}), 't', 'an index must wait');
like(error_of($node, q{SELECT cod3_sync('t')}), qr/54000(?!.*CREATE INDEX)/s, 'and is neither probed nor asked for again');
$holder->query_safe('COMMIT');
$holder->quit;
eventually($node, 'SELECT holds FROM cod3_watches', 'the monitor recovers by itself');
is(verdicts(), 'true', 'and stays so');

# A sample that took the same pages of each partition would take none of these.
sql($node, q{
	DROP TABLE t;
	CREATE TABLE t (id int, token text) PARTITION BY HASH (id);
	SELECT format('CREATE TABLE t%s PARTITION OF t FOR VALUES WITH (MODULUS 100, REMAINDER %1$s)', n) FROM generate_series(0, 99) n \gexec
	INSERT INTO t SELECT n, md5(n::text) FROM generate_series(1, 300000) n;
	SELECT cod3_attach('t', fds => false), cod3_watch('t', 'a', 'unique(token)')});
like(error_of($node, q{SELECT cod3_sync('t')}), qr/54000.*A sample shows/s, 'a sample refuses many small partitions too');
