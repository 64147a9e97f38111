# REINDEX CONCURRENTLY leaves out the old rows that a logical monitor has yet to read.
use strict;
use warnings;

use Cod3Test;
use PostgreSQL::Test::Utils;
use Test::More tests => 4;

my $node = start_logical_node('reindex');

sql($node, q{
	CREATE TABLE t (id int PRIMARY KEY, a int, b text) PARTITION BY RANGE (id);
	ALTER TABLE t ALTER b SET STORAGE EXTERNAL;
	CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (100);
	CREATE TABLE high PARTITION OF t DEFAULT;
	INSERT INTO t SELECT n, n % 2, repeat((n % 2)::text, 9000) FROM generate_series(1, 9) n;
	SELECT cod3_attach('t', capture => 'logical');
	SELECT cod3_sync()});

for my $index ('low_pkey',
	sql($node, "SELECT indexrelid::regclass FROM pg_index, pg_class WHERE indrelid = reltoastrelid AND relname = 'low'"))
{
	my $logged = -s $node->logfile;

	# While one partition is locked, the worker reads neither.
	my $locker = open_session($node, 'BEGIN; LOCK high');
	sql($node, "UPDATE low SET b = b || 'x' WHERE id = 1; REINDEX INDEX CONCURRENTLY $index");
	$locker->quit;

	is_current($node, 't', "the answer is right after $index was rebuilt");
	unlike(slurp_file($node->logfile, $logged), qr/ERROR/, 'and the log reports no corruption');
}
