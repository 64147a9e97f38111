# Large values cost a writer only when they go, and reach the worker even if VACUUM comes first.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 12;

my $node = start_node('values');

# Does something while the worker cannot begin a round, and returns the bytes that it queued.
sub while_worker_waits
{
	my ($statements) = @_;
	my $blocker = open_session($node, 'SELECT cod3_sync(); BEGIN; LOCK cod3.watch');

	sql($node, $statements);
	my $bytes = sql($node, 'SELECT coalesce(sum(length(changes)), 0) FROM cod3.queue');
	$blocker->quit;
	return $bytes;
}

sql($node, q{
	CREATE FUNCTION large(n int) RETURNS text RETURN repeat(md5(n::text), 10000);
	CREATE TABLE files (id int, hits int, kind int, body text, packed text);
	ALTER TABLE files ALTER body SET STORAGE EXTERNAL;
	INSERT INTO files SELECT n, 0, n % 2, large(n % 2), repeat(large(n % 2), 3) FROM generate_series(1, 6) n;
	SELECT cod3_attach('files')});
my $rebuilds = rebuilds_of($node, 'files');

cmp_ok(while_worker_waits('UPDATE files SET hits = hits + 1'), '<', 2000, 'an update beside large values copies none');
cmp_ok(while_worker_waits('INSERT INTO files VALUES (7, 0, 1, large(1), large(1))'), '<', 10_000, 'nor does an insert');
is_current($node, 'files', 'the worker reads them from the table');

# The first row version's pointers are in the queue, and lead nowhere by the time that they are read.
cmp_ok(
	while_worker_waits(q{
		INSERT INTO files VALUES (8, 0, 0, large(8), repeat(large(8), 3));
		UPDATE files SET hits = 5 WHERE id IN (1, 8);
		UPDATE files SET body = large(9) WHERE id IN (1, 8);
		BEGIN; SAVEPOINT s; DELETE FROM files WHERE id = 2; ROLLBACK TO s; DELETE FROM files WHERE id = 8; COMMIT;
		VACUUM files}),
	'>', 3 * 320_000, 'values that are replaced or deleted are copied');
is_current($node, 'files', 'and serve for every change that had them');

# A row may fill its page, which leaves no room for the queue's own header.
sql($node, q{
	CREATE TABLE wide (a int, b int, c text);
	ALTER TABLE wide ALTER c SET STORAGE PLAIN;
	SELECT cod3_attach('wide')});
my $wide_rebuilds = rebuilds_of($node, 'wide');
sql($node, "INSERT INTO wide SELECT n, n / 2, repeat('x', 8124 - n / 2) FROM generate_series(0, 200) n");
sql($node, 'DELETE FROM wide WHERE a % 3 = 0');
is_current($node, 'wide', 'rows of every length up to a page are queued');
is(rebuilds_of($node, 'wide'), $wide_rebuilds, 'with no rebuild');
is(rebuilds_of($node, 'files'), $rebuilds, 'nor did the large values need one');
is(sql($node, "SELECT pg_relation_size(reltoastrelid) FROM pg_class WHERE oid = 'cod3.queue'::regclass"),
	0, 'and the queue has used no TOAST');

sql($node, "SELECT cod3_alter('files', exclude => '{body, packed}')");
cmp_ok(while_worker_waits('UPDATE files SET body = large(id); VACUUM files'),
	'<', 20_000, 'a column that is excluded later is not copied either');
is(sql($node, "SELECT count(*) FROM cod3_verify('files')"), 0, 'nor read');

sql($node, "SELECT cod3_alter('files', reset => '{exclude}'); SELECT cod3_sync(); DELETE FROM files WHERE id < 4");
is_current($node, 'files', 'until it is included again');
