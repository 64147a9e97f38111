# Checks and violations over postgres_fdw partitions, which count on servers that have no cod3.
use strict;
use warnings;

use Cod3Shards;
use Cod3Test;
use Test::More tests => 17;

my $node = start_node('hub');
my ($host, $port) = ($node->host, $node->port);
my $remote_log = sub { substr PostgreSQL::Test::Utils::slurp_file($node->logfile), $_[0] };

# Two partitions lie in another database, one of them with its columns in another order.
load_rows($node);
sql($node, 'CREATE DATABASE shards');
sql($node, q{
	CREATE TYPE mood AS ENUM ('low', 'high');
	CREATE TABLE part0 (
		tenant int, id int, token varchar(40), pair bigint, zip int, city text, price numeric, mood mood,
		weight float8, day date, same text, doc jsonb);
	CREATE TABLE part1 (LIKE part0)}, 'shards');
sql($node, qq{
	CREATE EXTENSION postgres_fdw;
	CREATE SERVER s0 FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '$host', port '$port', dbname 'shards');
	CREATE SERVER s1 FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '$host', port '$port', dbname 'shards');
	CREATE USER MAPPING FOR CURRENT_USER SERVER s0;
	CREATE USER MAPPING FOR CURRENT_USER SERVER s1;
	CREATE TABLE spread (LIKE plain) PARTITION BY LIST ((tenant % 3));
	CREATE FOREIGN TABLE part0 PARTITION OF spread FOR VALUES IN (0) SERVER s0;
	CREATE FOREIGN TABLE part1 (
		doc jsonb, same text, day date, weight float8, mood mood, price numeric, city text, zip int, pair bigint,
		token short, id int, tenant int) SERVER s1;
	ALTER TABLE spread ATTACH PARTITION part1 FOR VALUES IN (1);
	CREATE TABLE part2 PARTITION OF spread FOR VALUES IN (2);
	INSERT INTO spread TABLE plain});

answers_as_plain($node, 'spread', 'TABLE rule_calls', 'true', 'partitions answer as a local copy does, in its order');

for my $case (
	[ "cod3_check('spread', 'zip -> city', filter => 'id > 9')", qr/count\(\*\) FROM public.part1 WHERE .*id > 9.* GROUP BY/ ],
	[ "cod3_check('part1', 'zip -> city')", qr/count\(\*\) FROM public.part1 GROUP BY/ ],
	[ "cod3_check('spread', 'check(zip > 1)')", qr/count\(\*\) FILTER .* FROM public.part1/ ],
	[ "cod3_violations('spread', 'pair -> price')", qr/GROUP BY.*FROM public.part1 WHERE .*pair = ANY/s ])
{
	my $offset = -s $node->logfile;

	sql($node, "SELECT $case->[0]");
	like($remote_log->($offset), $case->[1], "the shards do the work of $case->[0]");
}

# What a shard could not do faithfully.
sql($node, q{
	CREATE FUNCTION is_small(int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 < 100; END'});
is(questions_of($node, q{
	SELECT cod3_check('spread', 'zip -> city', filter => 'is_small(id)');
	SELECT cod3_check('spread', 'check(is_small(id))');
	SELECT cod3_check('spread', 'zip -> mood');
	SET cod3.pushdown_min_rows = -1;
	SELECT cod3_check('spread', 'zip -> city')}), '', 'local functions, local types and the setting have rows read');
answers_as_plain($node, 'spread', q{VALUES ('cod3_violations(%1$L, ''zip -> city'', filter => ''is_small(id)'')'),
	('cod3_violations(%1$L, ''check(is_small(id))'')')}, 'true', 'with the same answers');

# Privileges and policies are those of the table that was named.
my $as_reader = 'SET ROLE reader; SELECT rows_checked FROM';
my $check = "cod3_check('spread', 'zip -> city', nulls => 'equal')";

sql($node, 'CREATE ROLE reader LOGIN; GRANT SELECT (zip, city) ON spread TO reader');
sql($node, "CREATE USER MAPPING FOR reader SERVER s$_ OPTIONS (user 'reader', password_required 'false')") for 0, 1;
sql($node, 'GRANT SELECT ON part0, part1 TO reader', 'shards');
is(sql($node, "$as_reader $check"), 600, 'a reader needs no privilege on the partitions');
sql($node, 'GRANT SELECT ON part0, part1, part2 TO reader');
like(questions_of($node, "$as_reader $check"), qr/^[^\n]*GROUP BY[^\n]*$/, 'and with one has the shards count');
like(error_of($node, "$as_reader cod3_check('spread', 'id -> city')"), qr/42501/, 'but no other columns');
sql($node, 'ALTER TABLE part2 ENABLE ROW LEVEL SECURITY');
is(sql($node, "$as_reader $check"), 600, "a partition's policies do not count");
sql($node, q{
	ALTER TABLE part2 DISABLE ROW LEVEL SECURITY;
	ALTER TABLE spread ENABLE ROW LEVEL SECURITY;
	CREATE POLICY few ON spread USING (id <= 50)});
is(sql($node, "$as_reader $check"), 50, "the table's do");
sql($node, 'ALTER TABLE spread DISABLE ROW LEVEL SECURITY');
sql($node, 'REVOKE SELECT ON part1 FROM reader', 'shards');
like(error_of($node, "$as_reader $check"), qr/42501.*part1/, 'and the shards are asked as the caller');

sql($node, "ALTER SERVER s1 OPTIONS (SET dbname 'missing')");
like(error_of($node, "SELECT $_('spread', 'zip -> city')"), qr/08001.*"s1"/, "$_ fails with a shard")
  for qw(cod3_check cod3_violations);
is(sql($node, "SELECT rows_checked FROM cod3_check('spread', 'unique(id)', filter => 'tenant % 3 = 0')"),
	sql($node, 'SELECT count(*) FROM part0'), 'unless the filter rules that shard out');

# Equal values that are spelled differently.
sql($node, q{
	ALTER SERVER s1 OPTIONS (SET dbname 'shards');
	TRUNCATE spread, plain;
	INSERT INTO plain (tenant, price, weight) VALUES (0, 1.50, 0), (0, 1.5, '-0'), (1, 1.500, 1), (2, 2, 0), (2, 2.0, '-0');
	INSERT INTO spread TABLE plain});
answers_as_plain($node, 'spread', q{VALUES ('cod3_violations(%1$L, ''price -> weight'')'),
	('cod3_check(%1$L, ''price -> weight'')')}, 'true', 'equal values are shown as they first came');
