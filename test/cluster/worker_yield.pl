# Without preloading, workers give way to commands on their database, and come back unasked.
# Reading cod3_monitors would start a worker, so these tests look at pg_stat_activity.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 29;

my $node = start_logical_node('yield', 'allow_in_place_tablespaces = on', 'cod3.monitor_max_results = 2000000000');
my $workers = "pg_stat_activity WHERE backend_type = 'cod3 worker'";

sql($node, q{
	CREATE ROLE keeper LOGIN CREATEDB;
	CREATE ROLE outsider LOGIN CREATEDB;
	CREATE ROLE admin SUPERUSER;
	CREATE ROLE deputy LOGIN IN ROLE admin;
	CREATE TABLESPACE elsewhere LOCATION ''});

sub create_database
{
	my ($database) = @_;

	sql($node, "CREATE DATABASE $database OWNER keeper");
	sql($node, 'CREATE EXTENSION cod3', $database);
	create_monitored($node, 'triggered', $database);
	create_monitored($node, 'decoded', $database, 'logical');
}

# The errors of a role's own session.
sub error_as
{
	my ($role, $statement) = @_;

	return error_of($node, "\\connect postgres $role\n\\set VERBOSITY verbose\nSET statement_timeout = '30s';\n$statement");
}

# Three tests: a command succeeds, and then both kinds of monitor run again.
sub gives_way
{
	my ($command, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	is(error_of($node, $command), '', "workers give way to $command");
	eventually($node, "SELECT count(*) = 2 FROM $workers AND datname = '$database'", 'and come back');
	sql($node, 'INSERT INTO decoded SELECT 1, max(b) + 1 FROM decoded', $database);
	is_current($node, 'decoded', 'to work', $database);
}

create_database('first');
gives_way('CREATE DATABASE copy TEMPLATE first OWNER keeper', 'first');
gives_way('ALTER DATABASE first RENAME TO renamed', 'renamed');
gives_way('ALTER DATABASE renamed SET TABLESPACE elsewhere', 'renamed');

my $state = "SELECT pid FROM $workers ORDER BY pid; SELECT slot_name, active_pid FROM pg_replication_slots";
my $rebuilds = 'SELECT cod3_sync() \gset' . "\nSELECT rebuilds FROM cod3_monitors ORDER BY rel";
my @before = (sql($node, $rebuilds, 'renamed'), sql($node, $state));
like(error_as('outsider', $_), qr/42501/, "another role may not $_")
  for 'DROP DATABASE renamed', 'ALTER DATABASE renamed RENAME TO mine', 'CREATE DATABASE mine TEMPLATE renamed';
like(error_as('keeper', 'ALTER DATABASE renamed RENAME TO postgres'), qr/42P04/, 'its owner may not take a name in use');
sql($node, "COMMENT ON DATABASE renamed IS 'x'; ALTER DATABASE renamed SET work_mem = '8MB'");
is_deeply([ sql($node, $rebuilds, 'renamed'), sql($node, $state) ], \@before,
	'and neither that nor lesser commands disturb a worker');

sql($node, "SELECT pg_terminate_backend(pid, 60000) FROM $workers");
is(sql($node, "SELECT count(*) FROM pg_locks WHERE locktype = 'object'"), 0, 'workers that are ended leave no lock');
is_current($node, 'decoded', 'and others take their place', 'renamed');

is(error_as('keeper', 'DROP DATABASE renamed'), '', 'its owner drops a database that has a logical monitor');
is(sql($node, $state), '', 'which leaves no worker and no slot');

is_current($node, 'decoded', 'the monitors of a copy run', 'copy');
is(error_as('keeper', 'DROP DATABASE copy WITH (FORCE)'), '', 'and FORCE needs no superuser');

create_database('other');
is(error_as('deputy', 'SET ROLE admin; DROP DATABASE other'), '', 'a role that has become a superuser drops one too');

my $flips = join ', ', map { "random() < 0.5 AS c$_" } 1 .. 50;
for (
	[ 'a long scan', 'slow(c1, 0.1)', "wait_event = 'PgSleep'" ],
	[ 'a call that never returns', 'slow(c1, 3600)', "wait_event = 'PgSleep'" ],
	[ 'a long search', 'true', undef ])
{
	my ($work, $filter, $sign) = @$_;
	my $await = sub {
		$node->poll_query_until(
			defined $sign
			? ('postgres', "SELECT count(*) = 1 FROM $workers AND $sign")
			: ('busy', status_of('hard', "phase = 'searching'")))
		  or die "$work did not start";
	};

	create_database('busy');
	sql($node, qq{
		CREATE FUNCTION slow(c bool, seconds float) RETURNS bool LANGUAGE plpgsql IMMUTABLE
		AS \$\$BEGIN PERFORM pg_sleep(seconds); RETURN true; END\$\$;
		CREATE TABLE hard AS SELECT $flips FROM generate_series(1, 3000);
		ALTER TABLE hard REPLICA IDENTITY FULL;
		SELECT cod3_attach('hard', filter => '$filter', capture => 'logical')}, 'busy');
	$await->();
	is(error_of($node, 'CREATE DATABASE copy TEMPLATE busy; DROP DATABASE copy'), '', "$work gives way to a copy");
	$await->();
	is(error_as('keeper', 'DROP DATABASE busy'), '', 'and to a drop');
}

# A leaving worker still has its process when it asks for a successor, and here there is no other.
$node->append_conf('postgresql.conf', "max_worker_processes = 1\nmax_logical_replication_workers = 0");
$node->restart;
sql($node, 'CREATE DATABASE tight');
sql($node, 'CREATE EXTENSION cod3', 'tight');
create_monitored($node, 'triggered', 'tight');
is(error_of($node, 'CREATE DATABASE copy TEMPLATE tight'), '', 'the server\'s only worker process gives way');
sql($node, 'SELECT pg_sleep(1); INSERT INTO triggered VALUES (1, 5)', 'tight');
eventually($node, "SELECT count(*) = 1 FROM $workers AND datname = 'tight'", 'and the next write brings it back');
