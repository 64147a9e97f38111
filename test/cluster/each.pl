# A monitor of elements works under logical capture, outlives a partition, and is in a dump.
use strict;
use warnings;

use Cod3Test;
use PostgreSQL::Test::Utils;
use Test::More tests => 7;

my $node = start_logical_node('each');

# The documents are TOASTed, so that an update of "shop" alone logs none of them.
sql($node, q{
	CREATE FUNCTION lines(seed int) RETURNS jsonb RETURN (
		SELECT jsonb_build_object('items', jsonb_agg(jsonb_build_object('sku', i % 9, 'price', i % 9 / 2 + (i = 20)::int)),
								  'note', repeat('x', 3000))
		FROM generate_series(seed, seed + seed % 4) AS i);
	CREATE TABLE t (id int PRIMARY KEY, shop int, doc jsonb) PARTITION BY RANGE (id);
	ALTER TABLE t ALTER doc SET STORAGE EXTERNAL;
	CREATE TABLE early PARTITION OF t FOR VALUES FROM (0) TO (3);
	CREATE TABLE late PARTITION OF t DEFAULT;
	INSERT INTO t SELECT i, i % 2, lines(i) FROM generate_series(1, 10) AS i;
	CREATE VIEW items AS
	SELECT shop, item->'price' AS "doc.items[*].price", item->'sku' AS "doc.items[*].sku", doc->'note' AS "doc.note"
	FROM (SELECT * FROM t ORDER BY id DESC LIMIT 6) AS recent, jsonb_array_elements(doc->'items') AS item;
	SELECT cod3_attach('t', exclude => '{id}', capture => 'logical', window_by => 'id', window_rows => 6,
					   each => 'doc.items[*]')});

# The view's columns have the names of the monitor's fields, which cod3 puts in quotes.
sub follows
{
	my ($description, $database) = @_;
	my $list = q{SELECT replace(array_to_string(lhs || rhs, ' '), '"', '') FROM %s ORDER BY 1};
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	$database //= 'postgres';
	sql($node, 'SELECT cod3_sync()', $database);
	is( sql($node, sprintf("SELECT rows FROM cod3_monitors; $list", q{cod3_fds('t', wait => false)}), $database),
		sql($node, sprintf("SELECT count(*) FROM items; $list", q{cod3_discover('items')}), $database),
		$description);
}

follows('it is built');
sql($node, 'INSERT INTO t SELECT i, i % 3, lines(i * 2 - 5) FROM generate_series(11, 14) AS i');
follows('inserts');
sql($node, 'UPDATE t SET shop = 7 WHERE id > 11; UPDATE t SET doc = lines(id + 8) WHERE id % 2 = 0');
follows('updates');
sql($node, 'DELETE FROM t WHERE id IN (10, 12, 14)');
follows('deletes');

my $rebuilds = rebuilds_of($node, 't');
sql($node, 'DROP TABLE early');
follows('a partition goes');
is(rebuilds_of($node, 't'), $rebuilds, 'which was outside the window, and so causes no rebuild');

my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
system_or_bail('pg_dump', '-f', $dump, $node->connstr('postgres'));
sql($node, 'CREATE DATABASE restored');
sql($node, "\\i $dump", 'restored');
follows('it is restored', 'restored');
