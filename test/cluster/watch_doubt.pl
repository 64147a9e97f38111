# A watch is said to hold only while its rounds conclude: in the view, to listeners and on standbys.
# A verdict takes seconds to expire, so all the cases are set going at once.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 15;

my $node = start_node('doubt', 'cod3.max_database_workers = 1', 'max_prepared_transactions = 2');
my $preloaded = start_node('preloaded', "shared_preload_libraries = 'cod3'");

sub create_watched
{
	my ($server, $database, @tables) = @_;

	sql($server, join('', map { qq{
		CREATE TABLE $_ (k int, a int, b int) PARTITION BY LIST (k);
		CREATE TABLE ${_}_1 PARTITION OF $_ FOR VALUES IN (1);
		INSERT INTO $_ VALUES (1, 1, 1);
		SELECT cod3_attach('$_'), cod3_watch('$_', '$_', 'a -> b');} } @tables) . 'SELECT cod3_sync()', $database);
}

my $verdicts = "SELECT string_agg(name || ' ' || coalesce(holds::text, 'null'), ', ' ORDER BY name)";
my $viewed = "$verdicts FROM cod3_watches";
my $published = "$verdicts FROM cod3.verdict v JOIN cod3.watch w ON w.id = v.watch";

# A worker that is in a call that never returns, and commits that wake nobody.
sql($node, 'CREATE DATABASE stuck');
sql($node, 'CREATE EXTENSION cod3', 'stuck');
create_watched($node, 'stuck', qw(attached idle prepared));
my $listener = $node->background_psql('stuck');
$listener->query_safe('LISTEN cod3');
sql($node, q{
	CREATE FUNCTION endless(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
	AS $$BEGIN PERFORM pg_sleep(3600); RETURN true; END$$;
	CREATE TABLE attached_2 AS SELECT 2 AS k, 1 AS a, 2 AS b;
	CREATE TABLE bad AS SELECT 1 AS n;
	BEGIN; INSERT INTO prepared VALUES (1, 1, 2); PREPARE TRANSACTION 'break';
	SELECT cod3_sync();
	SELECT cod3_attach('bad', filter => 'endless(n)')}, 'stuck');
$node->poll_query_until('stuck', "SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
  or die 'the filter did not start';
sql($node, "COMMIT PREPARED 'break'; ALTER TABLE attached ATTACH PARTITION attached_2 FOR VALUES IN (2)", 'stuck');

# A worker that is free, but cannot read some tables, or publish for one.
create_watched($node, 'postgres', qw(broken free locked redefined));
sql($node, 'INSERT INTO broken VALUES (1, 1, 2); SELECT cod3_sync()');
my $holder = open_session($node, "BEGIN; LOCK broken, locked; SELECT cod3_watch('redefined', 'other', 'b -> a')");
sql($node, 'INSERT INTO redefined VALUES (1, 1, 2)');

# A worker that has stopped, which must not be while it holds a lock.
create_watched($preloaded, 'postgres', 'stopped');
my $pid = sql($preloaded, status_of('stopped', 'worker_pid'));
$preloaded->poll_query_until('postgres', "SELECT wait_event = 'Extension' FROM pg_stat_activity WHERE pid = $pid")
  or die 'the worker did not rest';
kill 'STOP', $pid;

my $unknown = 'attached null, idle null, prepared null';
eventually($node, "SELECT ($viewed) = '$unknown'", 'a stuck worker vouches for no watch, announced commit or none', 'stuck');
is(sql($node, "SELECT bool_and(lag > '0') FROM cod3_monitors", 'stuck'), 't', 'and all its monitors show a lag');
eventually($node, "SELECT ($published) = '$unknown'", 'what standbys have is withdrawn too', 'stuck');
is(scalar(() = $listener->query_safe('SELECT 1') =~ /"holds" : null/g), 3, 'and listeners hear of each watch once');
is(sql($node, status_of('bad', 'state, rebuilds'), 'stuck'), 'building|1', 'the call goes on meanwhile');
is(sql($node, "DROP TABLE bad; SELECT cod3_sync() \\gset\n$viewed", 'stuck'),
	'attached false, idle true, prepared false', 'afterwards each has its verdict, also one whose rows are the same');
$listener->quit;

my $blocked = 'broken false, free true, locked null, redefined null';
eventually($node, "SELECT ($published) = '$blocked'", 'locks withdraw only the verdicts that held on their tables');
is(sql($node, $viewed), $blocked, 'as the view has it');
is(sql($node, status_of('free', 'lag')), '00:00:00', 'a monitor whose rounds conclude has no lag');
$holder->quit;
is(sql($node, "SELECT cod3_sync() \\gset\n$viewed"), 'broken false, free true, locked true, redefined false',
	'and the verdicts come back');

eventually($preloaded, "SELECT ($published) = 'stopped null'", 'the launcher has a stopped worker\'s verdicts withdrawn');
kill 'CONT', $pid;
eventually($preloaded, "SELECT ($published) = 'stopped true'", 'until it continues');

# Reading cod3_monitors would start a worker.
sql($node, 'CREATE DATABASE twophase');
sql($node, q{
	CREATE EXTENSION cod3;
	CREATE TABLE t AS SELECT 1 AS a, 1 AS b;
	BEGIN; SELECT cod3_attach('t'), cod3_watch('t', 't', 'a -> b'); PREPARE TRANSACTION 'attach'}, 'twophase');
my $workers = "pg_stat_activity WHERE backend_type = 'cod3 worker' AND datname = 'twophase'";
eventually($node, "SELECT count(*) = 1 FROM $workers AND wait_event = 'Extension'", 'a worker waits for a prepared attach');
sql($node, "COMMIT PREPARED 'attach'", 'twophase');
eventually($node, "SELECT ($published) = 't true'", 'and builds the monitor when that commits', 'twophase');

# Writers ask for a worker only once a second, all together.
sql($node, qq{
	SELECT pg_terminate_backend(pid, 60000) FROM $workers;
	SELECT pg_sleep(1);
	BEGIN; INSERT INTO t VALUES (1, 2); PREPARE TRANSACTION 'write';
	COMMIT PREPARED 'write'}, 'twophase');
eventually($node, "SELECT ($published) = 't false'", 'a prepared write starts a worker', 'twophase');
