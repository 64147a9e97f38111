# A watched foreign key whose parent has no trigger, so that no commit announces a change to it.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 4;

my $node = start_node('foreign_key_reread');

sql($node, q{
	CREATE ROLE reader;
	CREATE TABLE parent AS SELECT generate_series(1, 50000) AS id;
	CREATE TABLE child AS SELECT 1 AS p;
	ALTER TABLE child OWNER TO reader;
	GRANT SELECT ON parent TO reader;
	SET ROLE reader;
	SET client_min_messages = warning;
	SELECT cod3_attach('child', fds => false),
		cod3_watch('child', 'w', 'foreign key (p) references parent (id)')});
sql($node, join '', map {
	"BEGIN; INSERT INTO child VALUES (-$_); INSERT INTO parent VALUES (-$_); COMMIT; SELECT pg_sleep(0.01);"
} 1 .. 100);
sql($node, 'SELECT cod3_sync()');
is(sql($node, 'SELECT holds FROM cod3.verdict'), 't', 'SELECT on the parent is enough');
is(sql($node, 'SELECT count(*) FROM cod3_incidents'), '0', 'for no false orphan');
sql($node, 'INSERT INTO child VALUES (0)');
eventually($node, 'SELECT NOT holds FROM cod3.verdict', 'a true one is reported unasked');
sql($node, 'INSERT INTO parent VALUES (0)');
eventually($node, 'SELECT holds FROM cod3.verdict', 'and so is the coming of its parent');
