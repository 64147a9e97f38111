# A validator accepts every row under the schema of cod3_json_schema, and rejects rows that are spoilt.
use strict;
use warnings;

use Cod3Test;
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $validator = '/usr/bin/jsonschema';
plan -x $validator ? (tests => 13) : (skip_all => 'it needs python3-jsonschema');

my $node = start_node('json_schema');
my $folder = PostgreSQL::Test::Utils::tempdir;

# One test.  The query gives pairs of a schema and a value, of which all must be valid, or none.
sub judge
{
	my ($valid, $query, $description) = @_;
	my $items = $valid ? 'schema' : "jsonb_build_object('not', schema)";
	my ($count, @json) = split /\n/, sql(
		$node, qq{
		CREATE TEMP TABLE cases AS
		SELECT row_number() OVER () AS n, schema - '\$schema' AS schema, jsonb_agg(value) AS instances
		FROM ($query) q (schema, value) GROUP BY q.schema;
		SELECT count(*) FROM cases;
		SELECT jsonb_build_object('\$schema', 'https://json-schema.org/draft/2020-12/schema',
			'prefixItems', jsonb_agg(jsonb_build_object('items', $items) ORDER BY n)) FROM cases;
		SELECT jsonb_agg(instances ORDER BY n) FROM cases});
	my $output = '';
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	unlink "$folder/schema", "$folder/instance";
	append_to_file("$folder/schema", $json[0]);
	append_to_file("$folder/instance", $json[1]);
	my $passed = IPC::Run::run([ $validator, '-i', "$folder/instance", "$folder/schema" ], '>&', \$output);
	ok($passed && $count > 0, $description) or diag(substr $output, 0, 2000);
	return;
}

sql(
	$node, <<'SQL');
SELECT setseed(0.18);
CREATE FUNCTION pick(choices jsonb) RETURNS jsonb VOLATILE RETURN choices -> floor(random() * jsonb_array_length(choices))::int;
CREATE FUNCTION any_json(depth int) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
	RETURN CASE CASE WHEN depth > 0 THEN floor(random() * 6) END
		WHEN 0 THEN (SELECT coalesce(jsonb_agg(any_json(depth - 1)), '[]') FROM generate_series(1, floor(random() * 3)::int))
		WHEN 1 THEN (SELECT coalesce(jsonb_object_agg(floor(random() * 99)::text, any_json(depth - 1)), '{}')
		             FROM generate_series(1, floor(random() * 3)::int))
		WHEN 2 THEN (SELECT coalesce(jsonb_object_agg(key, any_json(depth - 1)), '{}')
		             FROM unnest(ARRAY['a', 'A', 'a.b', '"', E'\\\n', '', '$ref', 'ключ']) key WHERE random() < 0.6)
		ELSE pick('[1, 2.0, 0.5, 1e30, true, null, "", "red", "green", "2024-05-01"]') END;
END $$;

-- Odd batches have kinds, which some rows lack.
CREATE TABLE random_docs AS
SELECT batch, CASE WHEN batch % 2 = 0 OR i % 10 = 0 THEN any_json(3)
	ELSE jsonb_build_object('type', '["a", 1, true]'::jsonb -> i % 3, 'k' || chr(97 + i % 3), jsonb_build_array(any_json(2)),
	                        'rest', any_json(2)) END AS doc
FROM generate_series(1, 30) batch, generate_series(1, 40) i;

CREATE TABLE events AS
SELECT CASE WHEN i % 20 = 0 THEN jsonb_build_object('head', '{}'::jsonb)
	WHEN i % 2 = 0 THEN jsonb_build_object('head', '{"type": "sale"}'::jsonb, 'total', i / 4.0, 'paid', pick('["cash", "card"]'),
	                                       'items', jsonb_build_array(jsonb_build_object('qty', i)))
	ELSE jsonb_build_object('head', '{"type": "view"}'::jsonb, 'page', 'p' || i, 'scores', jsonb_build_object(i, i)) END AS doc
FROM generate_series(1, 100) i;

CREATE TYPE mood AS ENUM ('calm', 'wild');
CREATE TABLE wide AS
SELECT i, (ARRAY['car', 'boat', NULL])[1 + i % 5 / 2]::char(6) AS type, CASE WHEN i % 5 < 2 THEN 4 END AS wheels,
       CASE WHEN i % 5 IN (2, 3) THEN '1.5'::numeric END AS draught, nullif(i, 7)::float8 AS whole,
       CASE i WHEN 9 THEN 'NaN' ELSE 0.5::float4 END AS odd, CASE i WHEN 9 THEN 'infinity' ELSE now() END AS at,
       current_date + i AS day, md5(i::text)::uuid AS uuid, (enum_range(NULL::mood))[1 + i % 2] AS mood, i > 5 AS flag,
       ARRAY[i] AS list, point(i, i) AS place, nullif(any_json(2), '1') AS doc, any_json(1)::json AS other
FROM generate_series(1, 100) i;
SQL

my $batches = "generate_series(1, 30) n, cod3_json_schema('random_docs', filter => 'batch = ' || n) s";
is(sql($node, "SELECT count(*) FROM $batches WHERE s ? 'oneOf'"), 15, 'half of the random batches have branches');
judge(1, "SELECT s, doc FROM $batches, random_docs WHERE batch = n", 'random documents are valid');
judge(1, "SELECT s, doc FROM cod3_json_schema('random_docs') s, random_docs", 'also all together');
judge(1, "SELECT s, doc -> 'rest' FROM cod3_json_schema('random_docs', 'doc.rest') s, random_docs WHERE doc ? 'rest'",
	'and so are the values at a path');
judge(1, "SELECT s, to_jsonb(wide) FROM cod3_json_schema('wide') s, wide", 'whole rows are valid');

my $events = "FROM cod3_json_schema('events') s, events";
judge(1, "SELECT s, doc $events", 'events are valid');
judge(0, "SELECT s, $_->[0] $events WHERE doc ? '$_->[1]'", "but not with $_->[2]")
  for (
	[ q{doc - 'total'}, 'total', 'a key missing' ],
	[ q{doc || '{"total": "1"}'}, 'total', 'a wrong type' ],
	[ q{doc || '{"paid": "gold"}'}, 'paid', 'a value outside an enumeration' ],
	[ q{doc || '{"items": [{"qty": 0.5}]}'}, 'items', 'a wrong element' ],
	[ q{doc || '{"scores": {"1000": "x"}}'}, 'scores', 'a wrong entry of a map' ],
	[ q{doc || '{"head": {"type": "sale"}}'}, 'page', "another kind's tag" ],
	[ q{doc || '{"head": {"type": "new"}}'}, 'head', 'an unknown tag' ]);
