# The queue stays whole, and monitors need no rebuild, whatever other transactions and maintenance do.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 10;

my $node = start_node('concurrency', 'max_prepared_transactions = 1');

create_monitored($node, 't');
my $rebuilds = rebuilds_of($node, 't');

# Write skew.  The first commit dooms the other transaction, whose changes are still in its buffer.
for my $ending ('COMMIT', "PREPARE TRANSACTION 'doomed'")
{
	my $skew = 'BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO t SELECT count(*), 0 FROM t';
	my $winner = open_session($node, $skew);
	my $loser = open_session($node, "\\set ON_ERROR_STOP off\n$skew");

	$winner->query_safe('COMMIT');
	is(scalar $loser->query("$ending;\n\\echo :SQLSTATE"), '40001', "a serialization failure ends $ending");
	$_->quit for $winner, $loser;
}
is_current($node, 't', 'the changes of the others arrive');
is(rebuilds_of($node, 't'), $rebuilds, 'and none was taken for lost');

# A savepoint's changes fill the buffer, so those from before it are written within it.
my $writer = open_session($node, q{
	BEGIN;
	INSERT INTO t VALUES (1, 2, 'z');
	SAVEPOINT s;
	INSERT INTO t SELECT n, n FROM generate_series(1, 2000) n;
	ROLLBACK TO s});
like(error_of($node, "SET lock_timeout = '2s'; REINDEX TABLE CONCURRENTLY cod3.queue"),
	qr/55P03/, 'a new index waits for rows that were queued within a savepoint that is rolled back');
$writer->query_safe('COMMIT');
$writer->quit;
is_current($node, 't', 'and they arrive');

SKIP:
{
	skip 'there is no amcheck', 2
	  unless sql($node, "SELECT count(*) FROM pg_available_extensions WHERE name = 'amcheck'");

	# The blocker keeps the worker from the row, and its later ID does not keep VACUUM from freezing it.
	sql($node, 'CREATE EXTENSION amcheck; SELECT cod3_sync()');
	$writer = open_session($node, 'BEGIN; INSERT INTO t VALUES (7, 7)');
	my $blocker = open_session($node, 'BEGIN; LOCK cod3.watch');

	$writer->query_safe('COMMIT');
	$writer->quit;
	sql($node, 'VACUUM FREEZE cod3.queue');
	$blocker->quit;
	is_current($node, 't', 'rows that were frozen in the queue arrive');
	is(sql($node, "SELECT msg FROM verify_heapam('cod3.queue')"), '', 'and leave a heap that amcheck finds sound');
}

sql($node, 'ALTER TABLE cod3.queue ' . join(', ', map { "ADD note$_ text" } 1 .. 100) . '; SELECT cod3_sync()');
is(error_of($node, 'INSERT INTO t VALUES (8, 8)'), '', 'a queue that has gained columns fails no write');
is_current($node, 't', 'and still carries changes');
