# The examples of each page run, in order, and give the results that the page shows.
use strict;
use warnings;

use Manual;
use Test::More;

my $end_of_example = '-- end of example --';

# psql pads its lines, and ends each result with an empty one.
sub trimmed { return shift =~ s/ +$//gmr =~ s/\n+\z//r }

# A notification may be printed after any statement, and names a process.
sub last_result
{
	my @results = split /\n\n/, shift =~ s/^Asynchronous notification .*\n//gmr;

	return trimmed($results[-1] // '');
}

sub run_page
{
	my ($page, @examples) = @_;
	my $others = sql('postgres', 'SELECT array_agg(oid) FROM pg_database') =~ s/\n//r;

	sql('postgres', 'CREATE DATABASE manual');
	sql('manual', 'CREATE EXTENSION cod3');
	my ($output, $messages) = psql('manual', join '', map { "$_->{sql}\\echo $end_of_example\n" } @examples);
	my @outputs = $output =~ /(.*?)^\Q$end_of_example\E\n/gms;

	unlike($messages, qr/\b(?:WARNING|ERROR|FATAL):/, "$page gives no warning or error");

	# In a block that is pasted into a terminal, psql takes the later lines for the command's arguments.
	is(join(' ', map { $_->{line} } grep { $_->{sql} =~ /(?:^| )\\[a-z].*\n./m } @examples),
		'', "$page has nothing after a psql command in the same block");

	for my $example (@examples)
	{
		my $printed = shift @outputs;
		my $place = "$page:$example->{line}";

		if (defined $printed && defined $example->{result})
		{
			is(last_result($printed), trimmed($example->{result}), "$place gives the result shown");
		}
		else
		{
			ok(defined $printed, "$place runs");
		}
	}
	sql('postgres',
		"SELECT format('DROP DATABASE %I WITH (FORCE)', datname) FROM pg_database WHERE oid <> ALL ('$others') \\gexec");
}

my @tutorials = ('README.md', glob 'docs/guides/*.md');

cmp_ok(scalar @tutorials, '>', 1, 'there are guides');
for my $page (@tutorials)
{
	ok(scalar(grep { defined $_->{result} } examples_of($page)), "$page has examples with results");
}
for my $page (pages())
{
	my @examples = examples_of($page);

	run_page($page, @examples) if @examples;
}
done_testing();
