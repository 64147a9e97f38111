# Names, comments and values stay text in every format of cod3_export, whatever they hold.
use strict;
use warnings;

use Cod3Export;
use Cod3Test;
use IPC::Run;
use Test::More tests => 17;

srand($ENV{COD3_SEED} // 1);
my @pieces = (
	split(//, q{'"\\`|*_#:-.,;&<>[](){}%$~!?@=+ }), "\n", "\r", "\t", "\x01", "\x1B", "\x7F", "\x85", "\xA0", "\x{2028}",
	"\x{FEFF}", "\xE9", "\x{438}\x{43C}\x{44F}", "\x{6F22}", "\x{1F41F}", ': ', ' #', '- ', '1. ', '\\|', '{{ 1 + 1 }}',
	'{% if', '{#', '{object}', '<b>', '</table>', '&amp;', '#35;', '%%', '[a](b)', 'www.a.b', 'http://a_b', 'ref(1)',
	'direction LR', qw(a b no null 1e3 0x1F 1_0 12:30 2024-01-01 .inf ~ PK style));

# Different texts, none of which is too long for a name.
sub texts
{
	my ($count) = @_;
	my %seen;

	$seen{ join '', map { $pieces[ rand @pieces ] } 0 .. rand 4 } = 1 while keys %seen < $count;
	my @texts = sort keys %seen;
	return @texts;
}

# Each table refers to the one before.  Both schemas have the same tables, some of whose names differ only in punctuation.
my $node = start_node('main');
my (@tables, @statements);
my @names = (texts(4), 'a b', 'a_b', 'x' x 63, 'x' x 62 . '!');
for my $schema (texts(2))
{
	push @statements, 'CREATE SCHEMA ' . quoted($schema);
	for my $name (@names)
	{
		my $table = { schema => $schema, name => $name, sql => quoted($schema) . '.' . quoted($name),
			columns => [ texts(3) ], comments => [ texts(4) ], values => [ texts(3) ], watch => texts(1), key => texts(1) };
		my ($id, $parent, $kind) = map { quoted($_) } @{ $table->{columns} };
		my $values = join ', ', map { literal($_) } @{ $table->{values} };
		my $rel = literal($table->{sql});

		push @statements,
		  "CREATE TABLE $table->{sql} ($id int PRIMARY KEY, $parent int"
		  . (@tables ? " REFERENCES $tables[-1]{sql}" : '') . ", $kind text, doc jsonb)",
		  "INSERT INTO $table->{sql} SELECT i, i, (ARRAY[$values])[1 + i % 3], jsonb_build_object("
		  . literal($table->{key}) . ', true) FROM generate_series(1, 6) i',
		  "COMMENT ON TABLE $table->{sql} IS " . literal($table->{comments}[3]),
		  (map { "COMMENT ON COLUMN $table->{sql}." . quoted($table->{columns}[$_]) . ' IS ' . literal($table->{comments}[$_]) } 0 .. 2),
		  "SELECT cod3_attach($rel, fds => false)",
		  "SELECT cod3_watch($rel, 'values', " . literal("check($kind IN ($values))") . ')',
		  "SELECT cod3_watch($rel, 'some', 'row_count(2, 2)', filter => " . literal("$kind = " . literal($table->{values}[0])) . ')',
		  "SELECT cod3_watch($rel, " . literal($table->{watch}) . ", 'schema(strict)')";
		push @tables, $table;
	}
}
run_sql($node, join ";\n", 'BEGIN', @statements, 'COMMIT', 'SELECT cod3_sync()');
@tables = sort { $a->{schema} cmp $b->{schema} or $a->{name} cmp $b->{name} } @tables;

sub expected { my ($describe) = @_; return [ map { $describe->() } @tables ] }
sub unquoted { my ($name) = @_; return $name =~ s/""/"/gr }
sub all_true { my (@conditions) = @_; return run_sql($node, 'SELECT ' . join ' AND ', @conditions) }
sub differ { my (@words) = @_; my %seen; return !grep { $seen{$_}++ || !/\A[A-Za-z_]\w*\z/a } @words }

# dbt
my $export = export_of($node, 'dbt');
my $dbt = read_yaml($export);
my @entries = map { my $source = $_; map { +{ %$_, schema => $source->{schema} } } @{ $_->{tables} } } @{ $dbt->{sources} };
is_deeply(read_yaml($export, 'Core'), $dbt, 'dbt: YAML 1.1 and 1.2 read the same');
matches_schema('dbt', $dbt);
is_deeply(
	[ map { [ (map { unquoted(rendered($_)) } $_->{schema}, $_->{identifier} // $_->{name}),
		(map { rendered($_->{name}) } @{ $_->{columns} }),
		(map { rendered($_->{description}) } @{ $_->{columns} }[ 0 .. 2 ], $_),
		map { rendered($_->{arguments}{watch}) // () } dbt_tests($_) ] } @entries ],
	expected(sub { [ $_->{schema}, $_->{name}, @{ $_->{columns} }, 'doc', @{ $_->{comments} }, $_->{watch} ] }),
	'dbt: names and comments render as themselves');
ok(differ(map { $_->{name} } map { dbt_tests($_) } map { ($_, @{ $_->{columns} }) } @entries), 'dbt: no two tests have one name');
is(all_true(map {
		my $rel = literal($tables[$_]{sql});
		map { "(cod3_check($rel, " . join(', ', map { defined ? literal(rendered($_)) : 'NULL' } @{ $_->{arguments} }{qw(rule filter)}) . ')).holds' }
		  grep { $_->{kind} eq 'cod3_check' } dbt_tests($entries[$_])
	} 0 .. $#tables), 't', 'dbt: the rules and filters still pick the same rows');
SKIP:
{
	skip 'COD3_DBT does not name a dbt program', 2 unless $ENV{COD3_DBT};
	my ($statuses, $manifest) = run_dbt($node, $export);

	ok(keys %$statuses >= 3 * @tables && !grep({ $_ ne 'pass' } values %$statuses), 'dbt itself passes every test')
	  or diag explain $statuses;
	is_deeply([ sort map { $_->{description} } values %{ $manifest->{sources} } ],
		[ sort map { $_->{comments}[3] } @tables ], 'and reads the descriptions as they are');
}

# ODCS
$export = export_of($node, 'odcs');
my $odcs = read_yaml($export);
my @objects = @{ $odcs->{schema} };
is_deeply(read_yaml($export, 'Core'), $odcs, 'odcs: YAML 1.1 and 1.2 read the same');
matches_schema('odcs', $odcs);
is_deeply(
	[ map { my @columns = @{ $_->{properties} };
		[ (map { $_->{name} } @columns, @{ $columns[3]{properties} }), (map { $_->{description} } @columns[ 0 .. 2 ], $_),
		  @{ $columns[2]{quality}[0]{arguments}{validValues} } ] } @objects ],
	expected(sub { [ @{ $_->{columns} }, 'doc', $_->{key}, @{ $_->{comments} }, @{ $_->{values} } ] }),
	'odcs: names, comments and values are as they were');
my %addresses = map { my $id = $_->{id}; map { ("schema/$id/properties/$_->{id}" => 1) } @{ $_->{properties} } } @objects;
my @declared = grep { $_->{customProperties}[0]{value} eq 'declared' } map { @{ $_->{relationships} // [] } } @objects;
is_deeply([ scalar keys %addresses, scalar grep { $addresses{ $_->{from} } && $addresses{ $_->{to} } } @declared ],
	[ 4 * @tables, $#tables ], 'odcs: each property has an address of its own, and relationships lead to those');
my @queries = map { $_->{query} =~ s/\{object\}/'/gr } map { @{ $_->{quality} } } @objects;
is(@queries . all_true((map { "($_) = 0" } @queries),
		map { literal($objects[$_]{physicalName}) . '::regclass = ' . literal($tables[$_]{sql}) . '::regclass' } 0 .. $#tables),
	2 * @tables . 't', 'odcs: the tables are found, and the queries pass');

# Mermaid.  Its parser is large and may be missing, so a strict subset of its grammar comes first.
my $label = qr/"((?:[^\x00-\x7F]|[\w ,.\[\]-]|#\d+;)+)"/a;
my $word = qr/(?!(?:PK|FK|UK)\b)[A-Za-z_]\w*/ai;
my (@entities, @links, @declared_links, @strays);
sub decoded { my ($text) = @_; return $text =~ s/#(\d+);/chr $1/ger }
$export = export_of($node, 'mermaid');
for (split /\n/, $export)
{
	if (/direction\s/i) { push @strays, $_ }
	elsif (/\A    $label \{\z/) { push @entities, [ decoded($1) ] }
	elsif (/\A        $word ($word)(?: [PFU]K(?:, FK)?)?(?: $label)?\z/) { push @{ $entities[-1] }, decoded($2 // $1) }
	elsif (/\A    $label [|}][|o](--|\.\.)o[|{] $label : $label\z/)
	{
		push @links, [ decoded($1), decoded($3) ];
		push @declared_links, $links[-1] if $2 eq '--';
	}
	elsif (!/\A(erDiagram|    \}|    %% [\w .]+)\z/) { push @strays, $_ }
}
is_deeply([ @strays, map { [ @$_[ 1 .. 4 ] ] } @entities ], expected(sub { [ @{ $_->{columns} }, 'doc' ] }),
	'mermaid: every line is well formed, and the columns have their names');
my %labels = map { $_->[0] => 1 } @entities;
is_deeply([ scalar keys %labels, scalar grep { $labels{$_} } map { @$_ } @declared_links ], [ scalar @tables, 2 * $#tables ],
	'mermaid: each table has a label of its own, and lines lead to those');
SKIP:
{
	skip 'COD3_MERMAID does not name a folder with mermaid', 1 unless $ENV{COD3_MERMAID};
	is_deeply(read_mermaid($export), { entities => \@entities, links => \@links }, 'Mermaid itself reads the same');
}

# Markdown
$export = export_of($node, 'markdown');
utf8::encode($export);
IPC::Run::run([qw(cmark-gfm --unsafe -e table -e strikethrough -e autolink)], \$export, \my $html) or die 'cmark-gfm failed';
utf8::decode($html);
my %entities = (amp => '&', lt => '<', gt => '>', quot => '"');
sub text_of { my ($markup) = @_; return $markup =~ s/<br>/\n/gr =~ s/<[^>]*>//gr =~ s/&(\w+);/$entities{$1}/gr }
my (undef, @sections) = split /<h2>/, $html;
my @cells = map { [ map { [m{<td[^>]*>(.*?)</td>}gs] } m{<tr>\n(<td.*?)</tr>}gs ] } @sections;
is_deeply(
	[ map { my $rows = $cells[$_];
		[ (map { text_of($_) } $sections[$_] =~ m{\A(.*?)</h2>\n<p>(.*?)</p>}s, map { $_->[6] } @$rows[ 0 .. 2 ]),
		  sort map { text_of($_) } $rows->[2][5] =~ m{<code>(.*?)</code>}gs ] } 0 .. $#sections ],
	[ map { my $table = $tables[$_]; [ $entities[$_][0], @{ $table->{comments} }[ 3, 0 .. 2 ], @{ $table->{values} } ] } 0 .. $#tables ],
	'markdown: names, comments and values are as they were');
is_deeply([ grep { !m{\A</?(h[123]|p|ul|li|table|thead|tbody|tr|t[hd]( align="right")?|code|br|a( (id="|href="#)table-\w+")?)>\z} }
		(join '', @sections) =~ /(<[^>]*>)/g ], [], 'markdown: no text has become markup');
