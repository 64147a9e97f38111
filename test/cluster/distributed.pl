# The queries for a distributed table are plain SQL, so they and the merging of their answers run
# without Citus too.  Here its two catalogs are imitated, and call ordinary tables distributed.
use strict;
use warnings;

use Cod3Shards;
use Cod3Test;
use Test::More tests => 22;

my $node = start_node('imitation', 'allow_system_table_mods = on');

load_rows($node);
sql($node, q{
	INSERT INTO pg_extension VALUES (4000000000, 'citus', 10, 11, false, '0');
	CREATE TABLE pg_catalog.pg_dist_partition (logicalrelid regclass, partmethod "char", partkey text);
	CREATE TABLE pg_catalog.pg_dist_shard (logicalrelid regclass);
	ALTER EXTENSION citus ADD TABLE pg_dist_partition;
	ALTER EXTENSION citus ADD TABLE pg_dist_shard;

	-- By its first column.  A key is stored as the tree of a column, which an index's predicate can be too.
	CREATE PROCEDURE distribute(rel regclass, shards int) LANGUAGE sql AS $$
		INSERT INTO pg_dist_partition SELECT rel, 'h', indpred FROM pg_index WHERE indexrelid = 'model_index'::text::regclass;
		INSERT INTO pg_dist_shard SELECT rel FROM generate_series(1, shards)
	$$;
	CREATE TABLE model (first bool);
	CREATE INDEX model_index ON model (first) WHERE first;

	SET seed = 0.5;
	CREATE TABLE joined AS TABLE plain ORDER BY random();
	CREATE TABLE tallied AS TABLE joined;
	CREATE TABLE hashed AS TABLE joined;
	CALL distribute('joined', 128);
	CALL distribute('hashed', 32);
	CALL distribute('tallied', 0)});

# The number of shards decides how small groups meet, and which are small.
answers_as_plain($node, $_, 'TABLE distributed_calls', "call !~ 'violations'", "$_ groups give the local answers")
  for qw(joined hashed tallied);
like(questions_of($node, "SELECT cod3_check('joined', 'unique(id)')"), qr/a\.id = b\.id/, 'small groups are joined');
like(questions_of($node, "SELECT cod3_check('hashed', 'unique(id)')"), qr/array_agg/, 'or on fewer shards, hashed');
unlike(questions_of($node, "SELECT cod3_check('joined', 'city -> zip'), cod3_check('tallied', 'unique(id)')"),
	qr/^$|ERROR| b\./, 'large ones are not joined');
like(questions_of($node, "SELECT cod3_discover('joined', '{id, zip, city}')"), qr/shards ended/, 'discovery ends on the shards');
like(questions_of($node, "SELECT cod3_schema('joined')"), qr/a\.zip AS v1.*GROUP BY/, 'and a schema counts there');
is(questions_of($node, "SELECT cod3_discover('joined'), cod3_discover('joined', '{id, zip}', max_error => 0.1)"),
	'', 'documents and approximate answers have the rows read');

# Replaces the rows of the tables.
sub fill
{
	my ($columns, $select) = @_;

	sql($node, qq{
		TRUNCATE plain, joined, hashed;
		SELECT setseed(0.5);
		INSERT INTO plain ($columns) $select;
		INSERT INTO joined TABLE plain;
		INSERT INTO hashed TABLE plain});
}

# Few values, many NULLs and some copies of rows.
my $small = join ', ', map { "nullif(floor(random() * $_), 0)" } 9, 40, 6, 3, 30;

for my $rows (20, 300)
{
	fill('tenant, id, pair, zip, price', "SELECT $small FROM generate_series(1, $rows)");
	sql($node, "UPDATE $_ SET tenant = coalesce(tenant, 0)") for qw(plain joined hashed);
	sql($node, "INSERT INTO $_ SELECT * FROM $_ WHERE id = 1 AND zip IS NULL") for qw(plain joined hashed);
	answers_as_plain($node, $_, q{
		SELECT format('%s(%%1$L, ''{tenant, id, pair, zip, price, day}'', NULL, %s, %L)', function, size, nulls)
		FROM unnest('{cod3_discover, cod3_discover_keys}'::text[]) function, unnest('{equal, distinct}'::text[]) nulls,
			unnest('{2, 9}'::int[]) size}, 'true', "discovery among $rows random rows, $_")
	  for qw(joined hashed);
}

fill('tenant, pair, zip, price', 'SELECT i, i / 2, i % 3, (ARRAY[1.5, 1.50, 1.50, 2])[1 + i % 4] FROM generate_series(1, 21000) i');
answers_as_plain($node, $_, q{VALUES ('cod3_check(%1$L, ''pair -> zip'')'), ('cod3_violations(%1$L, ''unique(pair)'')'),
	('schema_of(%1$L)')}, 'false', "more conflicts than a query can name, and several spellings of a value, $_")
  for qw(joined hashed);

# The server's own hashes of these values collide in thousands.
fill('tenant, pair, price, day', "SELECT i, i * 4294967297, (1 - i % 2 * 2) * (i / 2 + 1), date '2020-01-01' + i FROM generate_series(1, 3000) i");
unlike(questions_of($node, "SELECT cod3_discover_keys('hashed', '{pair, price, day}')"), qr/^$|ERROR|ANY|given up/,
	'different values make no suspects');

sql($node, 'SET seed = 0.5; CREATE TABLE wide AS SELECT ' . join(', ', map { "floor(random() * 5) AS c$_" } 1 .. 12)
	  . " FROM generate_series(1, 400); CREATE TABLE wide_copy AS TABLE wide; CALL distribute('wide', 8)");
like(questions_of($node, "SELECT cod3_discover('wide')"), qr/was given up/, 'too many left sides are not verified');
is(sql($node, "SET cod3.pushdown_min_rows = 0; SELECT * FROM cod3_discover('wide')"),
	sql($node, "SELECT * FROM cod3_discover('wide_copy')"), 'and the rows are read instead');

# Under this filter each query sees other rows, as if the table were changing.
fill('tenant, id, pair, zip, same', "SELECT i / 4, i, i / 2, CASE WHEN i % 50 = 0 THEN -1 ELSE i / 2 % 7 END, 'x' FROM generate_series(1, 600) i");
sql($node, q{CREATE FUNCTION is_there(int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN random() < 0.7; END'});
my $changing = "SET seed = 0.5; SET cod3.pushdown_min_rows = 0; SELECT bool_and(%s) FROM generate_series(1, 20) n, LATERAL (%s) answer";
my $filter = "filter => 'is_there(id) AND ' || n || ' > 0'";

is( sql($node, sprintf $changing, 'violating_rows BETWEEN 0 AND rows_checked AND holds = (violating_rows = 0) AND error < 0.1',
		"SELECT * FROM cod3_check('joined', 'pair -> zip', $filter)"),
	't', 'while rows change, a verdict agrees with its counts');
is( sql($node, sprintf $changing, q{found @> '{"{id}pair", "{id}zip", "{}same"}' AND NOT found && '{"{zip}pair", "{pair}id"}'},
		"SELECT array_agg(lhs::text || rhs) AS found FROM cod3_discover('joined', '{id, pair, zip, same}', $filter)"),
	't', 'discovery finds what always holds, and nothing that never does');
is(sql($node, sprintf $changing, 'support = 1', "SELECT * FROM cod3_schema('joined', $filter) WHERE field IN ('id', 'zip', 'same')"),
	't', 'and a column without NULLs has full support');

sql($node, 'CREATE ROLE reader; GRANT SELECT (id) ON joined TO reader');
unlike(questions_of($node, "SET ROLE reader; SELECT cod3_check('joined', 'unique(id)')"), qr/^$|ERROR|tenant/,
	'a distribution column that the caller may not read is not used');
