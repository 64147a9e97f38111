# A search gives the same rows in the same order with workers as without, and stops when it must.
# The engine's own tests compare shared searches with brute force.
use strict;
use warnings;

use Cod3Test;
use Test::More;

my $node = start_node('parallel_search', 'max_worker_processes = 12', 'max_parallel_workers_per_gather = 3');

# Makes a table of fields that have a few values each, some of them NULL.
sub create_random
{
	my ($name, $nrows, $nfields, $spread) = @_;
	my $fields = join ', ', map { "nullif(floor(random() ^ 2 * ($spread + $_ % 7))::int, 3) AS c$_" } 1 .. $nfields;

	return sql($node, "SELECT setseed(0.5); CREATE TABLE $name AS SELECT $fields FROM generate_series(1, $nrows)");
}

my $alone = 'SET max_parallel_workers_per_gather = 0';
my $eager = 'SET parallel_setup_cost = 0';

create_random('long', 20_000, 15, 14);
create_random('wide', 100, 70, 60);
create_random('short', 50, 5, 4);
create_random('hopeless', 20_000, 60, 4);
sql($node, 'ALTER TABLE long ADD twin text; UPDATE long SET twin = c1');

for my $call ("cod3_discover('long')", "cod3_discover_keys('long')",
	"cod3_discover('long', max_lhs => 8, nulls => 'distinct')", "cod3_discover('wide', max_lhs => 3)",
	"cod3_discover('long', max_lhs => 3, max_error => 0.7)")
{
	my ($expected) = run_call($node, $call, $alone);
	my ($rows, $messages) = run_call($node, $call, $eager);

	cmp_ok((split /\|/, $expected)[0], '>', 100, "$call has many rows");
	is($rows, $expected, 'workers give the same');
	like($messages, qr/cod3_(search|sieve|approximate)_worker: launched 3 of 3/, 'and were launched');
}

create_random('narrow', 50_000, 7, 200);
for my $call ("cod3_discover('narrow')", "cod3_discover_keys('narrow', nulls => 'distinct')")
{
	my ($rows, $messages) = run_call($node, $call, $eager);

	is($rows, (run_call($node, $call, $alone))[0], "workers give the same for $call");
	like($messages, qr/cod3_sieve_worker: launched 3 of 3.*the sieve finished/s, 'and share the sieve');
}

my ($expected) = run_call($node, "cod3_discover('long')", $alone);
my ($count) = split /\|/, $expected;
my ($rows, $messages) = run_call($node, "cod3_discover('long')", 'RESET parallel_setup_cost');
ok($rows eq $expected && $messages =~ /a worker had a part in the search/, 'workers join a long search by default');
unlike((run_call($node, "cod3_discover('short')", 'RESET parallel_setup_cost'))[1],
	qr/cod3_search_worker/, 'a short search asks for none');

($rows, $messages) = run_call($node, "cod3_discover('long')", "$eager; SET cod3.max_results = $count");
is($rows, $expected, 'an answer of exactly cod3.max_results is given');
like(error_of($node, "$eager; SET cod3.max_results = @{[ $count - 1 ]}; SELECT FROM cod3_discover('long')"),
	qr/54000: cannot list more than/, 'and one more is refused');

is((run_call($node, "cod3_discover('long')", "$eager; SET cod3.max_memory = '${_}MB'"))[0], $expected, "the same within $_ MB")
  for 12, 18, 32;

like(error_of($node, "SET statement_timeout = '1s'; SELECT FROM cod3_discover('hopeless')"),
	qr/57014/, 'a search with workers can be cancelled');
eventually($node, "SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'parallel worker'", 'and they end');

$node->append_conf('postgresql.conf', 'max_worker_processes = 0');
$node->restart;
($rows, $messages) = run_call($node, "cod3_discover('long')", $eager);
ok($rows eq $expected && $messages =~ /cod3_search_worker: launched 0 of 3/, 'the leader does it all if no worker comes');

done_testing(29);
