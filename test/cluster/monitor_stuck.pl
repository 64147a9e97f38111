# A filter that is slow or never returns, and a worker that has stopped, stand in nobody's way.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 46;

my $node = start_logical_node('stuck', 'cod3.max_database_workers = 1', 'cod3.max_retained_wal = 32MB');

# These are fast for a negative number.  Two catch the cancellation, and a worker's planner hangs in the last.
sql($node, q{
	CREATE FUNCTION slow(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN IF n > 0 THEN PERFORM pg_sleep(0.3); END IF; RETURN true; END$$;
	CREATE FUNCTION endless(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN WHILE n > 0 LOOP PERFORM pg_sleep(0.01); END LOOP; RETURN true; END$$;
	CREATE FUNCTION shrugging(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN RETURN public.endless(n); EXCEPTION WHEN query_canceled THEN RETURN false; END$$;
	CREATE FUNCTION stubborn(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN WHILE NOT public.shrugging(n) LOOP END LOOP; RETURN true; END$$;
	CREATE FUNCTION constant() RETURNS bool LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN RETURN public.endless((current_query() IS NULL)::int); END$$;
	CREATE TABLE noise (n int)});
create_monitored($node, "quick_$_", undef, $_) for qw(trigger logical);

sub await_filter
{
	$node->poll_query_until('postgres',
		"SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'cod3 worker' AND wait_event = 'PgSleep'")
	  or die 'the filter did not start';
}

# Returns when a worker is in the filter of a new table "bad": in a build, or else on changes.
sub get_stuck
{
	my ($filter, $capture, $building) = @_;
	my $attach = "SELECT cod3_attach('bad', filter => '$filter', capture => '$capture');";
	my $insert = 'INSERT INTO bad SELECT generate_series(1, 1000);';

	sql($node, 'CREATE TABLE bad (n int PRIMARY KEY); INSERT INTO bad VALUES (-1);'
		  . ($building ? "$insert $attach" : "$attach SELECT cod3_sync('bad'); $insert"));
	await_filter();
}

# One test: a reader sees a write, though the table's worker cannot.
sub reader_is_served
{
	my ($table, $description) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	is( sql($node, qq{
			SET statement_timeout = '30s';
			INSERT INTO $table SELECT 1, max(b) + 1, 'x' FROM $table;
			SELECT * FROM cod3_fds('$table')}),
		sql($node, "SELECT lhs, rhs FROM cod3_discover('$table')"), $description);
}

for my $case ([ 'slow(n)', 'logical', 1 ], [ 'slow(n)', 'trigger', 0 ], [ 'endless(n)', 'trigger', 1 ],
	[ 'endless(n)', 'logical', 0 ], [ 'constant()', 'logical', 1 ], [ 'stubborn(n)', 'trigger', 1 ])
{
	my ($filter, $capture, $building) = @$case;
	my $name = "$filter, $capture, " . ($building ? 'in a build' : 'on changes');

	get_stuck($filter, $capture, $building);
	reader_is_served("quick_$capture", "$name: another table's reader is served");
	eventually($node, status_of("quick_$capture", "phase = 'waiting for another monitor' AND lag > '0'"),
		'its monitor shows that it is held up');
	is(error_of($node, 'DROP TABLE bad'), '', 'the filter gives way to DDL');
	is_current($node, "quick_$capture", 'and the other monitor catches up');
}

for my $filter ('slow(n)', 'endless(n)')
{
	get_stuck($filter, 'logical', 1);
	is(error_of($node, "SELECT cod3_alter('bad', filter => 'n > 0'); SELECT cod3_sync('bad')"), '',
		"$filter ends when its monitor is altered");
	sql($node, "SELECT cod3_alter('bad', filter => '$filter')");
	await_filter();
	is(error_of($node, 'CREATE INDEX CONCURRENTLY ON bad (n)'), '', 'it gives way to a concurrent index build');

	await_filter();
	my $lsn = sql($node, 'SELECT pg_current_wal_insert_lsn()');
	sql($node, 'INSERT INTO noise VALUES (1); SELECT pg_switch_wal();' x 4);
	eventually($node, "SELECT NOT EXISTS (SELECT FROM pg_replication_slots WHERE restart_lsn <= '$lsn')",
		'it does not hold back more than cod3.max_retained_wal');

	await_filter();
	is(error_of($node, "SELECT cod3_detach('bad'); SELECT cod3_sync()"), '', 'and it ends when its monitor is detached');
	sql($node, 'DROP TABLE bad');
}

# Nothing tells a worker that is stuck of a write under logical capture.
my $holds = "SELECT holds FROM cod3_watches WHERE rel = 'quick_logical'::regclass";
sql($node, "DELETE FROM quick_logical WHERE a > 1; SELECT cod3_watch('quick_logical', 'w', 'b -> a'); SELECT cod3_sync()");
is(sql($node, $holds), 't', 'a watch holds');
get_stuck('endless(n)', 'logical', 1);
sql($node, "INSERT INTO quick_logical VALUES (7, 0, 'x'), (8, 0, 'x')");
eventually($node, "SELECT ($holds) IS NULL", 'but is not said to while its worker is stuck');
is(sql($node, "DROP TABLE bad; SELECT cod3_sync() \\gset\n$holds"), 'f', 'and is then found broken');
sql($node, "DELETE FROM quick_logical WHERE b = 0");

get_stuck('shrugging(n)', 'trigger', 0);
eventually($node, status_of('bad', "phase = 'applying changes' AND lag > '0'"), 'a monitor whose own filter hangs shows that');
my $rebuilds = sql($node, status_of('bad', 'rebuilds'));
sql($node, 'DELETE FROM bad WHERE n > 0; BEGIN; LOCK bad; COMMIT');
is_current($node, 'bad', 'what a cancelled filter returns');
is(sql($node, status_of('bad', 'rebuilds')), $rebuilds + 1, 'is not used');

sql($node, q{
	CREATE FUNCTION patient(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN PERFORM pg_sleep(3); RETURN true; END$$;
	SELECT cod3_alter('bad', filter => 'patient(n)')});
await_filter();
my $locker = open_session($node, 'BEGIN; LOCK noise');
my $waiter = $node->background_psql('postgres');
$waiter->query_until(qr/sent/, "\\echo sent\nTRUNCATE noise;\n");
is(rebuilds_of($node, 'bad'), $rebuilds + 2, 'a long call that is in nobody\'s way is left to finish');
$_->quit for $locker, $waiter;
sql($node, 'DROP TABLE bad');

for my $table (qw(quick_trigger quick_logical))
{
	my $pid = sql($node, "SELECT cod3_sync() \\gset\n" . status_of($table, 'worker_pid'));

	# The worker must not be stopped while it holds a lock that a reader needs.
	$node->poll_query_until('postgres', "SELECT wait_event = 'Extension' FROM pg_stat_activity WHERE pid = $pid")
	  or die 'the worker did not rest';
	kill 'STOP', $pid;
	reader_is_served($table, "$table: a reader goes round a stopped worker");
	is(sql($node, status_of($table, "phase, lag > '0'")), 'worker not responding|t', 'which the monitor shows');
	is(sql($node, "SELECT ($holds) IS NULL"), 't', 'and so does its watch') if $table eq 'quick_logical';
	kill 'CONT', $pid;
	is_current($node, $table, 'until it continues');
}
