# What cod3_guard remembers is in a dump, and its locks fail no writer.
use strict;
use warnings;

use Cod3Test;
use PostgreSQL::Test::Utils;
use Test::More tests => 7;

my $node = start_node('primary');
my $file = PostgreSQL::Test::Utils::tempdir() . '/dump';

sql($node, q{
	CREATE TABLE a AS SELECT i AS id, 'k' || i % 3 AS kind FROM generate_series(1, 500) i;
	CREATE TABLE b AS SELECT i AS n FROM generate_series(1001, 1500) i});

# The writer has the table that comes second, and then asks for the first.
my $writer = open_session($node, 'BEGIN; INSERT INTO b VALUES (1501)');
my $guard = open_session($node, 'SET client_min_messages = warning');
$guard->query_until(qr/began/, "\\echo began\nSELECT count(*) > 0 FROM cod3_guard();\n");
eventually($node, "SELECT EXISTS (SELECT FROM pg_locks WHERE relation = 'b'::regclass AND NOT granted)",
	'cod3_guard waits for a writer');
is($writer->query_safe("INSERT INTO a VALUES (501, 'k0') RETURNING id; COMMIT"), '501', 'who gets on all the same');
eventually($node, 'SELECT count(DISTINCT rel) = 2 FROM cod3_watches', 'and so does cod3_guard');
$writer->quit;
$guard->quit;

sql($node, "SELECT cod3_unwatch('a', 'kind not null'); ALTER TABLE a RENAME kind TO sort; CREATE DATABASE copy");
system_or_bail('pg_dump', '-Fc', '-f', $file, $node->connstr('postgres'));
system_or_bail('pg_restore', '--exit-on-error', '-d', $node->connstr('copy'), $file);
command_ok([ 'pg_restore', '--exit-on-error', '-a', '-n', 'cod3', '-d', $node->connstr('copy'), $file ],
	'the data can be restored twice');
sql($node, 'SELECT cod3_sync()', 'copy');
is(sql($node, 'SELECT bool_and(holds IS TRUE) FROM cod3_watches', 'copy'), 't', 'the restored watches hold');
is(sql($node, 'SELECT rule FROM cod3_guard()', 'copy'), '', 'a removed one stays away');
sql($node, 'SELECT cod3_unguard()', 'copy');
is(sql($node, 'SELECT count(*) FROM cod3_monitors', 'copy'), '0', 'and cod3_unguard knows the others');
