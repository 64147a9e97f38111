# Citus and TimescaleDB write rows where capture cannot follow, so monitors refuse or fail visibly.
# Each part is skipped on a server that lacks its extension.
use strict;
use warnings;

use Cod3Shards;
use Cod3Test;
use Test::More tests => 28;

my $node = start_logical_node('others');
my $holds = "SELECT holds FROM cod3_watches WHERE rel = '%s'::regclass";

# Returns whether the server has the extension, which is then created.
sub load_extension
{
	my ($name, @settings) = @_;

	return 0 unless sql($node, "SELECT count(*) FROM pg_available_extensions WHERE name = '$name'");
	$node->append_conf('postgresql.conf', join "\n", "shared_preload_libraries = '$name'", @settings);
	$node->restart;
	sql($node, "CREATE EXTENSION $name");
	return 1;
}

# Two tests, one for each kind of capture.
sub is_refused
{
	my ($table, $cause, $description) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	like(error_of($node, "SELECT cod3_attach('$table', capture => '$_')"),
		qr/55000.*$cause.*HINT:.*cod3_discover/s, "$description is refused $_ capture")
	  for qw(trigger logical);
}

# Three tests, of a watched table that an extension takes over.
sub fails_after
{
	my ($table, $capture, $statement, $cause) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	create_monitored($node, $table, 'postgres', $capture);
	sql($node, "SELECT cod3_watch('$table', 'ab', 'a -> b'); SELECT cod3_sync('$table')");
	sql($node, "$statement; INSERT INTO $table VALUES (1, 2, 'z')");
	like(error_of($node, "SELECT cod3_fds('$table')"), qr/55000.*$cause/, "a reader of $table gets an error");
	like(sql($node, status_of($table, 'state, last_error')), qr/^failed\|.*$cause/, 'the monitor has failed');
	is(sql($node, sprintf $holds, $table), '', 'and its watch does not hold');
}

SKIP:
{
	skip 'Citus is not installed', 17
	  unless load_extension('citus', 'citus.enable_statistics_collection = off', 'citus.shard_count = 2',
		'citus.enable_unsafe_triggers = on', "citus.local_hostname = '${\ $node->host}'");

	sql($node, q{
		CREATE EXTENSION IF NOT EXISTS citus_columnar;
		CREATE TABLE distributed (a int PRIMARY KEY, b int);
		CREATE TABLE reference (a int PRIMARY KEY, b int);
		CREATE TABLE columns (a int PRIMARY KEY, b int) USING columnar;
		SELECT create_distributed_table('distributed', 'a');
		SELECT create_reference_table('reference')});
	is_refused('distributed', 'shards', 'a distributed table');
	is_refused('reference', 'shards', 'a reference table');
	is_refused('columns', 'columnar', 'a columnar table');
	fails_after('decoded', 'logical', "SELECT create_distributed_table('decoded', 'a')", 'shards');
	fails_after('packed', 'logical', 'ALTER TABLE packed SET ACCESS METHOD columnar', 'columnar');

	# Citus itself refuses a table whose trigger depends on an extension.
	fails_after('triggered', 'trigger', q{
		SELECT format('ALTER TRIGGER %I ON triggered NO DEPENDS ON EXTENSION cod3', tgname)
		FROM pg_trigger WHERE tgrelid = 'triggered'::regclass \gexec
		SELECT create_distributed_table('triggered', 'a')}, 'shards');

	create_monitored($node, 'local');
	like(error_of($node, 'ALTER TABLE local SET ACCESS METHOD columnar'),
		qr/55000.*cod3_detach/s, 'a table with the trigger cannot become columnar');
	sql($node, "INSERT INTO local VALUES (1, 2, 'z')");
	is_current($node, 'local', 'an ordinary table beside them is monitored');
	sql($node, 'DROP EXTENSION citus, citus_columnar CASCADE');
}

SKIP:
{
	skip 'TimescaleDB is not installed', 11 unless load_extension('timescaledb', 'timescaledb.telemetry_level = off');

	sql($node, q{
		CREATE TABLE hyper (a int PRIMARY KEY, b int);
		SELECT create_hypertable('hyper', by_range('a', 10))});
	is_refused('hyper', 'hypertable', 'a hypertable that has no chunk yet');
	is_refused(sql($node, "INSERT INTO hyper VALUES (1, 1); SELECT show_chunks('hyper')"), 'chunk', 'a chunk');
	fails_after('late', 'trigger', "SELECT create_hypertable('late', by_range('a', 10), migrate_data => true)",
		'hypertable');

	# Calls read a hypertable as any other table, in the order of its chunks.
	load_rows($node);
	sql($node, q{
		CREATE TABLE readings (LIKE plain);
		SELECT create_hypertable('readings', by_range('id', 200));
		INSERT INTO readings TABLE plain});
	answers_as_plain($node, 'readings', 'TABLE distributed_calls', "call !~ 'violations'", 'a hypertable answers as a copy does');
	is( sql($node, q{
			ALTER TABLE readings SET (timescaledb.compress, timescaledb.compress_segmentby = 'zip');
			SELECT count(compress_chunk(chunk)) FROM show_chunks('readings', older_than => 400) chunk}),
		2, 'some of its chunks are compressed');
	answers_as_plain($node, 'readings', 'TABLE distributed_calls', "call !~ 'violations'", 'and it still does');
	is( sql($node, q{
			SET search_path = public, _timescaledb_internal;
			SELECT bool_or(rel = 'readings'::regclass), string_agg(DISTINCT rel::text, ' ') FILTER (WHERE rel::text ~ '^_|chunk')
			FROM cod3_suggest()}),
		't|', 'a search of all tables passes over the chunks');
}
