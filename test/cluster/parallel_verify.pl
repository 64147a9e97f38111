# Beyond memory, discovery gives the same rows with workers as with room and without them, and leaves
# no files.  test/pgtap/discover_spill.sql compares the same work in one process with brute force.
use strict;
use warnings;

use Cod3Test;
use Test::More;

my $node = start_node('parallel_verify', 'max_worker_processes = 12', 'max_parallel_workers_per_gather = 3');

my $roomy = 'SET max_parallel_workers_per_gather = 0';
my $tight = "SET parallel_setup_cost = 0; SET cod3.max_memory = '12MB'";
my $no_files = 'SELECT count(*) = 0 FROM pg_ls_dir(\'base/pgsql_tmp\')';

# Some dependencies have few groups and some many, and some fail on a single pair of rows.
sql($node, <<'SQL');
SELECT setseed(0.5);
CREATE TABLE t AS
SELECT n % 119999 AS nearly_key, n / 3 AS run, hashint4(n / 3) & 1023 AS of_run, n % 50 AS few,
       n % 50 / 7 AS of_few, CASE n WHEN 100003 THEN -1 ELSE n % 50 % 5 END AS nearly_of_few,
       CASE WHEN random() < 0.1 THEN n END AS sparse, floor(random() * 3000) AS a, floor(random() * 5000) AS b,
       jsonb_strip_nulls(jsonb_build_object('z', n % 7000, 'late', CASE WHEN n > 60000 THEN n / 2 END)) AS doc
FROM generate_series(1, 120000) AS n
SQL

for my $call ("cod3_discover('t')", "cod3_discover_keys('t')", "cod3_discover('t', nulls => 'distinct', max_lhs => 2)")
{
	my ($expected) = run_call($node, $call, $roomy);
	my ($count) = split /\|/, $expected;
	my ($rows, $messages) = run_call($node, $call, $tight);

	cmp_ok($count, '>', 10, "$call has rows");
	is($rows, $expected, 'workers give the same');
	like($messages, qr/cod3_verify_worker: launched 3 of 3/, 'and were launched');
	is((run_call($node, $call, "$tight; SET cod3.max_results = $count"))[0], $expected, 'also at cod3.max_results');
}
is(sql($node, $no_files), 't', 'no file is left');

like(error_of($node, "$tight; SET temp_file_limit = '1MB'; SELECT FROM cod3_discover('t')"),
	qr/53400/, 'the files count against temp_file_limit');
eventually($node, $no_files, 'and are gone after the error');

my $fields = join ', ', map { "floor(random() * 8) AS c$_" } 1 .. 24;
sql($node, "CREATE TABLE slow AS SELECT $fields FROM generate_series(1, 60000)");
like(error_of($node, "$tight; SET statement_timeout = '1s'; SELECT FROM cod3_discover('slow')"),
	qr/57014/, 'a call can be cancelled');
eventually($node, $no_files, 'and its files are gone');

my ($expected) = run_call($node, "cod3_discover('t')", $roomy);
$node->append_conf('postgresql.conf', 'max_worker_processes = 0');
$node->restart;
my ($rows, $messages) = run_call($node, "cod3_discover('t')", $tight);
ok($rows eq $expected && $messages =~ /cod3_verify_worker: launched 0 of 3/, 'the leader does it all if no worker comes');

done_testing(18);
