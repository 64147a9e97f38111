# Preloaded, monitors run with nobody asking, and give way to commands on their database.
# Reading cod3_monitors would start a worker, so these tests look at pg_stat_activity.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 31;

my $node = start_logical_node('launcher', "shared_preload_libraries = 'cod3'", 'cod3.max_workers = 6',
	'max_worker_processes = 12');
my $workers = "pg_stat_activity WHERE backend_type = 'cod3 worker'";

# Two tests: each kind of capture gets a worker, and the logical one publishes a write's effect.
sub runs_unasked
{
	my ($server, $database, $description) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	eventually($server, "SELECT count(*) = 2 FROM $workers AND datname = '$database'", "$description: workers start");
	sql($server, 'ALTER TABLE decoded ADD c' . Test::More->builder->current_test . ' serial', $database);
	eventually($server, q{
		SELECT a.fds = (SELECT count(*) FROM cod3_discover('decoded'))
		FROM cod3.answer a JOIN cod3.monitor m ON m.id = a.monitor WHERE table_name = 'decoded'},
		"$description: and publish", $database);
}

for my $database (qw(first second))
{
	sql($node, "CREATE DATABASE $database");
	sql($node, 'CREATE EXTENSION cod3', $database);
	create_monitored($node, 'triggered', $database);
	create_monitored($node, 'decoded', $database, 'logical');
}

$node->restart;
runs_unasked($node, $_, "$_ at boot") for qw(first second);
eventually($node, "SELECT NOT EXISTS (SELECT FROM $workers AND datname NOT IN ('first', 'second'))",
	'a database without monitors keeps no worker');
eventually($node, "SELECT bool_and(state = 'idle' AND application_name = 'cod3') FROM $workers",
	'workers show that they are idle');

sql($node, "SELECT pg_terminate_backend(pid, 60000) FROM $workers AND datname = 'first'");
runs_unasked($node, 'first', 'after termination');

is(error_of($node, 'DROP DATABASE second'), '', 'workers give way to DROP DATABASE');
is(sql($node, "SELECT database FROM pg_replication_slots"), 'first', 'which leaves no slot');

is(error_of($node, 'ALTER DATABASE first RENAME TO renamed'), '', 'they give way to a rename');
runs_unasked($node, 'renamed', 'under the new name');

is(error_of($node, 'CREATE DATABASE copy TEMPLATE renamed'), '', 'and to a copy');
runs_unasked($node, 'copy', 'in the copy');
runs_unasked($node, 'renamed', 'in the original');

sql($node, 'CREATE ROLE outsider CREATEDB');
my $pids = "SELECT pid FROM $workers AND datname = 'copy' ORDER BY pid";
my $before = sql($node, $pids);
like(error_of($node, 'SET ROLE outsider; DROP DATABASE copy'), qr/42501/, 'a role that may not drop a database');
is(sql($node, $pids), $before, 'does not disturb its workers');

sql($node, 'ALTER DATABASE copy IS_TEMPLATE true');
$node->restart;
runs_unasked($node, 'renamed', 'beside a template');
is(sql($node, $pids), '', 'the template gets none');
is(error_of($node, 'SET ROLE outsider; CREATE DATABASE own TEMPLATE copy'), '', 'so anyone can copy it');
is(error_of($node, 'DROP DATABASE own'), '', 'and the copy can be dropped at once');

my $standby = start_standby($node);
is(sql($standby, "SELECT count(*) FROM pg_stat_activity WHERE backend_type LIKE 'cod3%'"), 0,
	'a standby runs nothing');
sql($node, "UPDATE triggered SET a = 1; SELECT cod3_sync(); CREATE TABLE flushed ()", 'renamed');
$node->wait_for_catchup($standby);
$standby->promote;
runs_unasked($standby, 'renamed', 'on promotion');
is_current($standby, $_, "the $_ table's monitor is current there", 'renamed') for qw(triggered decoded);
like(sql($standby, "SELECT * FROM cod3_history('triggered')", 'renamed'),
	qr/violated\|\{a\}\|b/, 'with the history from before');
