-- The paths in json and jsonb columns as fields.
\ir helpers/oracle.sql
\ir helpers/errors.sql
SET client_min_messages = warning;
SELECT plan(102);

CREATE TABLE docs (doc jsonb);
CREATE DOMAIN payload AS jsonb;
CREATE VIEW as_json AS SELECT doc::json FROM docs;
CREATE VIEW as_domain AS SELECT doc::payload FROM docs;

CREATE PROCEDURE store(VARIADIC documents jsonb[]) LANGUAGE sql AS $$
    DELETE FROM docs;
    INSERT INTO docs SELECT unnest(documents);
$$;

-- In a table of one row every field is constant, so the right sides list the fields.
CREATE FUNCTION fields_of(document jsonb, fields text[] = NULL, exclude text[] = NULL)
RETURNS text[] LANGUAGE sql AS $$
    CALL store(document);
    SELECT array(SELECT rhs FROM cod3_discover('docs', fields, exclude));
$$;

-- Two documents are alike if they leave no key.
CREATE FUNCTION alike(a jsonb, b jsonb) RETURNS bool LANGUAGE sql AS $$
    CALL store(a, b);
    SELECT NOT EXISTS (SELECT FROM cod3_discover_keys('docs'));
$$;

SELECT is(fields_of(document::jsonb), fields, 'fields of ' || document) FROM (VALUES
    ('{"b": 1, "aa": {"y": true, "x": "s"}}', ARRAY['doc.aa.x', 'doc.aa.y', 'doc.b']),
    ('{"list": [{"a": 1}], "none": []}', ARRAY['doc.list', 'doc.none']),
    ('{"a": null, "b": {}, "c": {"d": null}, "e": 0}', ARRAY['doc.e']),
    ('5', ARRAY['doc']), ('"text"', ARRAY['doc']), ('[{"a": 1}]', ARRAY['doc']), ('[]', ARRAY['doc']),
    ('null', '{}'), ('{}', '{}')
) AS cases(document, fields);

SELECT is(fields_of(jsonb_build_object(key, 1, 'other', 2), ARRAY[field]), ARRAY[field], field)
FROM (VALUES ('', 'doc.""'), ('a.b', 'doc."a.b"'), ('$oid', 'doc."$oid"'), ('1', 'doc."1"'),
             ('_x1', 'doc._x1'), ('two words', 'doc."two words"'), ('[*]', 'doc."[*]"'),
             ('*', 'doc."*"'), ('"', 'doc."\""'), ('\', 'doc."\\"'), (E'\n', 'doc."\n"'),
             (E'\x01', 'doc."\u0001"'), ('ключ', 'doc."ключ"'), ('😀', 'doc."😀"')) AS cases(key, field);
SELECT is(fields_of('{"😀": 1, "b": 2}', ARRAY['doc."\ud83d\ude00"']), ARRAY['doc."😀"'],
          'a name may use surrogate pairs');
SELECT is(fields_of(jsonb_build_object(repeat('k', 5000), 1)), ARRAY['doc.' || repeat('k', 5000)],
          'a long key is not cut short');
SELECT is(fields_of('{"a.b": 1, "a": {"b": 2}}'), ARRAY['doc."a.b"', 'doc.a.b'],
          'a dot in a key is not a step');

SELECT is(alike(a::jsonb, b::jsonb), expected,
          format('%s and %s %s', a, b, CASE WHEN expected THEN 'are equal' ELSE 'differ' END))
FROM (VALUES
    ('{"a": 1}', '{"a": 1.0}', true), ('{"a": 100}', '{"a": 1e2}', true), ('0', '-0.0', true),
    ('{"a": 1}', '{"a": "1"}', false), ('{"a": true}', '{"a": "true"}', false),
    ('{"a": true}', '{"a": false}', false), ('{"a": 0}', '{"a": false}', false),
    ('{"a": ""}', '{"a": null}', false), ('{"a": "null"}', '{"a": null}', false),
    ('{"a": []}', '{"a": null}', false), ('1', '[1]', false), ('{"a": 1}', '{"a": [1]}', false),
    ('{"a": [1, 2]}', '{"a": [2, 1]}', false), ('{"a": [{"b": 1}]}', '{"a": [{"b": 1.00}]}', true),
    ('{"k": "x", "l": [1.5]}', '{"k": "x", "l": [1.50], "a": null}', true),
    ('{"a": null}', '{}', true), ('{"a": {}}', 'null', true), ('{}', NULL, true)
) AS cases(a, b, expected);

-- jsonb pads an array to its place in the document, and that must not show.
CALL store('{"a": "x", "list": [1, "y"]}', '{"a": "xx", "list": [1, "y"]}', '{"list": [1, "y"]}');
SELECT results_eq($$SELECT rhs FROM cod3_discover('docs') WHERE lhs = '{}'$$, ARRAY['doc.list'],
                  'equal arrays at different offsets');

\set nested '{"id": 1, "user": {"name": "n", "home": {"zip": 1, "city": 2}}, "username": 3}'
SELECT is(fields_of(:'nested', fields, exclude), expected, format('fields %s, exclude %s', fields, exclude))
FROM (VALUES
    ('{doc.user}'::text[], NULL::text[], '{doc.user.home.city,doc.user.home.zip,doc.user.name}'::text[]),
    ('{doc.user.home.zip,doc.id}', NULL, '{doc.id,doc.user.home.zip}'),
    (NULL, '{doc.user}', '{doc.id,doc.username}'),
    ('{doc.user}', '{doc.user.home}', '{doc.user.name}'),
    ('{doc.user.name,doc.id}', '{doc.user}', '{doc.id}'),
    ('{doc,doc.id}', '{doc.user,doc.absent}', '{doc.id,doc.username}'),
    ('{doc.id.below,doc.username}', NULL, '{doc.username}')
) AS cases(fields, exclude, expected);
SELECT refuses($$SELECT cod3_discover('docs', ARRAY['doc.items[*].sku'])$$, '22023',
               'an array is one value');

-- Random documents, in which a key is a scalar in one row, an object or missing in the next.
CREATE FUNCTION random_value(depth int) RETURNS jsonb LANGUAGE sql AS $$
    SELECT CASE WHEN depth > 0 AND random() < 0.4 + 0.25 * depth
                THEN (SELECT coalesce(jsonb_object_agg(key, random_value(depth - 1)), '{}')
                      FROM unnest('{a,b c}'::text[]) AS key WHERE random() < 0.8)
                ELSE '[1, 1.0, 2, "1", true, null, [1], [1.0], []]'::jsonb -> floor(random() * 9)::int END
$$;

CREATE FUNCTION try_documents(seed int) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT setseed(seed / 100.0);
    DELETE FROM docs;
    INSERT INTO docs SELECT random_value(2) FROM generate_series(1, 2 + seed);
    SELECT discovery_matches(quote_literal(rel), flattened('docs'),
                             format('seed %s, %s, NULLs %s', seed, rel, nulls), nulls, 3)
    FROM (VALUES ((ARRAY['docs', 'as_json', 'as_domain'])[seed % 3 + 1])) AS relations(rel),
         unnest('{equal,distinct}'::text[]) AS nulls;
$$;
SELECT format('SELECT try_documents(%s)', seed) FROM generate_series(1, 9) AS seed \gexec

CREATE TABLE mixed (z int, doc json, a jsonb);
INSERT INTO mixed VALUES (1, '{"k": 1,  "k": 2, "e": "\u0041"}', '{"k": 1}'),
                         (1, '{"e":"A","k":2.0}', '{"k": 1}');
SELECT results_eq($$SELECT rhs FROM cod3_discover('mixed') WHERE lhs = '{}'$$,
                  ARRAY['z', 'doc.e', 'doc.k', 'a.k'],
                  'json is read as jsonb, and fields come in column order');

-- Every row has "kind", half have "half", and each has a key of its own in "scores".
TRUNCATE docs;
INSERT INTO docs
SELECT jsonb_build_object('kind', i % 4, 'half', CASE WHEN i % 2 = 0 THEN 'yes' END,
                          'scores', jsonb_build_object('k' || i, 1))
FROM generate_series(1, 2000) AS i;
\set common 'SELECT doc -> ''kind'' AS "doc.kind", doc ->> ''half'' AS "doc.half" FROM docs'

SELECT refuses($$SELECT cod3_discover('docs')$$, '54000', 'more than 1,600 paths', 'min_support');
SELECT discovery_matches($$'docs', exclude => '{doc.scores}'$$, :'common', 'exclude narrows them');
SELECT discovery_matches($$'docs', min_support => 0.5$$, :'common', 'so does min_support, inclusively');
SELECT is_empty($$SELECT cod3_discover('docs', min_support => 0.501)$$, 'a path just below it is left out');
SELECT results_eq(
    $$SELECT rhs FROM cod3_discover('docs', min_support => 1, filter => 'doc ->> ''kind'' = ''2''')$$,
    ARRAY['doc.half', 'doc.kind'], 'a filter can raise a path''s support');

CREATE FUNCTION with_keys(count int) RETURNS jsonb LANGUAGE sql
RETURN (SELECT jsonb_object_agg('k' || i, i) FROM generate_series(1, count) AS i);
SELECT is(cardinality(fields_of(with_keys(1600))), 1600, 'exactly 1,600 paths');
SELECT refuses('SELECT fields_of(with_keys(1601))', '54000', 'and one more');

CREATE FUNCTION with_depth(depth int) RETURNS jsonb LANGUAGE sql
RETURN (repeat('{"a":', depth) || '1' || repeat('}', depth))::jsonb;
SELECT is(fields_of(with_depth(100)), ARRAY['doc' || repeat('.a', 100)], 'the deepest path');
SELECT refuses('SELECT fields_of(with_depth(101))', '54000', 'and one level more', 'exclude');
SELECT is(fields_of(with_depth(1000) || '{"b": 1}', exclude => '{doc.a}'), ARRAY['doc.b'],
          'what is excluded may be deeper');

SELECT * FROM finish();
