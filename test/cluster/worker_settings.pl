# What a server, a database or a role sets for users' sessions does not derail a worker.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 11;

my $node = start_logical_node('settings');

my %hostile = (
	role => 'app',
	session_authorization => 'app',
	session_replication_role => 'replica',
	search_path => 'trap, pg_catalog',
	client_encoding => 'LATIN1',
	dynamic_library_path => '/nowhere',
	exit_on_error => 'on',
	work_mem => '64kB',
	gin_fuzzy_search_limit => '1',
	enable_seqscan => 'off',
	default_transaction_read_only => 'on',
	default_transaction_isolation => 'serializable',
	default_transaction_deferrable => 'on',
	force_parallel_mode => 'on',
	debug_parallel_query => 'on',
	map { $_ => '1ms' } qw(statement_timeout lock_timeout transaction_timeout idle_session_timeout
	  idle_in_transaction_session_timeout));

sql($node, q{
	CREATE ROLE app;
	CREATE SCHEMA trap;
	CREATE FUNCTION trap.sprung(oid, oid) RETURNS bool LANGUAGE plpgsql AS $$BEGIN RAISE 'sprung'; END$$;
	CREATE OPERATOR trap.= (leftarg = oid, rightarg = oid, function = trap.sprung)});

# This session is the last to start with ordinary settings.
my $user = open_session($node, "SET statement_timeout = '60s'");
$user->query_safe("ALTER DATABASE postgres SET $_ = " . ($_ eq 'search_path' ? $hostile{$_} : "'$hostile{$_}'"))
  for grep { $user->query_safe("SELECT current_setting('$_', true) IS NOT NULL") eq 't' } sort keys %hostile;
$user->query_safe('ALTER DATABASE postgres CONNECTION LIMIT 0; ALTER ROLE CURRENT_USER CONNECTION LIMIT 0');

# One test: a monitor has published what discovery finds, from as many rows.
sub agrees
{
	my ($table, $description) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	$user->query_safe("SELECT cod3_sync('$table')");
	is( $user->query_safe("SELECT * FROM cod3_fds('$table', wait => false);" . status_of($table, 'state, rows')),
		$user->query_safe(qq{
			SELECT lhs, rhs FROM cod3_discover('$table', filter => 'tags @> ''{1}''');
			SELECT 'live', count(*) FROM $table WHERE tags @> '{1}'}),
		$description);
}

for my $capture (qw(trigger logical))
{
	my $table = "by_$capture";

	$user->query_safe(qq{
		CREATE TABLE $table (id int PRIMARY KEY, a int, b int, tags int[]);
		CREATE INDEX ON $table USING gin (tags) WITH (fastupdate = off);
		INSERT INTO $table SELECT n, n % 4, n % 2, ARRAY[n % 3] FROM generate_series(1, 9000) n;
		SELECT cod3_attach('$table', filter => 'tags @> ''{1}''', capture => '$capture')});
	agrees($table, "$capture: a build");
	$user->query_safe("UPDATE $table SET b = id % 3, tags = '{1}'");
	agrees($table, 'a large change');
	is($user->query_safe(status_of($table, 'rebuilds')), 1, 'which needs no rebuild');

	my $pid = $user->query_safe(status_of($table, 'worker_pid'));
	$user->query_safe(qq{
		SELECT cod3_attach('$table', 'failing', filter => '1 / (id - 5) = 0', capture => '$capture');
		SELECT pg_cancel_backend($pid);
		DELETE FROM $table WHERE id > 100});
	$user->query_safe(qq{
		DO \$\$BEGIN PERFORM cod3_sync('$table', 'failing'); EXCEPTION WHEN division_by_zero THEN END\$\$});
	$user->query_safe("SELECT cod3_detach('$table', 'failing')");
	agrees($table, 'an error');
	is($user->query_safe(status_of($table, 'worker_pid')), $pid, 'which does not end the worker');
}

$user->query_safe('ALTER TABLE by_trigger DISABLE TRIGGER ALL; ALTER TABLE by_trigger ENABLE TRIGGER ALL');
agrees('by_trigger', 'a trigger that the worker must enable for replication again');
$user->quit;
