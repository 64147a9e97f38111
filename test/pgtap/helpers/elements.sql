-- Random orders, and their elements as plain SQL gives them.
SELECT setseed(0.18) \gset

CREATE FUNCTION pick(VARIADIC choices jsonb[]) RETURNS jsonb LANGUAGE sql VOLATILE
RETURN choices[1 + floor(random() * cardinality(choices))];

-- Mostly an array of up to three values of a function, and sometimes no array at all.
CREATE FUNCTION random_array(maker text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    result jsonb;
BEGIN
    EXECUTE format('SELECT coalesce(jsonb_agg(%I()), ''[]'') FROM generate_series(1, %s)', maker, floor(random() * 4))
    INTO result;
    RETURN CASE WHEN random() < 0.85 THEN result ELSE pick('null', '7', '{}') END;
END $$;

CREATE FUNCTION random_part() RETURNS jsonb LANGUAGE sql VOLATILE RETURN pick('1', '2', '"2"', 'null', '[1]');
CREATE FUNCTION random_item() RETURNS jsonb LANGUAGE sql VOLATILE
RETURN (SELECT CASE WHEN random() < 0.1 THEN pick('null', '5', '{}')
                    ELSE jsonb_build_object('sku', sku, 'parts', random_array('random_part'), 'price',
                             jsonb_build_object('net', CASE WHEN random() < 0.9 THEN to_jsonb(sku / 2) ELSE pick('null', '3') END))
               END
        FROM (SELECT floor(random() * 5)::int) s (sku));
CREATE FUNCTION random_order() RETURNS jsonb LANGUAGE sql VOLATILE
RETURN CASE WHEN random() < 0.1 THEN pick(NULL, '[{"items": [1]}]', '{"items": {"sku": 9}}')
            ELSE jsonb_build_object('tags', pick('[1, 2]', '[]', 'null'), 'items', random_array('random_item')) END;

CREATE TABLE orders (
    id serial PRIMARY KEY,
    shop text DEFAULT nullif(floor(random() * 4), 0),
    at timestamptz DEFAULT now() - (floor(random() * 6) + 0.5) * interval '1 hour',
    doc jsonb DEFAULT random_order());
CREATE TABLE products AS SELECT generate_series(1, 3) AS sku;

CREATE FUNCTION members(value jsonb) RETURNS SETOF jsonb LANGUAGE sql
AS $$SELECT jsonb_array_elements(value) WHERE jsonb_typeof(value) = 'array'$$;
CREATE FUNCTION leaf(value jsonb) RETURNS jsonb
RETURN CASE WHEN jsonb_typeof(value) NOT IN ('object', 'null') THEN value END;

CREATE VIEW items AS
SELECT id, at, shop, item, leaf(doc->'tags') AS "doc.tags", leaf(item) AS "doc.items[*]",
       leaf(item->'sku') AS "doc.items[*].sku", leaf(item->'price'->'net') AS "doc.items[*].price.net",
       leaf(item->'parts') AS "doc.items[*].parts"
FROM orders, members(doc->'items') item;
CREATE VIEW parts AS
SELECT items.*, part, leaf(part) AS "doc.items[*].parts[*]" FROM items, members(item->'parts') part;

-- A table of some of those rows, with a column for "shop" and for each path that has a value in them.
CREATE FUNCTION elements(view text, condition text = 'true') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    name text := 'elements_' || replace(gen_random_uuid()::text, '-', '');
    paths text;
BEGIN
    EXECUTE format($q$SELECT string_agg(format(', %%I', key), '' ORDER BY key COLLATE "C")
                      FROM (SELECT DISTINCT key FROM (SELECT * FROM %I WHERE %s) r, jsonb_each(to_jsonb(r))
                            WHERE key ^@ 'doc' AND value <> 'null' AND (%1$L, key) <> ('parts', 'doc.items[*].parts')) keys$q$,
                   view, condition) INTO paths;
    EXECUTE format('CREATE TEMP TABLE %I AS SELECT shop%s FROM %I WHERE %s', name, paths, view, condition);
    RETURN name;
END $$;

CREATE TABLE paths (view, each) AS VALUES ('items', 'doc.items[*]'), ('parts', 'doc.items[*].parts[*]');
