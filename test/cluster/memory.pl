# The limits on memory hold for the real memory of a process: in every function, and in a worker with
# every kind of monitor.  strain.sql has the trials.
use strict;
use warnings;

use Cod3Test;
use FindBin;
use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'only Linux tells the peak memory of a process' unless -e '/proc/self/status';

# In megabytes.  The allowance is for what the manual says that the limits do not cover.
my $limit = 16;
my $allowance = 12;

my $node = start_logical_node(
	'memory', 'shared_buffers = 2MB', 'jit = off', 'client_min_messages = error', 'log_statement = none',
	"cod3.wordnet_directory = ''", "cod3.max_memory = ${limit}MB", "cod3.monitor_max_memory = ${limit}MB");
sql($node, join "\n", '\set scale 1', map { slurp_file("$FindBin::RealBin/$_.sql") } qw(calls strain));

my %codes;
for my $trial (split /\n/, sql($node, 'SELECT function, kind, name, statement FROM trials'))
{
	my ($function, $kind, $name, $statement) = split /\|/, $trial;
	my ($code, $megabytes) = split /\|/, sql($node, $statement);

	# A function may need a monitor, or one that has not failed.
	my $ended_well = $code =~ /^(00000|54000|55000)$/;
	ok($ended_well && $megabytes <= $limit + $allowance, $name) or diag "code $code, $megabytes MB";
	$codes{ $function eq 'cod3_alter' ? "a $kind monitor" : $function }{$code}++;
}

# A trial that is refused before it begins shows nothing.
ok($codes{$_}{'00000'}, "$_ did its work in some trial") for sort keys %codes;
ok($codes{$_}{'54000'}, "$_ met a limit in some trial")
  for 'cod3_discover', 'cod3_replay', map { "a $_ monitor" } qw(discovery logical window watches cleaner overseer);

# Listing a rule's violations takes no more memory than checking it, but for the rows of the result.
for my $shape ([ 'few groups', 2_000_000, 'i % 1000', 'i % 3' ], [ 'many groups', 150_000, 'i / 2', 'i / 2 + i % 100 / 99' ])
{
	my ($name, $rows, $left, $right) = @$shape;
	my %peak;

	sql($node, "CREATE OR REPLACE VIEW counted AS SELECT $left AS a, $right AS b FROM (SELECT generate_series(1, $rows) AS i) AS s");
	for my $function (qw(cod3_check cod3_violations))
	{
		my $warm_up = "DO \$\$ BEGIN PERFORM cod3_violations('strain.large_answer', 'a -> b'); END \$\$";
		my $call = "CALL try_call('$function(''counted'', ''a -> b'')', NULL, NULL)";

		(my $code, $peak{$function}) = split /\|/, sql($node, "$warm_up; $call");
		is($code, '00000', "$function works on $name");
	}
	cmp_ok($peak{cod3_violations}, '<=', $peak{cod3_check} + 2, "and both take the same memory");
}

done_testing(759);
