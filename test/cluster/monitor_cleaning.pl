# The repair log survives a restart, keeps within the limits on history, and follows logical capture.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 7;

my $node = start_node('cleaning', 'wal_level = logical');
my $span = q{SELECT cod3_sync('t') \gset
	SELECT count(*), min((row_key->>'id')::int), max((row_key->>'id')::int) FROM cod3_repair_log};
my $wrong_rows = q{INSERT INTO t SELECT i, i %% 10, 'wrong ' || i FROM generate_series(%d, %d) i};

sql($node, q{
	CREATE TABLE t (id int PRIMARY KEY, zip int, city text);
	INSERT INTO t SELECT -i, i % 10, 'city ' || i % 10 FROM generate_series(1, 2000) i;
	SELECT cod3_attach('t', clean => true, clean_rules => '{zip -> city}');
	SELECT cod3_sync('t')});
sql($node, sprintf $wrong_rows, 1, 100);
is(sql($node, $span), '100|1|100', 'each wrong arrival is logged');

$node->restart;
is(sql($node, $span), '100|1|100', 'a restart neither loses nor repeats an entry');

configure($node, 'cod3.history_max_size', '8kB');
eventually($node, 'SELECT count(*) BETWEEN 10 AND 30 FROM cod3_repair_log', 'a lower cap prunes the log');
sql($node, sprintf $wrong_rows, 101, 600);
like(sql($node, $span), qr/^2\d\|5\d\d\|600$/, 'of a long batch, the newest entries stay');

configure($node, 'cod3.history_retention', '1s');
sql($node, 'SELECT pg_sleep(1.1)');
configure($node, 'cod3.history_max_size', '16kB');
eventually($node, 'SELECT count(*) = 0 FROM cod3_repair_log', 'old entries expire');

if (sql($node, "SELECT count(*) FROM pg_settings WHERE name = 'output_plugin_libraries'"))
{
	configure($node, 'output_plugin_libraries', 'cod3');
}
configure($node, 'cod3.history_retention', '1d');
sql($node, q{
	SELECT cod3_detach('t');
	DELETE FROM t WHERE id > 0;
	ALTER TABLE t ADD note text;
	SELECT cod3_attach('t', capture => 'logical', clean => true, exclude => '{id}', fds => false);
	SELECT cod3_sync('t');
	INSERT INTO t SELECT 1, 1, 'wrong', string_agg(md5(i::text), '') FROM generate_series(1, 500) i;
	SELECT cod3_sync('t');
	UPDATE t SET id = 2 WHERE id = 1;
	UPDATE t SET city = NULL WHERE id = -7;
	DELETE FROM t WHERE id = -8});
is(sql($node, $span), '3|-7|2', 'logical capture logs inserts and updates, also of a key');
sql($node, 'SELECT statement FROM cod3_repair_log \gexec');
is(sql($node, q{SELECT count(*) FROM t WHERE city IS DISTINCT FROM 'city ' || zip}),
	'0', 'and their statements mend the table');
