# not_null, check, row_count and fresh agree with plain SQL after seeded random changes: as checks,
# as violations, and as watches under both captures and in a window.  A dump keeps all watches.
use strict;
use warnings;

use Cod3Test;
use FindBin;
use PostgreSQL::Test::Utils;
use Test::More tests => 40;

my $node = start_logical_node('row_rules', 'synchronous_commit = off', 'jit = off');
my $sync = "SELECT cod3_sync() \\gset\n";

sub all_is_right_after
{
	my ($change, $description, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(sql($node, "$change;\n$sync TABLE wrong_watches; TABLE wrong_checks; TABLE wrong_violations", $database // 'postgres'),
		'', $description);
}

sql($node, slurp_file("$FindBin::RealBin/row_rules.sql"));
is(sql($node, 'SELECT count(*) FROM cod3_watches'), 48, 'each rule is watched in six ways');
all_is_right_after('', 'no rows');

srand 17;
for my $step (1 .. 30)
{
	my $some = int rand 3;
	my @changes = (
		"DELETE FROM t WHERE id % 3 <> $some",
		"UPDATE t SET a = DEFAULT, at = DEFAULT, doc = DEFAULT WHERE id % 3 = $some",
		("INSERT INTO t SELECT FROM generate_series(0, 2 * $some)") x 2);

	all_is_right_after(join(';', "SELECT setseed($step / 100.0) \\gset\n", map { $changes[ rand @changes ] } 0 .. rand 2),
		"step $step");
}

# Far more rows offend than a watch keeps.  Then all but the earliest go.
all_is_right_after(q{
	DELETE FROM t;
	INSERT INTO t (a, b, at, doc)
	SELECT NULL, 2, now() - interval '3 hours' + n * interval '1 second', '{"n": 1}' FROM generate_series(1, 9000) AS n},
	'many offenders');
all_is_right_after('DELETE FROM t WHERE at > (SELECT min(at) FROM t)', 'one of them left');
is(sql($node, "SELECT DISTINCT evidence -> 0 -> 'id' FROM cod3_watches WHERE rule ^@ 'fresh'"),
	sql($node, 'SELECT id FROM t'), 'the latest row is found again');
is(sql($node, 'SELECT cod3_verify(rel, monitor) FROM cod3_monitors'), '', 'cod3_verify agrees');
is(sql($node, 'SELECT max(rebuilds) FROM cod3_monitors'), 1, 'no change needed a rebuild');

my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
sql($node, q{
	CREATE TABLE docs AS SELECT 1 AS id, '{"a": 1}'::jsonb AS doc;
	CREATE FUNCTION is_small(int) RETURNS bool IMMUTABLE RETURN $1 < 5;
	SELECT cod3_attach('docs'), cod3_watch('docs', 'shape', 'schema(strict)'), cod3_watch('docs', 'small', 'check(is_small(id))');
	UPDATE docs SET doc = '{}';
	ALTER TABLE docs RENAME doc TO body;
	CREATE DATABASE restored});
system_or_bail('pg_dump', '-f', $dump, $node->connstr('postgres'));
sql($node, "\\i $dump", 'restored');
all_is_right_after('INSERT INTO t SELECT FROM generate_series(1, 5)', 'watches come back from a dump', 'restored');
is( sql($node, "ALTER FUNCTION is_small RENAME TO is_low; ALTER TABLE docs RENAME id TO n; $sync"
		  . "SELECT rule, holds, evidence -> 0 ->> 'field' FROM cod3_watches WHERE rel = 'docs'::regclass", 'restored'),
	"schema(strict)|f|body.a\ncheck(public.is_low(n))|t|",
	'with their baselines and predicates, which follow renames again');
unlike(slurp_file($node->logfile), qr/must rebuild|ERROR:|WARNING:/, 'the workers met no error');
