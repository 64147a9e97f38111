# Reads back what cod3_export writes, with other people's parsers.
#
# COD3_SCHEMAS names a folder with the published JSON Schemas of dbt and of ODCS, COD3_DBT a dbt program
# that has the adapter for PostgreSQL, and COD3_MERMAID a folder in which npm has installed mermaid and
# jsdom.  The tests that need them say so when they are skipped.
package Cod3Export;

use strict;
use warnings;

use Cod3Test;
use Exporter 'import';
use File::Basename;
use IPC::Run;
use JSON::PP;
use PostgreSQL::Test::Utils;
use Test::More;
use YAML::PP;

our @EXPORT = qw(run_sql quoted literal export_of read_yaml rendered matches_schema dbt_tests run_dbt read_mermaid);

my %schema_files = (dbt => 'dbt_yml_files-latest.json', odcs => 'odcs-json-schema-v3.1.0.json');

sub bytes_of { my ($text) = @_; utf8::encode($text); return $text }
sub run_sql { my ($node, $statements) = @_; return sql($node, bytes_of($statements)) }
sub quoted { my ($name) = @_; return '"' . ($name =~ s/"/""/gr) . '"' }
sub literal { my ($text) = @_; return "'" . ($text =~ s/'/''/gr) . "'" }

# The export of all tables outside the system's schemas.
sub export_of
{
	my ($node, $format) = @_;
	my $text = pack 'H*', sql($node, qq{
		SELECT encode(convert_to(cod3_export('$format', array_agg(oid)), 'UTF8'), 'hex') FROM pg_class
		WHERE relkind = 'r' AND oid > 16383 AND relnamespace <> 'cod3'::regnamespace});

	utf8::decode($text) or die "the export is not in UTF-8";
	return "$text\n";
}

sub read_yaml
{
	my ($text, $schema) = @_;

	return YAML::PP->new(schema => [ $schema // 'YAML1_1' ], boolean => 'JSON::PP')->load_string($text);
}

my ($jinja, $to_jinja, $from_jinja);
END { local $? = $?; $jinja->finish if $jinja }

# What Jinja makes of a string.  One process serves all calls, with a line of JSON each way.
sub rendered
{
	my ($template) = @_;
	my $json = JSON::PP->new->ascii->allow_nonref;

	return undef unless defined $template;    ## no critic (ProhibitExplicitReturnUndef)
	($to_jinja, $from_jinja) = ($json->encode("$template") . "\n", '');
	$jinja //= IPC::Run::start([ '/usr/bin/python3', '-uc', 'import jinja2, json, sys' . "\n"
		  . 'for line in sys.stdin: print(json.dumps(jinja2.Template(json.loads(line)).render()))' ], \$to_jinja, \$from_jinja);
	$jinja->pump until $from_jinja =~ /\n/;
	return $json->decode($from_jinja);
}

# The entities and relationships that Mermaid's own parser finds in a diagram.
sub read_mermaid
{
	my ($diagram) = @_;

	IPC::Run::run([ 'node', dirname(__FILE__) . '/read_mermaid.mjs', $ENV{COD3_MERMAID} ], \bytes_of($diagram), \my $json)
	  or die 'Mermaid refuses the diagram';
	return decode_json($json);
}

sub write_new_file { my ($path, $text) = @_; return append_to_file($path, bytes_of($text)) }

# One test.
sub matches_schema
{
	my ($format, $document) = @_;
	my $instance = PostgreSQL::Test::Utils::tempdir() . '/export.json';

	SKIP:
	{
		skip "COD3_SCHEMAS does not name a folder with $schema_files{$format}", 1 unless $ENV{COD3_SCHEMAS};
		write_new_file($instance, JSON::PP->new->encode($document));
		command_ok([ '/usr/bin/jsonschema', '-i', $instance, "$ENV{COD3_SCHEMAS}/$schema_files{$format}" ],
			"$format: it follows the published schema");
	}
}

# The tests of a dbt table or column that have properties, each with its "kind" among them.
sub dbt_tests
{
	my ($owner) = @_;

	return map { +{ kind => (keys %$_)[0], %{ (values %$_)[0] } } } grep { ref } @{ $owner->{data_tests} // [] };
}

# Runs "dbt test" on an export, as the manual says to.  Returns each test's status by name, and the manifest.
sub run_dbt
{
	my ($node, $export) = @_;
	my $project = PostgreSQL::Test::Utils::tempdir();
	my %target = (type => 'postgres', host => $node->host, port => 0 + $node->port, dbname => 'postgres',
		user => sql($node, 'SELECT user'), password => '', schema => 'public');
	my (undef, undef, @macros) = ($export =~ /\A((?:#.*\n)*)/)[0] =~ /^# ?(.*\n)/gm;
	local @ENV{qw(DO_NOT_TRACK LC_ALL)} = (1, 'C.UTF-8');

	mkdir "$project/$_" or die $! for qw(models macros);
	write_new_file("$project/dbt_project.yml", '{name: p, profile: p, flags: {send_anonymous_usage_stats: false}}');
	write_new_file("$project/profiles.yml", JSON::PP->new->encode({ p => { target => 't', outputs => { t => \%target } } }));
	write_new_file("$project/models/schema.yml", $export);
	write_new_file("$project/macros/cod3.sql", join '', @macros);
	run_log([ $ENV{COD3_DBT}, 'test', '--project-dir', $project, '--profiles-dir', $project ]);

	my ($results, $manifest) = map { decode_json(slurp_file("$project/target/$_.json")) } qw(run_results manifest);
	return ({ map { $manifest->{nodes}{ $_->{unique_id} }{name} => $_->{status} } @{ $results->{results} } }, $manifest);
}

1;
