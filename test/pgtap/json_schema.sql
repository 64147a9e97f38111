-- What cod3_json_schema says.  test/cluster/json_schema.pl gives its schemas to a validator.
\ir helpers/errors.sql
SELECT plan(49);

-- The schema of some documents, each taken so many times.
CREATE TABLE docs (doc jsonb);
CREATE FUNCTION schema_of(documents jsonb, copies int = 1, field text = NULL) RETURNS jsonb LANGUAGE sql AS $$
    DELETE FROM docs;
    INSERT INTO docs SELECT doc FROM generate_series(1, copies), jsonb_array_elements(documents) doc;
    SELECT cod3_json_schema('docs', field) - '$schema';
$$;

SELECT is(cod3_json_schema('docs'), '{"$schema": "https://json-schema.org/draft/2020-12/schema"}', 'no rows allow anything');
SELECT is(schema_of(documents::jsonb, copies), expected::jsonb, description) FROM (VALUES
    ('[{"a": 1, "b": null}, {"a": 2.0, "b": 1.5, "c": true}]', 1,
     '{"type": "object", "required": ["a", "b"],
       "properties": {"a": {"type": "integer"}, "b": {"type": ["number", "null"]}, "c": {"type": "boolean"}}}', 'types and required keys'),
    ('[1, "a", [], {}, null]', 1, '{"type": ["string", "integer", "array", "object", "null"]}', 'scalars and empty containers at the root'),
    ('[[{"a.\"б": 1}, 2], [{"a.\"б": 3}]]', 1,
     '{"type": "array", "items": {"type": ["integer", "object"], "required": ["a.\"б"], "properties": {"a.\"б": {"type": "integer"}}}}',
     'a key is required of the objects among the elements'),
    ('[{"n": "x", "17": 1, "18": 2}, {"n": "y", "19": 3}]', 1,
     '{"type": "object", "required": ["n"], "properties": {"n": {"type": "string"}}, "additionalProperties": {"type": "integer"}}', 'a map'),
    ('["red", "green", null]', 20, '{"type": ["string", "null"], "enum": ["green", "red", null]}', 'an enumeration'),
    ('["red", "green"]', 4, '{"type": "string"}', 'but not of a few rows'),
    ('["red"]', 50, '{"type": "string"}', 'nor of one value'),
    ('["SKU-1001", "SKU-1002"]', 50, '{"type": "string"}', 'nor of numbered things'),
    ('["red", "green", 1]', 50, '{"type": ["string", "integer"]}', 'nor of mixed types')
) AS cases (documents, copies, expected, description);
SELECT is(schema_of('[{"user_name": "ann"}, {"user_name": "bob"}]', 50, 'doc.user_name'), '{"type": "string"}', 'nor of names');
SELECT schema_of('["red", "green"]', 50) \gset
INSERT INTO docs VALUES ('"teal"');
SELECT ok(NOT cod3_json_schema('docs') ? 'enum', 'nor if one value is rare');
SELECT ok(cod3_json_schema('docs', filter => $$doc <> '"teal"'$$) ? 'enum', 'which a filter can leave out');

SELECT is(schema_of(jsonb_build_array(text)) ->> 'format', format, text) FROM (VALUES
    ('2024-02-29', 'date'), ('2023-02-29', NULL), ('0000-01-01', NULL), ('2024-2-09', NULL),
    ('2024-05-01T10:00:00Z', 'date-time'), ('2024-05-01T10:00:00.25-03:30', 'date-time'), ('2024-05-01T10:00:00', NULL),
    ('2024-05-01 10:00:00Z', NULL), ('2024-05-01T24:00:00Z', NULL), ('2024-05-01T10:00:00+0200', NULL),
    ('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'uuid'), ('a0eebc999c0b4ef8bb6d6bb9bd380a11', NULL),
    ('{a0eebc999c0b4ef8bb6d6bb9bd380a11}  ', NULL), ('a0eebc99-9c0b-4ef8-bb6d6-bb9bd380a11', NULL),
    ('10.0.0.255', 'ipv4'), ('10.0.0.256', NULL), ('10.0.0.01', NULL),
    ('a.b+c@example.com', 'email'), ('a..b@example.com', NULL), ('pkg@latest', NULL),
    ('https://example.com:8/a%20b?c=d#e', 'uri'), ('https://example.com/a b', NULL), ('https://example.com/{id}', NULL),
    ('https://example.com/100%', NULL)) AS cases (text, format);
SELECT is(schema_of('["2024-02-29", "N/A"]') ->> 'format', NULL, 'a format is that of every string');

SELECT is(schema_of('[{"type": "a", "x": 1}, {"type": "b", "y": 1}]', 5), '{"oneOf": [
    {"title": "a", "type": "object", "required": ["x", "type"],
     "properties": {"type": {"type": "string", "const": "a"}, "x": {"type": "integer"}}},
    {"title": "b", "type": "object", "required": ["y", "type"],
     "properties": {"type": {"type": "string", "const": "b"}, "y": {"type": "integer"}}}]}', 'a branch for each kind');
SELECT is(cod3_json_schema('docs', 'doc.x') - '$schema', '{"type": "integer"}', 'a path that one kind has needs none');
SELECT refuses($$SELECT cod3_json_schema('docs', 'doc.z')$$, '22023', 'a path that no row has', 'cod3_schema');

CREATE TABLE landing AS SELECT doc ->> 'type' AS type, doc - 'type' AS body, '[1]'::json AS extra FROM docs;
SELECT is(jsonb_path_query_array(cod3_json_schema('landing', 'body'), '$.anyOf[*].required'), '[["x"], ["y"]]',
          'a tag beside the document gives branches that may overlap');
SELECT is(cod3_json_schema('landing') #> '{oneOf,0,required}', '["type", "body", "extra"]', 'several documents give the whole row');
SELECT is(cod3_json_schema('landing', 'extra[*]') ->> 'type', 'integer', 'the elements of an array');
SELECT refuses($$SELECT cod3_json_schema('landing', 'type')$$, '22023', 'an ordinary column', 'jsonb');
SELECT refuses($$SELECT cod3_json_schema('landing', 'bodi')$$, '42703', 'an unknown one', 'body');

BEGIN;
CREATE ROLE reads_bodies;
GRANT SELECT (body) ON landing TO reads_bodies;
SET ROLE reads_bodies;
SELECT is(cod3_json_schema('landing', 'body') ?| '{anyOf,oneOf}', false, 'a tag that the caller may not read is not used');
SELECT throws_ok($$SELECT cod3_json_schema('landing', 'extra')$$, '42501', NULL, 'nor is such a document described');
SELECT throws_ok($$SELECT cod3_json_schema('landing', 'body', 'type = ''a''')$$, '42501', NULL, 'nor may a filter read it');
RESET ROLE;
DROP OWNED BY reads_bodies;
DROP ROLE reads_bodies;
COMMIT;

SELECT * FROM finish();
