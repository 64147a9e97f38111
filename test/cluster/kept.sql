-- Tables with every kind of reference, and seeded random changes to them.

CREATE EXTENSION citext;
CREATE TYPE tier AS ENUM ('gold', 'silver', 'bronze');

CREATE FUNCTION pick(choices int) RETURNS int LANGUAGE sql RETURN 1 + floor(random() * choices);
CREATE FUNCTION sometimes(share float8, value anyelement) RETURNS anyelement LANGUAGE sql
AS $$SELECT CASE WHEN random() < share THEN value END$$;
CREATE FUNCTION some_customer() RETURNS int LANGUAGE sql RETURN 1000 + 7 * pick(42);
CREATE FUNCTION some_sku() RETURNS text LANGUAGE sql RETURN 'sku-' || md5(pick(22)::text);

CREATE FUNCTION random_order() RETURNS jsonb LANGUAGE sql
RETURN jsonb_strip_nulls(jsonb_build_object(
    'order_id', pick(5000),
    'customer_id', coalesce(sometimes(0.03, '"N/A"'::jsonb), sometimes(0.1, to_jsonb(some_customer()::text)),
                            to_jsonb(some_customer())),
    'payer', sometimes(0.6, 'Customer/' || some_customer()),
    'items', (SELECT jsonb_agg(jsonb_build_object('line', i, 'sku', some_sku())) FROM generate_series(1, pick(4) - 1) i),
    'rare ' || pick(3), sometimes(0.01, ('[1, "a", 1.50, 1.5, [], {"b": true}]'::jsonb) -> (pick(6) - 1))));

-- The defaults make the random rows.
CREATE SEQUENCE customer_ids START 1007 INCREMENT 7;
CREATE SEQUENCE product_ids;
CREATE TABLE customers (
    n serial, id int DEFAULT nextval('customer_ids'), email citext DEFAULT 'user' || currval('customer_ids') || '@x.org',
    tier tier DEFAULT (enum_range(NULL::tier))[pick(3)], referrer_id int DEFAULT sometimes(0.5, some_customer()),
    born text DEFAULT coalesce(sometimes(0.1, '-'::text), to_char(date '1970-01-01' + pick(9000), 'DD/MM/YYYY')));
CREATE TABLE products (
    n serial, sku text DEFAULT 'sku-' || md5(nextval('product_ids')::text), price numeric DEFAULT round(pick(9), pick(2)),
    buyer_ids int[] DEFAULT ARRAY[some_customer(), sometimes(0.7, some_customer())]);
CREATE TABLE orders (n serial, doc jsonb DEFAULT random_order());
CREATE TABLE shelves (n serial, store_code text DEFAULT 'store' || currval('shelves_n_seq') % 4,
                      shelf_no int DEFAULT currval('shelves_n_seq') / 4);
CREATE TABLE notes (
    n serial, customer_email citext DEFAULT coalesce(sometimes(0.3, 'USER'::text), 'user') || some_customer() || '@x.org',
    owner_type text DEFAULT CASE currval('notes_n_seq') % 2 WHEN 0 THEN 'Customer' ELSE 'Product' END,
    owner_id text DEFAULT CASE currval('notes_n_seq') % 2 WHEN 0 THEN some_customer()::text ELSE some_sku() END,
    store_code text DEFAULT 'store' || pick(4) - 1, shelf_no int DEFAULT pick(5),
    extra jsonb) PARTITION BY HASH (n);
CREATE TABLE notes_0 PARTITION OF notes FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE notes_1 PARTITION OF notes FOR VALUES WITH (MODULUS 2, REMAINDER 1);

CREATE TABLE subjects (rel regclass, size int, columns text[]);
INSERT INTO subjects VALUES
    ('customers', 40, '{tier,referrer_id,born}'), ('products', 20, '{price,buyer_ids}'), ('orders', 120, '{doc}'),
    ('shelves', 24, '{n}'), ('notes', 80, '{customer_email,store_code,shelf_no,n}');
CREATE FUNCTION all_tables() RETURNS regclass[] LANGUAGE sql RETURN ARRAY(SELECT rel FROM subjects);

SELECT format('ALTER TABLE %s REPLICA IDENTITY FULL', rel)
FROM unnest(all_tables() || '{notes_0,notes_1}') rel \gexec

CREATE PROCEDURE fill() LANGUAGE plpgsql AS $$
DECLARE
    subject subjects;
BEGIN
    FOR subject IN TABLE subjects LOOP
        EXECUTE format('INSERT INTO %s SELECT FROM generate_series(1, %s)', subject.rel, subject.size);
    END LOOP;
END $$;

-- One transaction.  Most changes are of a few rows, and some give all rows a path or take it away.
CREATE PROCEDURE churn() LANGUAGE plpgsql AS $$
DECLARE
    subject subjects;
BEGIN
    FOR change IN 1..pick(4) LOOP
        SELECT * INTO subject FROM subjects ORDER BY random() LIMIT 1;
        EXECUTE format(CASE pick(14)
            WHEN 1 THEN 'UPDATE orders SET doc = doc || jsonb_build_object(''gift_sku'', some_sku())'
            WHEN 2 THEN 'UPDATE orders SET doc = doc - ''gift_sku'''
            WHEN 3 THEN 'UPDATE notes SET extra = CASE WHEN %3$s %% 2 = 0 THEN
                             jsonb_build_object(''seen'', jsonb_build_object(md5(random()::text), pick(3))) END'
            WHEN 4 THEN 'INSERT INTO %1$s SELECT * FROM %1$s WHERE n %% 23 = %3$s'
            WHEN 5 THEN 'UPDATE customers SET id = id + 1 WHERE n %% 46 = %3$s'
            WHEN 6 THEN 'DELETE FROM %1$s WHERE n %% 23 = %3$s'
            WHEN 7 THEN 'DELETE FROM %1$s WHERE n = (SELECT max(n) FROM %1$s)'
            WHEN 8 THEN 'INSERT INTO %1$s SELECT FROM generate_series(0, %3$s / 8)'
            WHEN 9 THEN 'INSERT INTO %1$s DEFAULT VALUES'
            ELSE 'UPDATE %1$s SET %2$I = DEFAULT WHERE n %% 7 = %3$s %% 7' END,
            subject.rel, subject.columns[pick(cardinality(subject.columns))], pick(23) - 1);
    END LOOP;
END $$;
