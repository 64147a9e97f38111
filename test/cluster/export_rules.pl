# An exported rule fails exactly when its watch does, as dbt and an ODCS engine would run it.
use strict;
use warnings;

use Cod3Export;
use Cod3Test;
use Test::More tests => 9;

my $node = start_node('main');

# Each watch has its rule, its other arguments, and the test that dbt should get.
my @watches = (
	[ 'not_null(n)', '', 'not_null' ],
	[ 'not_null(n)', 'max_error => 0.02', 'not_null' ],
	[ 'not_null(n)', q{max_error => 0.02, severity => 'warning', filter => '"Kind" = ''a'''}, 'not_null' ],
	[ 'not_null(n)', q{filter => '"Kind" ~ ''^\w{1}$'''}, 'cod3_check' ],
	[ 'not_null(doc)', '', 'cod3_check' ],
	[ 'not_null(doc.a)', '', 'cod3_check' ],
	[ 'not_null(pair)', '', 'cod3_check' ],
	[ 'unique(id)', '', 'unique' ],
	[ 'unique(n)', q{nulls => 'distinct', filter => 'id > 50'}, 'unique' ],
	[ 'unique(n)', q{nulls => 'equal'}, 'cod3_check' ],
	[ 'unique(id)', 'max_error => 0.01', 'cod3_check' ],
	[ 'unique(id, n)', '', 'cod3_check' ],
	[ q{check("Kind" IN ('a', 'no'))}, '', 'accepted_values' ],
	[ q{check("Kind" = ANY ('{a,no}'))}, 'max_error => 0.02', 'accepted_values' ],
	[ 'check(parent IN (1, 2, 3))', q{severity => 'warning'}, 'accepted_values' ],
	[ 'check(flag = true)', '', 'accepted_values' ],
	[ q{check("Kind" NOT IN ('odd', 'bad'))}, '', 'cod3_check' ],
	[ q{check("Kind" IN ('a', 'no', 'it''s'))}, '', 'cod3_check' ],
	[ q{check(lower("Kind") IN ('a', 'no'))}, '', 'cod3_check' ],
	[ 'check(n <= id)', 'max_error => 1e-7', 'cod3_check' ],
	[ 'foreign key (parent) references parents (id)', '', 'relationships' ],
	[ 'foreign key (parent) references parents (id)', q{filter => 'id > 50'}, 'relationships' ],
	[ 'foreign key (parent) references parents (id)', 'max_error => 0.02', 'cod3_check' ],
	[ 'foreign key (parent) references parents (id)', q{nulls => 'distinct'}, 'cod3_check' ],
	[ 'foreign key (parent) references parents (code)', '', 'cod3_check' ],
	[ 'parent -> doc.a', '', 'cod3_check' ],
	[ 'row_count(99, 101)', '', 'cod3_check' ],
	[ q{fresh(at, '1 day')}, '', 'cod3_check' ],
	[ 'schema(strict)', '', 'cod3_watch' ],
	[ 'not_null(n)', q{monitor => 'some'}, 'not_null' ],
	[ 'not_null(n)', q{monitor => 'latest'}, 'cod3_watch' ]);

# Each fault strikes a few rows, so that some tolerances hold and others do not.
my @faults = (
	(map { "UPDATE t SET $_ WHERE id IN (SELECT (1 + random() * 99)::int FROM generate_series(0, (random() * 4)::int))" }
	  'n = NULL', 'n = 70', q{"Kind" = 'odd'}, q{"Kind" = NULL}, 'parent = 9', 'parent = NULL', q{doc = 'null'},
	q{doc = '{"a": 9}'}, 'pair = NULL', 'pair = (NULL, NULL)', 'flag = false', 'id = 1, n = 1'),
	'UPDATE t SET n = NULL WHERE id > 90', 'DELETE FROM t WHERE id < 3',
	'INSERT INTO t SELECT * FROM t WHERE id < 3', q{UPDATE t SET at = at - interval '2 days'});

sql($node, q{
	CREATE TYPE pair AS (a int, b int);
	CREATE TABLE parents AS SELECT i::bigint AS id, '0' || i AS code FROM generate_series(1, 3) i;
	CREATE VIEW good AS
	SELECT i AS id, i AS n, (ARRAY['a', 'no'])[1 + i % 2]::varchar(9) AS "Kind", 1 + i % 3 AS parent, true AS flag,
	       jsonb_build_object('a', i % 3) AS doc, (1, 2)::pair AS pair, now() AS at
	FROM generate_series(1, 100) i;
	CREATE TABLE t AS TABLE good;
	SELECT cod3_attach('t', fds => false), cod3_attach('t', 'some', fds => false, filter => 'id > 50'),
	       cod3_attach('t', 'latest', fds => false, window_by => 'id', window_rows => 10);
	} . join '', map {
		my ($rule, $arguments) = @{ $watches[$_] };

		$arguments .= ", monitor => 'default'" unless $arguments =~ /monitor/;
		"SELECT cod3_watch('t', 'w$_', " . literal($rule) . ($arguments =~ s/\A(, )?/, /r) . ");\n"
	} 0 .. $#watches);

my $export = export_of($node, 'dbt');
my $dbt = read_yaml($export);
my $odcs = read_yaml(export_of($node, 'odcs'));
my ($entry, $object) = ($dbt->{sources}[0]{tables}[1], $odcs->{schema}[1]);
my (%tests, %checks);

matches_schema('dbt', $dbt);
matches_schema('odcs', $odcs);
for my $owner ($entry, @{ $entry->{columns} })
{
	$tests{ $_->{name} =~ s/t_w//r } = { %$_, column => quoted($owner->{name}) } for dbt_tests($owner);
}
for my $owner ($object, @{ $object->{properties} })
{
	push @{ $checks{ $_->{name} =~ s/w//r } }, { %$_, column => quoted($owner->{name}) } for @{ $owner->{quality} // [] };
}
is_deeply([ map { $tests{$_}{kind} } 0 .. $#watches ], [ map { $_->[2] } @watches ],
	'dbt gets a built-in test only where that says the same');

# SQL for the status that dbt gives a test.
sub dbt_status_sql
{
	my ($test) = @_;
	my %config = (fail_calc => 'count(*)', warn_if => '!= 0', error_if => '!= 0', where => 'true', %{ $test->{config} // {} });
	my %arguments = (nulls => 'ignore', max_error => 0, %{ $test->{arguments} // {} });
	my ($rows, $column) = ("(SELECT * FROM t WHERE $config{where}) t", $test->{column});
	my %failures = (
		not_null => sub { "SELECT FROM $rows WHERE $column IS NULL" },
		unique => sub { "SELECT FROM $rows WHERE $column IS NOT NULL GROUP BY $column HAVING count(*) > 1" },
		accepted_values => sub {
			"SELECT count(*) AS n_records FROM $rows WHERE $column NOT IN ('" . join(q{', '}, @{ $arguments{values} }) . "') GROUP BY $column" },
		relationships => sub {
			"SELECT FROM $rows LEFT JOIN parents p ON t.$column = p.$arguments{field} WHERE t.$column IS NOT NULL AND p.$arguments{field} IS NULL" },
		cod3_check => sub {
			"SELECT FROM cod3_check('t', " . join(', ', map { defined ? literal(rendered($_)) : 'NULL' } @arguments{qw(rule filter nulls max_error)}) . ') WHERE NOT holds' },
		cod3_watch => sub { "SELECT FROM cod3_watches WHERE name = '$arguments{watch}' AND holds IS NOT TRUE" });
	my $fails = $config{severity} ? 'false' : "$config{fail_calc} $config{error_if}";

	return "SELECT CASE WHEN $fails THEN 'fail' WHEN $config{fail_calc} $config{warn_if} THEN 'warn' ELSE 'pass' END FROM ("
	  . $failures{ $test->{kind} }->() . ') f';
}

# The same for the entries that a contract has for one rule.
sub odcs_status_sql
{
	my (@entries) = @_;
	my %operators = (mustBe => '=', mustBeLessOrEqualTo => '<=', mustBeGreaterOrEqualTo => '>=');
	my @conditions;

	for my $entry (@entries)
	{
		my ($comparison) = grep { $operators{$_} } keys %$entry;
		my $column = $entry->{column};
		my $valid = join ', ', map { literal($_) } @{ $entry->{arguments}{validValues} // [] };
		my %metrics = (rowCount => 'count(*)', nullValues => "count(*) FILTER (WHERE $column IS NULL)",
			duplicateValues => "count($column) - count(DISTINCT $column)",
			invalidValues => "count(*) FILTER (WHERE $column NOT IN ($valid))");
		my $query = $entry->{query} // "SELECT $metrics{$entry->{metric}}" . ($entry->{unit} ? ' * 100.0 / count(*)' : '') . ' FROM t';

		push @conditions, "($query) $operators{$comparison} $entry->{$comparison}";
	}
	return 'SELECT CASE WHEN ' . join(' AND ', @conditions) . " THEN 'pass' ELSE '"
	  . ($entries[0]{severity} eq 'error' ? 'fail' : 'warn') . "' END";
}

my $statuses_sql = join ";\n", q{
	SELECT string_agg(CASE WHEN holds THEN 'pass' WHEN severity = 'error' THEN 'fail' ELSE 'warn' END, ' '
	                  ORDER BY substr(name, 2)::int) FROM cod3_check_all()},
  "SELECT concat_ws(' ', " . join(', ', map { '(' . dbt_status_sql($tests{$_}) . ')' } 0 .. $#watches) . ')',
  "SELECT concat_ws(' ', " . join(', ', map { '(' . odcs_status_sql(@{ $checks{$_} }) . ')' } 0 .. $#watches) . ')';

# The statuses after some faults: by the watches, by dbt's tests and by the contract.
sub statuses_after
{
	my ($seed, @statements) = @_;

	return split /\n/, sql($node, join ";\n", "SELECT setseed($seed) \\gset\nBEGIN; DELETE FROM t; INSERT INTO t TABLE good",
		@statements, "COMMIT; SELECT cod3_sync() \\gset\n$statuses_sql");
}

srand($ENV{COD3_SEED} // 1);
my @rounds = map { [ statuses_after(rand, @$_) ] } [], [ @faults, @faults ],
  map { [ @faults[ $_, $_ + 1 ], $faults[ rand @faults ] ] } grep { $_ % 2 == 0 } 0 .. $#faults;
is($rounds[0][0], join(' ', ('pass') x @watches), 'every watch holds for the good rows');
is_deeply([ grep { my $i = $_; !grep { (split ' ', $_->[0])[$i] ne 'pass' } @rounds } 0 .. $#watches ], [], 'and breaks in some round');
is_deeply([ map { $_->[1] } @rounds ], [ map { $_->[0] } @rounds ], 'the tests for dbt agree with the watches');
is_deeply([ map { $_->[2] } @rounds ], [ map { $_->[0] } @rounds ], 'and so does the contract');

SKIP:
{
	skip 'COD3_DBT does not name a dbt program', 2 unless $ENV{COD3_DBT};
	for my $statements ([], [ @faults[ 0, 2, 4, 6, 9, 11 ] ])
	{
		my ($expected) = statuses_after(0.5, @$statements);
		my ($statuses) = run_dbt($node, $export);

		is(join(' ', map { $statuses->{"t_w$_"} } 0 .. $#watches), $expected, 'dbt itself agrees after ' . @$statements . ' faults');
	}
}
