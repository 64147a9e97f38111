# The reference describes every function, view, kind of rule and setting of an installed server, and no other.
use strict;
use warnings;

use Manual;
use Test::More tests => 12;

my $page = text_of('docs/reference.md');
my %section = $page =~ /^#+ ([^\n]+)\n(.*?)(?=^#|\z)/gms;

sql('postgres', 'CREATE DATABASE reference');
sql('reference', 'CREATE EXTENSION cod3');

sub rows_of { return split /\n/, sql('reference', shift) }

# One test: two lists have the same members, and some.
sub same_members
{
	my ($documented, $installed, $description) = @_;
	my %in_page = map { $_ => 1 } @$documented;
	my %in_server = map { $_ => 1 } @$installed;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	is( join("\n",
			(@$installed ? () : 'the server has none'),
			(map { "missing from the reference: $_" } grep { !$in_page{$_} } @$installed),
			(map { "not in the server: $_" } grep { !$in_server{$_} } @$documented)),
		'', $description);
}

# The cells of the rows of a text's tables, if their first heading matches a pattern.
sub table_rows
{
	my ($text, $heading) = @_;

	return map { [ split / \| /, s/^\| | \|$//gr ] } map { split /\n/ } $text =~ /^\| (?:$heading) \|.*\n.*\n((?:\|.*\n)+)/gm;
}

# The arguments and columns that a text's tables describe.
sub names_in_tables { return map { $_->[0] =~ /`(\w+)`/g } table_rows(shift, 'Argument|Column|Name') }

sub qualified
{
	my ($owner, @names) = @_;

	return map { "$owner.$_" } @names;
}

sub names_in_signature { return shift =~ /[(,] ?(\w+) /g }

# A signature in the server's words, as the reference would write it.
sub as_documented
{
	local $_ = shift;

	s/, OUT (.*)\) -> record/") -> (" . ($1 =~ s{OUT }{}gr) . ")"/e;
	s/-> TABLE/-> /;
	s/ DEFAULT ([^,:)]+)(?:::[^,)]+)?/ = $1/g;
	s/double precision/float8/g;
	s/timestamp with time zone/timestamptz/g;
	s/\b(int|bool)(?:eger|ean)\b/$1/g;
	return tr/"//dr;
}

# "text|jsonb" stands for two functions, and "..." for the settings of cod3_attach with null defaults.
sub signatures_of
{
	my ($name) = @_;
	my ($signature) = $section{$name} =~ /^```text\n(.*?)\n```/ms or return;

	$signature =~ s/\s+/ /g;
	if ($signature =~ /\.\.\./)
	{
		my ($settings) = (signatures_of('cod3_attach'))[0] =~ /monitor [^,]+, (.*)\) ->/;

		$signature =~ s{\.\.\.}{$settings =~ s/= [^,]+/= NULL/gr}e;
	}
	return $signature =~ /text\|jsonb/ ? map { $signature =~ s/text\|jsonb/$_/r } qw(text jsonb) : $signature;
}

# Schema cod3 is private, and a name such as cod3_check_0_1 only keeps an old declaration alive.
my $is_public = q{(tableoid, oid) IN (SELECT classid, objid FROM pg_depend WHERE deptype = 'e')
	AND oid IN (SELECT oid FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND proname !~ '_\d+_\d+$'
	            UNION SELECT oid FROM pg_class WHERE relnamespace = 'public'::regnamespace)};

my @functions = map { as_documented($_) } rows_of(qq{
	SELECT format('%s(%s) -> %s', proname, pg_get_function_arguments(oid), pg_get_function_result(oid))
	FROM pg_proc WHERE $is_public});
my %view_columns = map { split /\|/ } rows_of(qq{
	SELECT relname, array_to_string(ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = pg_class.oid), ' ')
	FROM pg_class WHERE $is_public});
my %names_of = (
	(map { /^(\w+)/ => [ names_in_signature($_) ] } @functions),
	(map { $_ => [ split / /, $view_columns{$_} ] } keys %view_columns));
my @headings = grep { /^cod3_/ } keys %section;

same_members(\@headings, [ keys %names_of ], 'each function and view has a section');
same_members([ $section{Reference} =~ /\[(cod3_\w+)\]\(#\1\)/g ], [ keys %names_of ], 'and is in the index');
same_members([ map { signatures_of($_) } @headings ], \@functions, 'the signatures are those of the server');
same_members(
	[ map { qualified($_, names_in_tables($section{$_} // '')) } keys %view_columns ],
	[ map { qualified($_, @{ $names_of{$_} }) } keys %view_columns ],
	'so are the columns of the views');

# A name may be described in its own section, at the head of its chapter, or among the common ones.
my (@undescribed, @invented);
for my $chapter (split /^(?=## )/m, $page)
{
	my ($head) = $chapter =~ /\A## (.+)/ or next;
	my $shared = join ' ', map { "`$_`" } names_in_tables($section{'Common arguments'} . $section{$head});

	for my $name (grep { $names_of{$_} } $chapter =~ /^### (.+)/gm)
	{
		my $prose = $section{ $name eq 'cod3_alter' ? 'cod3_attach' : $name } . $section{$name} . $shared;
		my %exists = map { $_ => 1 } @{ $names_of{$name} };

		push @undescribed, qualified($name, grep { $prose !~ /`$_(?:`| =>)/ } keys %exists);
		push @invented, qualified($name, grep { !$exists{$_} } names_in_tables($section{$name}));
	}
}
is("@undescribed", '', 'each argument and result column is described');
is("@invented", '', 'the table of a function has only its own arguments and columns');

my %is_name = map { $_ => 1 } map { @$_ } values %names_of;
is(join(' ', grep { !$is_name{$_} } names_in_tables($page), $page =~ /(\w+) =>/g), '', 'all other arguments and columns exist');

# The library defines its settings when it is loaded.
my @settings = rows_of(q{LOAD 'cod3';
	SELECT name, current_setting(name), CASE context WHEN 'user' THEN 'Anyone' WHEN 'sighup' THEN 'Reload' ELSE initcap(context) END
	FROM pg_settings WHERE name ^@ 'cod3.'});
same_members([ map { join '|', map { tr/`//dr } @$_[ 0 .. 2 ] } table_rows($section{Settings}, 'Setting') ],
	\@settings, 'each setting is listed, with its default and who may change it');

my %is_known = map { $_ => 1 } keys %names_of, map { /^([^|]+)/ } @settings;
is(join(' ', grep { !$is_known{$_} } $page =~ /\b(cod3[_.]\w*[a-z])\b/g), '', 'every name of cod3 that is mentioned exists');

# No catalog lists the kinds of rule, so the source has to, and the server then tries the example of each.
sub kind_of
{
	local $_ = shift;

	return /->/ ? 'dependency' : /\(strict\)/ ? 'strict_schema' : s/ ?\(.*//r =~ tr/ /_/r;
}

my @rules = map { $_->[0] =~ tr/`//dr } table_rows($section{Rules}, 'Rule');
same_members([ map { kind_of($_) } @rules ], [ text_of('src/rules/rule.c') =~ /KIND\((\w+)_rule_kind\)/g ],
	'each kind of rule is listed');

my $watches = join '', map { "SELECT cod3_watch('t', \$\$$_\$\$, \$\$$_\$\$) \\gset\n" } @rules;
my ($count, $errors) = psql('reference', qq{BEGIN;
	CREATE TABLE parents (x int, y int);
	CREATE TABLE t (id int, zip text, street text, city text, total numeric, created_at timestamptz, doc jsonb);
	SELECT cod3_attach('t') \\gset
	$watches
	SELECT count(*) FROM cod3_watches}, '-At');
is($errors . $count, @rules . "\n", 'the server accepts the example of each');

my @comments = rows_of(qq{
	SELECT proname, obj_description(oid, 'pg_proc') FROM pg_proc WHERE $is_public
	UNION ALL
	SELECT relname, obj_description(oid, 'pg_class') FROM pg_class WHERE $is_public});
is(scalar(grep { /\|[A-Z][^.]+\.$/ } @comments), @functions + keys %view_columns,
	'each function and view has a comment of one sentence');

sql('postgres', 'DROP DATABASE reference WITH (FORCE)');
