# Monitors outlast pg_upgrade, and writers a library of another version.
#
# COD3_OLD_INSTALL may name an older installation to upgrade from: a folder whose bin/ has the
# server's programs, and which has cod3 installed.  By default both servers are the same release.
use strict;
use warnings;

use Cod3Test;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More tests => 19;

# pg_upgrade needs the clusters to agree on checksums, and the default changed in 18.
sub create_node
{
	my ($name, @options) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name, @options);

	$node->init(extra => [ @Cod3Test::initdb_options, '--data-checksums' ]);
	$node->append_conf('postgresql.conf', "wal_level = logical\nshared_preload_libraries = 'cod3'");
	return $node;
}

sub bindir_of
{
	my ($node) = @_;
	my $programs = $node->installed_command('pg_upgrade');

	($programs) = grep { -x } map { "$_/$programs" } split /:/, $ENV{PATH} if $programs !~ m{/};
	return $programs =~ s{/[^/]*$}{}r;
}

my $old = create_node('old', install_path => $ENV{COD3_OLD_INSTALL});
my $new = create_node('new');
my $definitions = q{
	SELECT rel, monitor, settings FROM cod3_monitors ORDER BY rel::text, monitor;
	SELECT rel, name, rule FROM cod3_watches};

note 'from ' . $old->pg_version . ' to ' . $new->pg_version;
$old->start;
trust_plugin($old);
sql($old, 'CREATE EXTENSION cod3');
create_monitored($old, $_, 'postgres', $_) for qw(trigger logical);
sql($old, q{
	CREATE TABLE parts (a int, b int) PARTITION BY LIST (a);
	CREATE TABLE part PARTITION OF parts DEFAULT;
	SELECT cod3_attach('parts'), cod3_watch('logical', 'ab', 'a -> b');
	SELECT cod3_attach('trigger', 'narrow', '{a,b}', filter => $$c = 'y'$$, window_by => 'a', window_rows => 5);
	CREATE FUNCTION wanted(n int) RETURNS bool LANGUAGE sql IMMUTABLE RETURN n = 4;
	SELECT cod3_attach('trigger', 'calling', filter => 'wanted(a)');
	SELECT cod3_sync();
	INSERT INTO trigger VALUES (4, 1, 'y');
	SELECT cod3_sync()});
my $history = "SELECT * FROM cod3_history('trigger') WHERE changed_at <= '" . sql($old, 'SELECT now()') . "'";
my ($old_definitions, $old_history) = map { sql($old, $_) } $definitions, $history;
sql($old, "INSERT INTO parts VALUES (1, 1), (2, 1); INSERT INTO logical VALUES (1, 2, 'z')");
$old->stop;

chdir $PostgreSQL::Test::Utils::tmp_check or die "could not change directory: $!";
ok( run_log([
		'pg_upgrade', '--no-sync', '-d', $old->data_dir, '-D', $new->data_dir, '-b', bindir_of($old),
		'-B', bindir_of($new), '-s', $new->host, '-p', $old->port, '-P', $new->port
	]),
	'pg_upgrade runs on a cluster with live monitors')
  or die map { slurp_file($_) =~ /^(.*\berror:.*(?:\n.*){0,8})/mgi } glob $new->data_dir . '/pg_upgrade_output.d/*/log/*';
$new->start;
trust_plugin($new);
is(sql($new, $definitions), $old_definitions, 'monitors and watches come across');
isnt($old_history, '', 'there was history');
is(sql($new, $history), $old_history, 'which does too');
is(sql($new, "SELECT cod3_sync() \\gset\nSELECT holds FROM cod3_watches"), 'f', 'the last writes count');
eventually($new, q{
		SELECT NOT toast.relispopulated FROM pg_class c JOIN pg_class toast ON toast.oid = c.reltoastrelid
		WHERE c.oid = 'cod3.history'::regclass},
	'a worker closes the new TOAST tables');
is( sql($new, q{
		ALTER FUNCTION wanted RENAME TO welcome;
		SELECT cod3_sync() \gset
		SELECT rows, settings ->> 'filter' FROM cod3_monitors WHERE monitor = 'calling'}),
	'1|public.welcome(a)',
	'a filter finds its function, whose OID has changed, and follows it');
for my $table (qw(trigger logical parts))
{
	sql($new, "SELECT cod3_sync('$table'); DELETE FROM $table WHERE a = 2");
	is_current($new, $table, "the monitor of $table follows writes");
}

# This is the catalog as a newly installed library finds it.
my $version = sql($new, "SELECT extversion FROM pg_extension WHERE extname = 'cod3'");
my $set_version = "UPDATE pg_extension SET extversion = '%s' WHERE extname = 'cod3'";
sql($new, sprintf $set_version, '0.0');
is( error_of($new, q{
		INSERT INTO trigger VALUES (1, 7, 'x');
		INSERT INTO logical VALUES (3, 7, 'x');
		CREATE TABLE other (a int);
		ALTER TABLE other RENAME a TO b;
		DROP TABLE other}),
	'', 'with a script of another version, writes and DDL go on');
like(error_of($new, $_), qr/55000.*ALTER EXTENSION cod3 UPDATE/s, "$_ says what to do")
  for "SELECT cod3_fds('trigger')", "SELECT cod3_attach('part')", 'TABLE cod3_monitors';
eventually($new, "SELECT NOT EXISTS (SELECT FROM pg_stat_activity WHERE backend_type = 'cod3 worker')",
	'and workers leave the tables alone');
sql($new, "DELETE FROM trigger WHERE a = 4; ALTER TABLE parts RENAME TO renamed");
sql($new, sprintf $set_version, $version);
is_current($new, $_, "after the update, the monitor of $_ is current") for qw(trigger logical);
is_current($new, 'renamed', 'as is that of a table which was renamed meanwhile');

is(error_of($new, 'DROP EXTENSION cod3'), '', 'upgraded triggers go with the extension');
