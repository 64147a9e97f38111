# What a guard shows to other roles, and what it does to their tables and calls.
use strict;
use warnings;

use Cod3Test;
use Test::More tests => 13;

my $node = start_node('primary');
my $as_owner = 'SET ROLE owner;';

sql($node, q{
	CREATE ROLE owner;
	GRANT CREATE ON SCHEMA public TO owner;
	CREATE TABLE patients AS SELECT i AS id FROM generate_series(1, 500) i;
	ALTER TABLE patients ADD PRIMARY KEY (id);
	GRANT SELECT ON patients TO owner;
	SET ROLE owner;
	CREATE TABLE visits AS SELECT i AS id, 1 + i * 7919 % 500 AS patient_id,
		CASE WHEN i % 2 = 0 THEN jsonb_build_object('type', 'secret_a', 'lab', 'L' || i % 5, 'titer', i % 50)
			ELSE jsonb_build_object('type', 'secret_b', 'ward', 'W' || i % 3, 'week', i % 20) END AS doc
		FROM generate_series(1, 3000) i;
	ALTER TABLE visits ENABLE ROW LEVEL SECURITY});

my $listener = open_session($node, 'LISTEN cod3');
like(error_of($node, "$as_owner SELECT cod3_guard()"), qr/WARNING: .*may quote values/,
	'rules that are learned under row security get a warning');
sql($node, q{SELECT cod3_watch('visits', 'mine', 'not_null(id)', 'guard', 'id > 0');
	SELECT cod3_sync()});
my $heard = $listener->query_safe('SELECT 1');
$listener->quit;
is(sql($node, q{SELECT count(*) > 0 FROM cod3_watches WHERE name ~ 'secret'}), 't', 'a rule is named after a value');
unlike($heard, qr/secret/, 'which no listener hears');
like($heard, qr/"name" : null/, 'though it hears of the rule');
like($heard, qr/"name" : "mine"/, 'and the name that a user chose');

is(sql($node, q{SELECT count(*) FROM cod3_watches WHERE rule ~ 'references public.patients'}), '1', 'a parent is followed');
is(sql($node, qq{$as_owner BEGIN; SELECT cod3_unguard() \\gset
	SELECT count(*) FROM pg_locks WHERE relation = 'patients'::regclass AND mode <> 'AccessShareLock'; ROLLBACK}),
	'0', 'whoever may only read it keeps nobody out');

is(error_of($node, "$as_owner SELECT cod3_sync(); TABLE cod3_incidents"), '', 'no notice while all have verdicts');
sql($node, 'REVOKE SELECT ON patients FROM owner');
like(error_of($node, "$as_owner TABLE cod3_incidents"), qr/1 watch has no verdict/, 'a hidden incident is no good news');

sql($node, q{
	SELECT cod3_unguard();
	CREATE TABLE narrow AS SELECT 1 AS a, 1 AS b;
	SELECT cod3_attach('narrow', filter => 'b > 0', fds => false), cod3_watch('narrow', 'unfit', 'not_null(a)');
	SELECT cod3_attach('narrow', 'whole', fds => false), cod3_watch('narrow', 'fit', 'not_null(a)', 'whole');
	ALTER TABLE narrow DROP b});
is(sql($node, 'SELECT name, holds FROM cod3_check_all() ORDER BY 1'), "fit|t\nmine|t\nunfit|",
	'a monitor that no longer fits its table spoils no other check');
like(error_of($node, 'SELECT FROM cod3_check_all()'), qr/"unfit".*column "b" does not exist/, 'and a notice says why');
like(sql($node, q{SELECT cod3_export('dbt')}), qr/no longer fits the table/, 'nor does it stop an export');
error_of($node, 'SELECT cod3_sync()');
like(error_of($node, 'TABLE cod3_incidents'), qr/1 watch has no verdict/, 'nor does it look healthy');
