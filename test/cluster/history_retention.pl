# History is bounded by size and by age, and never passes off a part of itself as the whole.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 25;

my $node = start_node('primary', 'cod3.history_max_size = 8kB');
create_monitored($node, 't');
my $holds = sql($node, "SELECT * FROM cod3_fds('t')");
my $early = sql($node, 'SELECT clock_timestamp()');
my $churn = "INSERT INTO t VALUES (1, 2, 'z'); SELECT cod3_sync('t');
	DELETE FROM t WHERE c = 'z'; SELECT cod3_sync('t');";

sub refuses_time
{
	my ($table, $time, $description) = @_;

	like(error_of($node, "SELECT cod3_$_ => '$time')"), qr/22023.*HINT.*cod3\.history_retention/s,
		"$description: $_")
	  for map { sprintf $_, $table } q{fds('%s', as_of}, q{history('%s', since},
	  q{schema_changes('%s', since}, q{fd_counts('%s', since}, q{stability('%s', since};
	return;
}

sql($node, $churn x 60);
my $recent = sql($node, 'SELECT clock_timestamp()');
sql($node, $churn x 3);
cmp_ok(sql($node, 'SELECT sum(size) FROM cod3.history WHERE changes IS NOT NULL'),
	'<=', 8192, 'a churning monitor stays within the size');
refuses_time('t', $early, 'a time that was dropped for size');
is(sql($node, "SELECT * FROM cod3_fds('t', as_of => '$recent')"), $holds, 'a recent time is known');
is(sql($node, "SELECT count(*) FROM cod3_fd_counts('t', since => '$recent')"), 6, 'with all since');
like(error_of($node, "SELECT cod3_history('t')"), qr/NOTICE.*kept only after/, 'all that is kept comes with a notice');

my $columns = join ', ', map { "floor(random() * 4) AS c$_" } 1 .. 18;
sql($node, "SELECT setseed(0.1); CREATE TABLE wide AS SELECT $columns FROM generate_series(1, 40);
	SELECT cod3_attach('wide'); SELECT cod3_sync('wide')");
my $before = sql($node, 'SELECT clock_timestamp()');
sql($node, "DELETE FROM wide WHERE c1 < 2; SELECT cod3_sync('wide')");
is( sql($node, "SELECT count(*), count(changes), min(h.size) > 8192 FROM cod3.history h
		JOIN cod3.monitor m ON m.id = h.monitor WHERE table_name = 'wide'"),
	'1|0|t', 'a change that is larger than the limit leaves only a stub');
refuses_time('wide', $before, 'a time before it');
is( sql($node, "SELECT * FROM cod3_fds('wide', as_of => now())"),
	sql($node, "SELECT lhs, rhs FROM cod3_discover('wide')"),
	'a time after it is known');

configure($node, 'cod3.history_retention', '1s');
sql($node, 'SELECT pg_sleep(1)');
$node->reload;
eventually($node, 'SELECT count(*) = 2 AND count(changes) = 0 FROM cod3.history',
	'old entries go while the tables are idle');
refuses_time('t', $recent, 'a time that was dropped for age');
is(sql($node, "SELECT * FROM cod3_fds('t', as_of => now())"), $holds, 'the time since the last change stays known');

# A reader is also told when something is kept but withheld.
$node->append_conf('postgresql.conf', "cod3.history_retention = '1h'");
$node->restart;
create_monitored($node, 'narrowed');
sql($node, 'ALTER TABLE narrowed DROP c; CREATE ROLE late_reader; GRANT SELECT ON narrowed TO late_reader');
my $read_history = "SELECT count(*) FROM cod3_history('narrowed')";
like(error_of($node, "SET ROLE late_reader; $read_history"),
	qr/NOTICE.*leaving out the values and paths of dropped columns/, 'history says that it leaves out a dropped column');
is(error_of($node, $read_history), '', 'but not to a superuser');
