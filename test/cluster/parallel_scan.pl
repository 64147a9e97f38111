# Parallel workers read and code a table, and the answers are those of a serial scan.
use strict;
use warnings;

use Cod3Test;
use FindBin;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node(
	'parallel_scan', 'max_worker_processes = 40', 'max_parallel_workers = 32', 'jit = off',
	'min_parallel_table_scan_size = 0', 'max_parallel_workers_per_gather = 3', 'log_statement = none',
	'statement_timeout = 60s');
sql($node, slurp_file("$FindBin::RealBin/parallel_scan.sql"));

# Returns a query's rows, how many workers its scans launched, and how many rows those read.
sub run_query
{
	my ($query, $setup) = @_;
	my ($status, $rows, $messages) = $node->psql('postgres', "$setup;\nSET client_min_messages = debug1;\n$query");
	my ($launched, $read) = (0, 0);

	die $messages if $status != 0 || $messages =~ /WARNING/;
	$launched += $_ for $messages =~ /cod3_scan_\w+: launched (\d+)/g;
	$read += $_ for $messages =~ /workers read (\d+)/g;
	return ($rows, $launched, $read);
}

sub serial_rows
{
	my ($query, $setup) = @_;
	my ($rows, $launched) = run_query($query, "$setup; SET max_parallel_workers_per_gather = 0; RESET cod3.max_memory");

	die "no rows from $query" if $rows eq '';
	die "workers for $query" if $launched > 0;
	return $rows;
}

# One test: workers read some rows, and the result is the serial one.  Returns that result.
sub same_with_workers
{
	my ($name, $query, $setup) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my ($rows, $read);

	$setup //= '';
	for (my $pause = 0.03; !$read && $pause < 10; $pause *= 4)
	{
		($rows, undef, $read) = run_query($query, "$setup; SET test.pause = $pause");
	}
	is($read ? $rows : 'workers read nothing', serial_rows($query, $setup), $name);
	return $rows;
}

# One test: no worker is launched, and the result is the serial one.
sub stays_serial
{
	my ($name, $query, $setup) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my ($rows, $launched) = run_query($query, $setup // '');

	is($launched ? 'workers were launched' : $rows, serial_rows($query, $setup // ''), $name);
}

sub discover
{
	my ($table, @arguments) = @_;

	return "SELECT * FROM cod3_discover(" . join(', ', "'$table'", "filter => 'head_start(id)'", @arguments) . ')';
}

for my $table (qw(plain odd_types parted))
{
	is( same_with_workers("$table: single fields", discover($table, 'max_lhs => 1') . ' ORDER BY lhs, rhs'),
		sql($node, "SELECT *, 0 FROM brute_force('$table') ORDER BY lhs, rhs"),
		"$table: as brute force has it");
	same_with_workers("$table: all dependencies", discover($table));
}
for my $table (qw(plain odd_types parted large_values))
{
	same_with_workers("$table: schema", "SELECT * FROM cod3_schema('$table', filter => 'head_start(id)')");
}
for my $rule ('a -> broken', 'sparse -> b', 'unique(token)', 'not_null(sparse)', 'check(a < 490)')
{
	for my $function (qw(cod3_check cod3_violations))
	{
		same_with_workers("$function of $rule", "SELECT * FROM $function('plain', '$rule', filter => 'head_start(id)')");
	}
}
same_with_workers('a count of rows', "SELECT * FROM cod3_check('plain', 'row_count(20000, null)', filter => 'head_start(id)')");
same_with_workers('the spellings in violations',
	"SELECT * FROM cod3_violations('odd_types', 'amount, word, padded, span, zero -> id', filter => 'head_start(id)')");
same_with_workers("cod3_$_) beyond memory", "SELECT * FROM cod3_$_, filter => 'head_start(id)')", "SET cod3.max_memory = '8MB'")
  for "schema('long'", "violations('long', 'token -> id'";
same_with_workers('dependencies with their errors', discover('plain', 'max_error => 0.01'));
same_with_workers('rules', "SELECT * FROM cod3_rules('odd_types', filter => 'head_start(id)')");
same_with_workers('keys', discover('plain', "nulls => 'distinct'") =~ s/discover/discover_keys/r);
same_with_workers('one worker', discover('plain'), 'SET max_parallel_workers_per_gather = 1');
same_with_workers('32 workers', discover('plain'), 'SET max_parallel_workers_per_gather = 32');
same_with_workers('a view that computes and filters', discover('computed'));
same_with_workers('partitions that are pruned as the scan starts', discover('recent'));
same_with_workers('a partition that is read by an index', discover('indexed_part'));
same_with_workers('a parent with rows of its own', discover('parent'));
same_with_workers('documents', discover('documents', 'max_lhs => 2'));
same_with_workers('some paths', discover('documents', q{fields => '{doc.n,doc.items,text_doc}', exclude => '{text_doc.b}'}));
same_with_workers('elements', discover('documents', q{each => 'doc.items[*]'}, 'max_lhs => 2'));
same_with_workers('more elements than a part holds', discover('long_arrays', q{each => 'doc[*]'}));
same_with_workers('a table that does not fit', discover('long'), "SET cod3.max_memory = '8MB'");
same_with_workers('values too large for a worker', discover('large_values'), "SET cod3.max_memory = '16MB'");

is( same_with_workers(
		"the caller's own changes", discover('plain', "fields => '{a,b}'"),
		'BEGIN; UPDATE plain SET b = -a WHERE id > 1; DELETE FROM plain WHERE id > 1 AND a = (SELECT a FROM plain WHERE id = 1)'),
	"{a}|b|0\n{b}|a|0", 'are seen by workers');

my $session = $node->background_psql('postgres');
$session->query_safe('BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY');
my $import = "BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '" . $session->query_safe('SELECT pg_export_snapshot()') . "'";
my $before = serial_rows(discover('changing'), '');
sql($node, 'UPDATE changing SET b = id WHERE id % 100 = 0');
isnt(serial_rows(discover('changing'), ''), $before, 'a later change alters the answer');
is(same_with_workers('an older snapshot', discover('changing'), $import), $before, 'does not see it');
$session->quit;

like(
	same_with_workers(
		'a serializable transaction',
		discover('parted') . q{; SELECT relation::regclass::text FROM pg_locks
		                         WHERE mode = 'SIReadLock' AND pid = pg_backend_pid() ORDER BY 1; ROLLBACK},
		'BEGIN ISOLATION LEVEL SERIALIZABLE'),
	qr/^parted_2$/m, 'has also read the partition that is empty');

like(same_with_workers('row security and granted columns', discover('secured', "fields => '{id,a,b}'"), 'SET ROLE reader'),
	qr/^\{a\}\|b\|/m, 'hide the rows that break a dependency');
like(error_of($node, 'SET ROLE reader; ' . discover('secured')), qr/42501/, 'a column that is not granted is refused');

stays_serial('a small table', discover('plain'), "SET min_parallel_table_scan_size = '8MB'");
stays_serial('no worker to be had', discover('plain'), 'SET max_parallel_workers = 0');
stays_serial('little memory', discover('plain'), "SET cod3.max_memory = '2MB'");
stays_serial('parallel_workers of 0', discover('plain'), 'BEGIN; ALTER TABLE plain SET (parallel_workers = 0)');
stays_serial('a temporary table', discover('copy'), 'CREATE TEMPORARY TABLE copy AS TABLE plain');
stays_serial('an unsafe filter', "SELECT * FROM cod3_discover('plain', filter => 'unsafe(id)')");
stays_serial('an unsafe policy', discover('secured', "fields => '{id,a,b}'"), 'SET ROLE unsafe_reader');
stays_serial('a call in parallel mode', 'SELECT checked_in_parallel()',
	"SELECT set_config(name, 'on', false) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query')");
stays_serial('a view that joins', discover('joined'));
stays_serial("a type with unsafe functions, in column $_", discover('unsafe_types', "fields => '{id,$_}'"))
  for qw(bare listed nested);
is((run_query(discover('changing'), "SET min_parallel_table_scan_size = '384kB'"))[1],
	sql($node, "SELECT pg_relation_size('changing') / (384 * 1024)"), 'the size of the table limits the workers');

like(error_of($node, "SET test.pause = 1; SELECT cod3_discover('plain', filter => 'head_start(id) AND 1 / (id - 11000) < 2')"),
	qr/22012.*parallel worker/s, "a worker's error is the call's");
like(error_of($node, "SET test.pause = 5; SET statement_timeout = 300; " . discover('long')), qr/57014/, 'a call can be cancelled');
eventually($node, "SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'parallel worker'", 'and its workers go');

SKIP:
{
	skip 'prlimit is needed to limit shared memory', 2 unless -x '/usr/bin/prlimit';

	# A segment is a file, so a limit on the size of files refuses it as a full /dev/shm does.
	my $limit = "SELECT pg_backend_pid() AS pid \\gset\n\\setenv BACKEND :pid\n\\! prlimit --pid \$BACKEND --fsize=%d\n";

	sql($node, 'CHECKPOINT');
	stays_serial('no room in shared memory', discover('plain'), sprintf $limit, 100_000);
	is((run_query(discover('plain'), sprintf $limit, 3_000_000))[1], 1, 'little room in shared memory makes for fewer workers');
}

done_testing();
