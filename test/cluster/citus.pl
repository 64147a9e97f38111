# A coordinator and two workers.  test/cluster/distributed.pl has the cases that need no Citus.
use strict;
use warnings;

use Cod3Shards;
use Cod3Test;
use PostgreSQL::Test::Cluster;
use Test::More;

my $coordinator = start_node('coordinator');

plan skip_all => 'Citus is not installed'
  unless sql($coordinator, "SELECT count(*) FROM pg_available_extensions WHERE name = 'citus'");
plan tests => 25;

my @workers = map { start_node("worker$_") } 1, 2;

for my $node ($coordinator, @workers)
{
	$node->append_conf('postgresql.conf', qq{
		shared_preload_libraries = citus
		max_connections = 60
		max_prepared_transactions = 60
		jit = off
		citus.enable_statistics_collection = off
		citus.node_conninfo = 'sslmode=disable'
		citus.local_hostname = '${\ $node->host}'
		citus.shard_count = 4
		citus.max_cached_conns_per_worker = 4
		citus.repartition_join_bucket_count_per_node = 1});
	$node->restart;
	sql($node, 'CREATE EXTENSION citus');
	sql($coordinator, sprintf "SELECT %s('%s', %d)",
		$node == $coordinator ? 'citus_set_coordinator_host' : 'citus_add_node', $node->host, $node->port);
}

# So that the nodes give different OIDs to an enum's labels.
sql($workers[0], 'SELECT lo_create(0) FROM generate_series(1, 7)');
load_rows($coordinator);
sql($coordinator, q{
	CREATE TABLE spread (gone int, LIKE plain);
	ALTER TABLE spread DROP gone;
	SELECT create_distributed_table('spread', 'tenant');
	INSERT INTO spread TABLE plain});

# Queries are slow to set up, so only a part of the calls is made.
answers_as_plain($coordinator, 'spread', "SELECT * FROM distributed_calls WHERE call ~ 'schema' OR hashtext(call) & 3 = 0",
	"call !~ 'violations'", 'a distributed table answers as a local copy does');
like(questions_of($coordinator, "SELECT cod3_check('spread', 'unique(id)')"), qr/array_agg/, 'its nodes send hashes');
like(questions_of($coordinator, "SET cod3.repartition_min_shards = 4; SELECT cod3_check('spread', 'unique(id)')"),
	qr/a\.id = b\.id/, 'unless there are shards enough for a join');
like(questions_of($coordinator, "SELECT cod3_discover('spread', '{id, zip, mood}')"), qr/shards ended/,
	'and its nodes verify candidates');
is( sql($coordinator, q{
		CREATE TABLE found (lhs text[], rhs text);
		DO $$ BEGIN PERFORM create_distributed_table('found', 'rhs'); END $$;
		INSERT INTO found SELECT lhs, rhs FROM cod3_discover('plain', '{id, zip, city}');
		SELECT count(*) > 0, count(*) = count(found.rhs)
		FROM found RIGHT JOIN cod3_discover('plain', '{id, zip, city}') USING (lhs, rhs)}),
	't|t', 'an answer can fill a distributed table and be joined with it');

my $duplicates = "SET cod3.pushdown_min_rows = 0; SELECT violating_rows FROM cod3_check('spread', 'unique(id)')";

is(sql($coordinator, "BEGIN; INSERT INTO spread (tenant, id) VALUES (77, 1); $duplicates; $duplicates; ROLLBACK"),
	"2\n2", "they see the caller's own writes");
is(sql($coordinator, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; $duplicates; COMMIT"), 0, 'and need to make none');
is(sql($workers[0], $duplicates), 0, 'a worker can be asked too');
is( sql($coordinator, q{
		SET cod3.pushdown_min_rows = 0; SET datestyle = 'SQL, DMY'; SET extra_float_digits = -10;
		SELECT differs('cod3_check(%1$L, ''weight -> zip'', filter => ''day < ''''2020-02-03'''''')', 'spread')}),
	'f', 'constants reach the nodes whole under any settings');

# Fifty pairs of rows agree on all but "k", and some of their equal values look different.
sql($coordinator, "CREATE TYPE label AS ENUM (" . join(', ', map { "'v$_'" } 0 .. 949) . ')');
sql($coordinator, q{
	CREATE TABLE kinds AS
	SELECT i AS k, ('v' || n)::label AS "My label", E'it''s\\\\' || n AS string, round(n - 25, i / 950) AS amount,
		timestamptz '2020-01-01' + n * interval '1 day' AS moment, md5(n::text)::uuid AS code,
		(n || repeat(' ', i / 950))::bpchar AS padded, (n - 1) * CASE WHEN i = 1 THEN -1 ELSE 1 END::float8 AS ratio,
		CASE WHEN i < 950 THEN n * interval '1 day' ELSE n * interval '24 hours' END AS span
	FROM generate_series(1, 1000) i, LATERAL (SELECT i % 950 AS n) n;
	SELECT create_distributed_table('kinds', 'k')});
my $by_type = q{
	SET cod3.pushdown_min_rows = 0; SET standard_conforming_strings = off;
	SELECT string_agg(DISTINCT violating_rows::text, ',') FROM unnest(ARRAY[%s]) rule, cod3_check('kinds', rule)};

is( sql($coordinator, sprintf $by_type, join ', ', map { ("'unique($_)'", "'$_ -> k'") } '"My label"',
		qw(string amount moment code padded ratio span)),
	100, 'equal values have one hash on all nodes');
is(sql($coordinator, sprintf $by_type, join ', ', map { "'code -> $_'" } '"My label"', qw(string amount padded ratio span)),
	0, 'and are equal as a right side');
is(sql($coordinator, 'SET cod3.repartition_min_shards = 0;' . sprintf $by_type, q{'unique("My label")', 'unique(string)'}),
	100, 'with joins too, for enums and for backslashes under any setting');
is( sql($coordinator, q{
		SET cod3.pushdown_min_rows = 0; SET cod3.repartition_min_shards = 0;
		SELECT differs('cod3_discover(%1$L, ''{id, token, pair}'')', 'spread')}),
	'f', 'discovery by joins is exact');
is( sql($coordinator, q{
		SET cod3.pushdown_min_rows = -1; SET standard_conforming_strings = off;
		SELECT rows_checked FROM cod3_check('kinds', 'unique(k)', filter => $$string = 'it''s' || chr(92) || '5'$$)}),
	2, "a filter's backslash reaches the nodes when the rows are read");

sql($coordinator, q{
	CREATE TABLE once_local AS SELECT i AS k FROM generate_series(1, 260000) i;
	ANALYZE once_local;
	SELECT create_distributed_table('once_local', 'k');
	DELETE FROM once_local WHERE k > 5000});
like(error_of($coordinator, "SET client_min_messages = notice; SELECT cod3_discover('once_local', sample_rows => 10)"),
	qr/sample of 10 of the 5000 rows/, 'a sample does not go by the rows that were left behind');

sql($coordinator, 'CREATE ROLE reader LOGIN; GRANT SELECT ON spread TO reader');
is(sql($coordinator, "SET ROLE reader; $duplicates"), 0, 'an ordinary role may ask');
is(sql($coordinator, "SET ROLE reader; SET cod3.repartition_min_shards = 0; $duplicates"), 0, 'and repartition');
sql($coordinator, 'GRANT SELECT (code) ON kinds TO reader');
is(sql($coordinator, 'SET ROLE reader;' . sprintf $by_type, "'unique(code)'"), 100, 'and needs only the columns of its rule');
sql($coordinator, 'ALTER TABLE spread ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON spread USING (id <= 50)');
is(sql($coordinator, "SET ROLE reader; SELECT rows_checked FROM cod3_check('spread', 'unique(id)')"), 50,
	'and sees only what its policy allows');

sql($coordinator, q{
	CREATE SCHEMA shop;
	CREATE TABLE shop.customers AS SELECT i AS customer_id FROM generate_series(1, 200) i;
	CREATE TABLE shop.orders AS SELECT i AS order_id, 1 + i % 200 AS customer_id FROM generate_series(1001, 1900) i;
	SELECT create_distributed_table('shop.customers', 'customer_id'), create_distributed_table('shop.orders', 'customer_id')});
is(sql($workers[0], 'SET search_path = shop, public; SELECT DISTINCT from_rel, to_rel FROM cod3_references() WHERE from_rel::text ~ \'^orders\''
	  . " AND to_rel::text ~ '^customers'"), 'orders|customers', 'a search of all tables passes over the shards');

$workers[1]->stop;
like(error_of($coordinator, "SET cod3.pushdown_min_rows = 0; SELECT $_"), qr/ERROR:  08006/, "$_ fails with a node")
  for "cod3_check('spread', 'unique(id)')", "cod3_check('spread', 'tenant -> day')",
  "cod3_violations('spread', 'zip -> city')", "cod3_schema('spread')", "cod3_discover('spread', '{id, zip}')";
