# History outlasts restarts, records only real differences, and reaches a standby but not a dump.
use strict;
use warnings;

use Cod3Test;
use PostgreSQL::Test::Cluster;
use Test::More tests => 15;

my $node = start_node('primary');
my $history = "SELECT * FROM cod3_history('t'); SELECT * FROM cod3_schema_changes('t');
	SELECT * FROM cod3_fd_counts('t')";
create_monitored($node, 't');
my $first = sql($node, "SELECT * FROM cod3_fds('t')");
my $then = sql($node, 'SELECT clock_timestamp()');
my $as_of = "SELECT * FROM cod3_fds('t', as_of => '$then')";

# A worker commits asynchronously, so a later synchronous commit flushes its history.
my $flush = "SELECT cod3_sync('t'); CREATE TABLE flushed (); DROP TABLE flushed";
sql($node, "INSERT INTO t VALUES (1, 2, 'z'); $flush");
my $recorded = sql($node, $history);
like($recorded, qr/violated\|\{a\}\|b/, 'a violation is recorded');

$node->stop('immediate');
$node->start;
is(sql($node, $history), $recorded, 'a crash changes nothing in the history');
$node->restart;
is(sql($node, $history), $recorded, 'nor does a restart');
sql($node, "VACUUM FULL t; SELECT cod3_sync('t'); SELECT cod3_watch('t', 'w', 'a -> b')");
is(sql($node, $history), $recorded, 'nor a rewrite or a new watch');
cmp_ok(sql($node, status_of('t', 'rebuilds')), '>', 1, 'though the monitor was rebuilt');
is(sql($node, $as_of), $first, 'the past can still be read');

configure($node, 'cod3.max_workers', 0);
$node->restart;
my $down = sql($node, "DELETE FROM t WHERE c = 'z'; INSERT INTO t VALUES (9, 9, 'q'); DELETE FROM t WHERE a = 9;
	SELECT clock_timestamp()");
like(error_of($node, "SELECT * FROM cod3_history('t')"),
	qr/WARNING.*may lack the latest changes/, 'without a worker, history warns that it is behind');
configure($node, 'cod3.max_workers', 4);
sql($node, $flush);
is( sql($node, "SELECT lhs, rhs, change = 'gained' FROM cod3_history('t', since => '$down') ORDER BY 1, 2"),
	sql($node, qq{
		SELECT lhs, rhs, past IS NULL
		FROM cod3_fds('t', as_of => '$down') AS past FULL JOIN cod3_discover('t') AS now USING (lhs, rhs)
		WHERE past IS NULL OR now IS NULL ORDER BY 1, 2}),
	'a rebuild records the net difference');
is(sql($node, "SELECT count(*) FROM cod3_fd_counts('t', since => '$down')"), 1, 'as one entry');

$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;
$node->wait_for_catchup($standby);
is(sql($standby, $history), sql($node, $history), 'a standby has the history');
is(sql($standby, $as_of), $first, 'and past answers');
is(sql($standby, 'SELECT name, holds FROM cod3_watches'), 'w|t', 'and verdicts');
$standby->stop;

my $dump = $node->basedir . '/dump.sql';
$node->command_ok([ 'pg_dump', '-f', $dump, 'postgres' ], 'the database is dumped');
sql($node, 'CREATE DATABASE restored');
sql($node, "\\i $dump", 'restored');
is(sql($node, "SELECT DISTINCT change FROM cod3_history('t')", 'restored'), 'gained',
	'a restored monitor begins a new history');
is(sql($node, 'SELECT name, holds FROM cod3_watches', 'restored'), 'w|t', 'and has its watches');
