# Monitors survive pg_dump and restore, and work in any encoding.
use strict;
use warnings;

use Cod3Test;
use PostgreSQL::Test::Utils;
use Test::More tests => 40;

my $node = start_logical_node('dump', 'cod3.max_workers = 12', 'max_worker_processes = 16');
my $folder = PostgreSQL::Test::Utils::tempdir;

# Copies database "postgres" to a new one, with these options of pg_dump.
sub restore_into
{
	my ($database, @options) = @_;
	my $file = "$folder/$database";

	sql($node, "CREATE DATABASE $database");
	system_or_bail('pg_dump', '-Fc', '-f', $file, @options, $node->connstr('postgres'));
	command_ok([ 'pg_restore', '--exit-on-error', '-j2', '-d', $node->connstr($database), $file ],
		"the $database dump restores");
}

# The text of a plain dump.
sub dump_of
{
	my ($database, @options) = @_;
	my ($text, $errors) = run_command([ 'pg_dump', @options, $node->connstr($database) ]);

	BAIL_OUT($errors) if $errors ne '';
	return "$text\n";
}

create_monitored($node, 't');
create_monitored($node, 'decoded', 'postgres', 'logical');
sql($node, q{
	CREATE TABLE parts (a int, b int) PARTITION BY LIST (a);
	CREATE TABLE part PARTITION OF parts DEFAULT;
	INSERT INTO parts VALUES (1, 1), (2, 1);
	SELECT cod3_attach('parts'), cod3_watch('decoded', 'ab', 'a -> b');
	SELECT cod3_attach('t', 'narrow', '{a,b}', max_lhs => 1, nulls => 'distinct', filter => $$c = 'y'$$)});

restore_into('whole');
my $settings = "SELECT rel, monitor, settings FROM cod3_monitors; SELECT * FROM cod3_fds('t', 'narrow')";
is(sql($node, $settings, 'whole'), sql($node, $settings), 'monitors come back with their settings');
sql($node, 'SELECT cod3_sync(); INSERT INTO part VALUES (1, 2)', 'whole');
is_current($node, 'parts', 'and follow writes', 'whole');
sql($node, "INSERT INTO decoded VALUES (1, 2, 'x')", 'whole');
is_current($node, 'decoded', 'under logical capture too', 'whole');
is(sql($node, 'SELECT name, holds FROM cod3_watches', 'whole'), 'ab|f', 'as do watches');
is(error_of($node, 'DROP EXTENSION cod3', 'whole'), '', 'restored triggers go with the extension');

sql($node, 'CREATE DATABASE plain');
system_or_bail('pg_dump', '-f', "$folder/plain", $node->connstr('postgres'));
sql($node, "\\i $folder/plain", 'plain');
is(sql($node, $settings, 'plain'), sql($node, $settings), 'a plain dump brings them back as well');
sql($node, 'DROP EXTENSION cod3', 'plain');

sql($node, 'CREATE ROLE backup; GRANT SELECT ON ALL TABLES IN SCHEMA public TO backup');
my @dump = ('pg_dump', '--role=backup', '-f', "$folder/unprivileged", '-d', $node->connstr('postgres'));
command_fails_like(\@dump, qr/permission denied for \w+ (cod3|monitor)/, 'an ordinary role cannot dump monitors');
command_ok([ @dump, '-N', 'cod3' ], 'but can leave them out');
sql($node, 'GRANT pg_read_all_data TO backup');
command_ok(\@dump, 'and pg_read_all_data suffices');

restore_into('partial', '--exclude-table=part*');
is_current($node, 't', 'a table that is left out stops no other monitor', 'partial');
is( sql($node, 'SELECT state, last_error FROM cod3_monitors WHERE rel IS NULL', 'partial'),
	'failed|table public.parts does not exist',
	'its own has failed');

sql($node, 'CREATE ROLE stranger; GRANT CREATE ON SCHEMA public TO stranger', 'partial');
my $parts = "SELECT count(*) FROM cod3_monitors WHERE rel = 'parts'::regclass";
is(sql($node, "SET ROLE stranger; CREATE TABLE parts (a int); RESET ROLE; $parts", 'partial'),
	0, 'it does not take another role\'s table of that name');
unlike(dump_of('partial', '--data-only'), qr/\tpublic\tparts\t/, 'nor would it through another dump');
is(sql($node, "ALTER TABLE parts RENAME TO foreign_parts; CREATE TABLE parts (a int); $parts", 'partial'),
	1, 'but it takes one of its own role');
is(sql($node, "ALTER TABLE parts RENAME TO own_parts; SELECT rel FROM cod3_monitors WHERE rel::text ~ 'parts'", 'partial'),
	'own_parts', 'and stays with that');

system_or_bail('pg_dump', '-Fc', '--data-only', '-f', "$folder/data", $node->connstr('postgres'));
my $before = sql($node, "$settings; SELECT name, rule FROM cod3_watches; SELECT count(*) FROM t");
for my $options ([], [ '--disable-triggers', '-N', 'cod3' ])
{
	sql($node, 'TRUNCATE t, decoded, parts');
	command_ok([ 'pg_restore', '-1', @$options, '-d', $node->connstr('postgres'), "$folder/data" ],
		"data alone restores beside its monitors, with options (@$options)");
	is(sql($node, "$settings; SELECT name, rule FROM cod3_watches; SELECT count(*) FROM t"),
		$before, 'which stay as they were');
	is_current($node, 't', 'and are current');
}

sql($node, 'CREATE DATABASE without');
system_or_bail('pg_dump', '-Fc', '-t', 't', '-t', 'part*', '-f', "$folder/tables", $node->connstr('postgres'));
my ($contents) = run_command([ 'pg_restore', '-l', "$folder/tables" ]);
append_to_file("$folder/list", join "\n", grep { !/ TRIGGER .* cod3_capture_/ } split /\n/, $contents);
command_ok([ 'pg_restore', '-1', '-L', "$folder/list", '-d', $node->connstr('without'), "$folder/tables" ],
	'tables restore without cod3 once their triggers are off the list');
is(sql($node, 'SELECT count(*) FROM parts', 'without'), 2, 'with their rows');

# A filter is dumped under the present names, and follows again once its monitor has been built.
sql($node, 'CREATE DATABASE source');
sql($node, q{
	CREATE EXTENSION cod3;
	CREATE EXTENSION citext;
	CREATE SCHEMA app AUTHORIZATION stranger;
	GRANT CREATE ON DATABASE source TO stranger;
	SET ROLE stranger;
	CREATE TYPE app.stage AS ENUM ('open', 'closed');
	CREATE FUNCTION app.small(n int) RETURNS bool LANGUAGE sql IMMUTABLE RETURN n < 4;
	CREATE TABLE app.t (id int, stage app.stage, word citext);
	INSERT INTO app.t VALUES (1, 'open', 'a'), (2, 'open', 'B'), (3, 'closed', 'a'), (4, 'open', 'a');
	SELECT cod3_attach('app.t', filter => $$stage = 'open' AND app.small(id) AND word IS DISTINCT FROM 'b'$$);
	SELECT cod3_watch('app.t', 'w', 'unique(id)', filter => $$stage = 'open'$$);
	ALTER SCHEMA app RENAME TO shop;
	ALTER FUNCTION shop.small RENAME TO little;
	ALTER TYPE shop.stage RENAME VALUE 'open' TO 'active'}, 'source');
my $found = 'SELECT cod3_sync() \gset
	SELECT rows, holds FROM cod3_monitors, cod3_watches';
for my $copy (qw(owned unowned))
{
	sql($node, "CREATE DATABASE $copy");
	append_to_file("$folder/$copy.sql", dump_of('source', $copy eq 'unowned' ? '--no-owner' : ()));
	sql($node, "\\i $folder/$copy.sql", $copy);
	is(sql($node, $found, $copy), '1|t', "$copy: filters keep their meaning through a dump");
	sql($node, q{
		ALTER TYPE shop.stage RENAME VALUE 'active' TO 'new';
		ALTER TYPE shop.stage RENAME VALUE 'closed' TO 'active'}, $copy);
	is(sql($node, $found, $copy), '1|t', "$copy: and follow renames after it");
	like(sql($node, 'SELECT filter FROM cod3_watches', $copy), qr/'new'/, "$copy: in their text too");
	sql($node, 'DROP EXTENSION cod3', $copy);
}

sql($node, q{
	CREATE ROLE newcomer;
	GRANT ALL ON SCHEMA shop TO newcomer;
	DROP FUNCTION shop.little;
	SET ROLE newcomer;
	CREATE FUNCTION shop.little(n int) RETURNS bool LANGUAGE sql IMMUTABLE RETURN true}, 'source');
sql($node, 'CREATE DATABASE replaced');
append_to_file("$folder/replaced.sql", dump_of('source'));
sql($node, "\\i $folder/replaced.sql", 'replaced');
like(error_of($node, "SELECT cod3_schema('shop.t')", 'replaced'),
	qr/has not approved/, 'a restore does not approve a function that has taken a dropped one\'s name');
sql($node, 'DROP EXTENSION cod3', $_) for qw(source replaced);

restore_into('bare', '--schema-only');
is( sql($node, q{
		INSERT INTO t VALUES (1, 1, 'x'), (2, 1, 'x');
		SELECT (SELECT count(*) FROM cod3_monitors), count(*) FROM cod3.queue}, 'bare'),
	'0|0',
	'triggers without monitors are inert');
sql($node, "SELECT cod3_attach('t'); SELECT cod3_sync(); INSERT INTO t VALUES (1, 2, 'y')", 'bare');
is_current($node, 't', 'until an attach', 'bare');
is(sql($node, "SELECT count(*) FROM pg_trigger WHERE tgrelid = 't'::regclass", 'bare'),
	1, 'which adopts them');

is(error_of($node, 'DROP DATABASE bare WITH (FORCE)'), '', 'a database with a worker can be dropped by force');

sql($node, "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
sql($node, 'CREATE EXTENSION cod3', 'latin');
for my $capture (qw(trigger logical))
{
	is( sql($node, qq{
			SET client_encoding = 'LATIN1';
			CREATE TABLE $capture ("\xe9t\xe9" text PRIMARY KEY, doc jsonb);
			SELECT cod3_attach('$capture', capture => '$capture', filter => \$\$"\xe9t\xe9" <> '\xf8'\$\$) \\gset
			SELECT cod3_sync() \\gset
			INSERT INTO $capture VALUES ('\xe0', '{"\xfc": 1}'), ('\xe1', '{"\xfc": 3}'), ('\xf8', '{"\xfc": 2}');
			SELECT cod3_sync() \\gset
			UPDATE $capture SET doc = '{"\xfc": 1}' WHERE "\xe9t\xe9" = '\xe1';
			SELECT cod3_sync() \\gset
			SELECT * FROM cod3_fds('$capture', wait => false)}, 'latin'),
		qq{{}|doc."\xfc"},
		"$capture: names, filters and paths work in a LATIN1 database");
}
