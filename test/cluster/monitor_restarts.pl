# Monitors come back after losing their worker or their server, and reach a standby.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 17;

my $node = start_node('primary', 'max_prepared_transactions = 2');
my $workers = "SELECT FROM pg_stat_activity WHERE backend_type LIKE 'cod3%'";
create_monitored($node, 't');

sql($node, status_of('t', 'pg_cancel_backend(worker_pid)') . "; INSERT INTO t VALUES (4, 2, 'z')");
is_current($node, 't', 'a cancelled worker goes on');

my $writer = open_session($node, "BEGIN; INSERT INTO t VALUES (1, 2, 'x')");
sql($node, status_of('t', 'pg_terminate_backend(worker_pid, 60000)'));
eventually($node, status_of('t', "phase = 'waiting for open transactions'"),
	'a terminated worker\'s successor waits for a writer that capture may have missed');
$writer->query_safe('COMMIT');
$writer->quit;
is_current($node, 't', 'and then builds');

$node->restart;
sql($node, 'DELETE FROM t WHERE a = 1');
eventually($node, "SELECT EXISTS ($workers)", 'after a restart, a write starts a worker');
is_current($node, 't', 'which rebuilds');

sql($node, "BEGIN; INSERT INTO t VALUES (2, 5, 'y'); PREPARE TRANSACTION 'p'");
sql($node, "INSERT INTO t VALUES (7, 7, 'y')");
$node->stop('immediate');
$node->start;
eventually($node, status_of('t', "phase = 'waiting for open transactions'"),
	'after a crash, a build waits for a prepared transaction');
is( sql($node, "SELECT * FROM cod3_fds('t')"),
	sql($node, "SELECT lhs, rhs FROM cod3_discover('t')"),
	'while readers compute');
sql($node, "COMMIT PREPARED 'p'");
is_current($node, 't', 'its rows count, though the crash emptied the queue');

my $standby = start_standby($node);

# A worker commits asynchronously, so a later synchronous commit flushes its answer.
sql($node, "DELETE FROM t WHERE b = 5; SELECT cod3_sync('t'); CREATE TABLE flushed ()");
$node->wait_for_catchup($standby);
my $answers = "SELECT * FROM cod3_fds('t'); SELECT * FROM cod3_keys('t')";
is(sql($standby, $answers), sql($node, $answers), 'a standby serves the published answer');
is(sql($standby, status_of('t', 'fds, worker_pid')), sql($node, status_of('t', 'fds, NULL')),
	'and lists the monitor, without a worker');
like(error_of($standby, "SELECT cod3_sync('t')"), qr/55000.*standby/s, 'it cannot sync');
like(error_of($standby, "SELECT cod3_detach('t')"), qr/25006/, 'or detach');

$standby->promote;
sql($standby, "INSERT INTO t VALUES (3, 9, 'y')");
is_current($standby, 't', 'once promoted, it runs the monitor');
$standby->stop;

sql($node, 'BEGIN; DROP EXTENSION cod3; ROLLBACK; DELETE FROM t WHERE a = 7');
is_current($node, 't', 'a rolled-back DROP EXTENSION changes nothing');
sql($node, "DROP EXTENSION cod3; INSERT INTO t VALUES (8, 8, 'x')");
is(sql($node, "SELECT count(*) FROM pg_trigger WHERE tgrelid = 't'::regclass"),
	0, 'DROP EXTENSION leaves no trigger');
eventually($node, "SELECT NOT EXISTS ($workers)", 'and no worker');
sql($node, "CREATE EXTENSION cod3; SELECT cod3_attach('t')");
is_current($node, 't', 'the extension can be created again');
