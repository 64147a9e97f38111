# What the cluster tests share.
package Cod3Test;

use strict;
use warnings;

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use Test::More;

our @EXPORT = qw(start_node start_logical_node trust_plugin start_standby sql error_of create_monitored
  run_call is_current rebuilds_of eventually configure status_of open_session
  create_gate fill_disk_under_queue free_disk_under_queue);

# The superuser is not named after whoever runs the tests, who might share a name with one of their roles.
$ENV{PGUSER} = 'postgres';    ## no critic (RequireLocalizedPunctuationVars)
our @initdb_options = ("--username=$ENV{PGUSER}", '--encoding=UTF8', '--locale=C');

# Starts a server with these lines of configuration, and the extension in database "postgres".
sub start_node
{
	my ($name, @settings) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);

	$node->init(allows_streaming => 1, extra => \@initdb_options);
	$node->append_conf('postgresql.conf', join "\n", 'autovacuum = off', @settings);
	$node->start;
	sql($node, 'CREATE EXTENSION cod3');
	return $node;
}

# The same, ready for logical capture and logical replication.
sub start_logical_node
{
	my ($name, @settings) = @_;
	my $node = start_node($name, 'wal_level = logical', 'shared_buffers = 16MB', 'max_connections = 20',
		@settings);

	trust_plugin($node);
	return $node;
}

# Only some releases have the setting.
sub trust_plugin
{
	my ($node) = @_;

	configure($node, 'output_plugin_libraries', 'pgoutput, cod3')
	  if sql($node, "SELECT current_setting('output_plugin_libraries', true) IS NOT NULL") eq 't';
}

sub start_standby
{
	my ($primary) = @_;
	my $standby = PostgreSQL::Test::Cluster->new('standby');

	$primary->backup('base');
	$standby->init_from_backup($primary, 'base', has_streaming => 1);
	$standby->start;
	return $standby;
}

sub sql
{
	my ($node, $statements, $database) = @_;

	return $node->safe_psql($database // 'postgres', $statements);
}

# The number and digest of a call's rows, and what the server said on the way.
sub run_call
{
	my ($node, $call, $settings) = @_;
	my (undef, $rows, $messages) = $node->psql('postgres', "SET client_min_messages = debug1; $settings;
		SELECT count(*), md5(string_agg(r::text, '')) FROM $call AS r");

	return ($rows, $messages);
}

# The errors and warnings of some statements, with their codes.  A hang ends in an error too.
sub error_of
{
	my ($node, $statements, $database) = @_;
	my (undef, undef, $errors) = $node->psql($database // 'postgres',
		"\\set VERBOSITY verbose\nSET statement_timeout = '15s';\n$statements");

	return $errors;
}

# Creates a filter, gate(a), that holds up the worker while a session has advisory lock 1, and slows
# it down on negative numbers while one has lock 2.  Returns a query that tells when the worker sleeps.
sub create_gate
{
	my ($node) = @_;

	sql($node, q{
		CREATE FUNCTION gate(a int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS $$
		BEGIN
			WHILE NOT pg_try_advisory_xact_lock_shared(1) LOOP
				PERFORM pg_sleep(0.01);
			END LOOP;
			IF a < 0 AND NOT pg_try_advisory_xact_lock_shared(2) THEN
				PERFORM pg_sleep(0.001);
			END IF;
			RETURN true;
		END $$});
	return "SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'cod3 worker' AND wait_event = 'PgSleep'";
}

# A table in which a -> b holds, with a live monitor.
sub create_monitored
{
	my ($node, $table, $database, $capture) = @_;

	$capture //= 'trigger';
	sql($node, qq{
		CREATE TABLE $table (a int, b int, c text);
		ALTER TABLE $table REPLICA IDENTITY FULL;
		INSERT INTO $table VALUES (1, 1, 'x'), (2, 1, 'y'), (3, 2, 'y');
		SELECT cod3_attach('$table', capture => '$capture');
		SELECT cod3_sync('$table')}, $database);
}

# One test: a table's default monitor has published what discovery finds, from as many rows.
sub is_current
{
	my ($node, $table, $description, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my ($published, $expected) = split /\n--\n/, sql($node, qq{
		SET statement_timeout = '60s';
		SELECT cod3_sync('$table', 'default') \\gset
		SELECT lhs, rhs FROM cod3_fds('$table', wait => false);
		SELECT rows FROM cod3_monitors WHERE rel = '$table'::regclass AND monitor = 'default';
		\\echo --
		SELECT lhs, rhs FROM cod3_discover('$table');
		SELECT count(*) FROM $table}, $database);

	is($published, $expected, $description);
}

# How often a table's default monitor has read it, once it is current.
sub rebuilds_of
{
	my ($node, $table) = @_;

	return sql($node, "SELECT cod3_sync('$table', 'default') \\gset\n" . status_of($table, 'rebuilds'));
}

# One test: a query comes to return true.
sub eventually
{
	my ($node, $query, $description, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	local $PostgreSQL::Test::Utils::timeout_default = 30;

	ok($node->poll_query_until($database // 'postgres', $query), $description);
}

# A query for an expression on the row of a table's default monitor.
sub status_of
{
	my ($table, $expression) = @_;

	return "SELECT $expression FROM cod3_monitors WHERE rel = '$table'::regclass AND monitor = 'default'";
}

# Changes a setting for all later sessions.
sub configure
{
	my ($node, $name, $value) = @_;

	$node->append_conf('postgresql.conf', "$name = '$value'");
	$node->reload;
	$node->poll_query_until('postgres', "SELECT current_setting('$name', true)", $value)
	  or die "$name did not become $value";
}

# A session that has run some statements, and stays open until its quit.
sub open_session
{
	my ($node, $statements) = @_;
	my $session = $node->background_psql('postgres');

	$session->query_safe($statements);
	return $session;
}

# Empties the queue, and puts in place of its file a device to which every write fails with ENOSPC.
sub fill_disk_under_queue
{
	my ($node) = @_;
	my $session = open_session($node, 'BEGIN; TRUNCATE cod3.queue');
	my $file = $node->data_dir . '/' . $session->query_safe("SELECT pg_relation_filepath('cod3.queue')");

	unlink $file and symlink '/dev/full', $file or die "could not replace $file: $!";
	$session->query_safe('COMMIT');
	$session->quit;
}

# Processes that have the device open let go of it when the queue gets a new file.
sub free_disk_under_queue
{
	my ($node) = @_;
	my $file = $node->data_dir . '/' . sql($node, "SELECT pg_relation_filepath('cod3.queue')");
	my $session = open_session($node, 'BEGIN; TRUNCATE cod3.queue');

	unlink $file or die "could not remove $file: $!";
	$session->query_safe('COMMIT');
	$session->quit;
}

1;
