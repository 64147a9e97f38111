-- What cod3_export says about keys, references and rules, and to whom.  test/cluster/export_*.pl parse its output.
\ir helpers/errors.sql
SELECT plan(42);

CREATE SCHEMA shop;
CREATE TABLE shop.customers (id int PRIMARY KEY, email text UNIQUE, salary int CHECK (salary > 0), UNIQUE (email));
CREATE TABLE shop.cards (customer_id int PRIMARY KEY REFERENCES shop.customers);
CREATE TABLE shop.products AS SELECT 'P-' || 100 + i AS sku FROM generate_series(1, 40) i;
CREATE TABLE shop.orders (id int, customer_id int, status text, doc jsonb);
INSERT INTO shop.customers SELECT i, 'person' || i || '@example.org', 77000 + i % 2 FROM generate_series(1, 100) i;
INSERT INTO shop.orders
SELECT 5000 + i, 1 + i * 7 % 100, (ARRAY['new', 'paid'])[1 + i % 2],
       jsonb_build_object('items', jsonb_build_array(jsonb_build_object('sku', 'P-' || 101 + i % 40)))
FROM generate_series(1, 400) i;
SET search_path = shop, public;

CREATE VIEW public.formats AS SELECT unnest('{dbt,odcs,mermaid,markdown}'::text[]) AS format;
CREATE FUNCTION public.says(format text, excerpt text, description text, rels regclass[] = NULL) RETURNS text
RETURN (SELECT ok(strpos(export, excerpt) > 0, description) || CASE WHEN strpos(export, excerpt) = 0 THEN E'\n' || diag(export) ELSE '' END
        FROM cod3_export(format, rels) export);
CREATE FUNCTION public.everything(rels regclass[] = NULL) RETURNS text
RETURN (SELECT string_agg(cod3_export(format, rels), E'\n') FROM formats);

SELECT refuses($$SELECT cod3_export('yaml')$$, '22023', 'an unknown format is refused', 'dbt.*odcs.*mermaid.*markdown');
SELECT refuses($$SELECT cod3_export('dbt', '{}')$$, '22023', 'and so is an empty list of tables');

-- With no monitor.
SELECT says('mermaid', '"customers" ||--o| "cards" : "customer_id"', 'a key that refers is one to one');
SELECT says('mermaid', '"customers" ||..o{ "orders" : "customer_id"', 'a found reference is dashed');
SELECT says('mermaid', '"products" }o..o{ "orders"', 'one from an array is many to many');
SELECT says('mermaid', E'integer id PK\n        text email UK', 'declared keys are marked');
SELECT says('markdown', 'Its rows are told apart by `sku`', 'an identifier is found');
SELECT says('markdown', '| `status` | text |', 'a column has its row');
SELECT says('markdown', '| 100% | 2 | `new`, `paid` |', 'with its few values');
SELECT doesnt_match(cod3_export('markdown'), 'person\d', 'but no single value of free text');
SELECT says('odcs', 'from: schema/orders/properties/doc/properties/doc_items/properties/doc_items_sku', 'a path can refer');
SELECT says('dbt', '# Not tested, since the database enforces it: check(salary > 0)', 'no constraint goes unmentioned');
SELECT is((SELECT count(*) FROM regexp_matches(cod3_export('dbt', '{customers}'), '- unique\n', 'g')), 2::bigint,
          'what is declared twice is tested once');
SELECT is((SELECT count(*) FROM regexp_matches(cod3_export('markdown'), '\| suggested \|', 'g')),
          (SELECT nullif(count(*), 0) FROM cod3_suggest()), 'the rules are those of cod3_suggest');

CREATE TEMPORARY TABLE first AS SELECT everything('{orders,customers,products}') AS export;
SET DateStyle = German;
SET quote_all_identifiers = on;
SET standard_conforming_strings = off;
SET search_path = public;
SELECT is(everything('{shop.products,shop.customers,shop.orders,shop.orders}'), export,
          'neither settings nor the order of the tables change an export') FROM first;
RESET ALL;
SET search_path = shop, public;

UPDATE orders SET customer_id = 999 WHERE id = 5001;
SELECT says('mermaid', '"customers" |o..o{ "orders"', 'with an orphan, a row need not have a parent');
SELECT says('markdown', 'It was found in the data, and has 1 orphan.', 'and the dictionary counts it');

-- Watches take the place of suggestions.
SELECT cod3_attach('customers', fds => false), cod3_watch('customers', 'well paid', 'check(salary > 76999)') \gset
SELECT says('markdown', '| `check(salary > 76999)` | always | watched as `well paid` |', 'a watch is a rule');
SELECT doesnt_match(cod3_export('markdown', '{customers}'), '\| suggested', 'and its table gets no suggestion');
SELECT cod3_attach('orders', fds => false), cod3_watch('orders', 'known', 'not_null(status)') \gset
BEGIN;
ALTER TABLE orders DROP status;
SELECT says('dbt', E'cod3_watch:\n              name: orders_known', 'a watch that has lost its column is still a test');
ROLLBACK;

BEGIN;
ALTER TABLE customers DROP CONSTRAINT customers_salary_check, ALTER salary TYPE text;
SELECT says('dbt', 'Only its watch can judge check(salary > 76999): its SQL is no longer valid',
            'and so is one whose column has changed its type');
ROLLBACK;

BEGIN;
SELECT cod3_attach('orders', 'items', fds => false, each => 'doc.items[*]'),
       cod3_watch('orders', 'sold', 'not_null(doc.items[*].sku)', 'items') \gset
SELECT says('dbt', E'about each of doc.items[*].\n          - cod3_watch:', 'a rule on elements is left to its watch');
ROLLBACK;

-- Privileges.
BEGIN;
CREATE ROLE export_reader;
GRANT USAGE ON SCHEMA shop TO export_reader;
GRANT SELECT ON formats, orders, cards TO export_reader;
GRANT SELECT (email) ON customers TO export_reader;
SET ROLE export_reader;
SELECT says('markdown', '| `email` |', 'a reader gets the columns that are granted');
SELECT doesnt_match(everything(), 'salary|7700|well.paid|products|references shop.customers|customers/properties/id|\(`id`\)',
                    'and nothing of other columns, tables or watches');
SELECT throws_ok($$SELECT cod3_export('dbt', '{products}')$$, '42501', NULL, 'naming a forbidden table is an error');
SELECT throws_ok($$SELECT cod3_export('markdown', '{customers}')$$, '42501', NULL, 'and so is naming one with a forbidden column');
RESET ROLE;
SELECT cod3_watch('orders', 'placed', 'foreign key (customer_id) references customers (id)') \gset
SET ROLE export_reader;
SELECT says('dbt', E'cod3_watch:\n              name: orders_placed', 'a foreign key to a forbidden column is left to its watch');
SELECT doesnt_match(cod3_export('markdown') || cod3_export('mermaid'), 'orphan|refers to|o\{ "orders"',
                    'and nothing tells whether it holds');
RESET ROLE;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY only_new ON orders USING (status = 'new');
SET ROLE export_reader;
SELECT says('markdown', 'has 200 rows', 'row security applies', '{orders}');
SELECT doesnt_match(everything('{orders}'), 'paid|known', 'and hides values and watches');
RESET ROLE;
ALTER TABLE orders DISABLE ROW LEVEL SECURITY;
DROP POLICY only_new ON orders;
DROP OWNED BY export_reader;
DROP ROLE export_reader;
COMMIT;

-- Constraints that do not cover all rows, and other sorts of relation.
CREATE TABLE parts (a int, b int, PRIMARY KEY (b, a)) PARTITION BY HASH (a);
CREATE TABLE part PARTITION OF parts FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE uses (a int, b int, FOREIGN KEY (b, a) REFERENCES parts, CHECK (uses IS NOT NULL));
ALTER TABLE uses ADD CHECK (a > 41) NOT VALID;
CREATE TABLE base (id int PRIMARY KEY);
CREATE TABLE heir () INHERITS (base);
CREATE TABLE bare ();
CREATE VIEW few AS SELECT id FROM orders;
SELECT says('markdown', 'Its primary key is `b`, `a`.', 'a primary key keeps its order', '{parts}');
SELECT says('odcs', 'from: [schema/uses/properties/b, schema/uses/properties/a]', 'and so does a foreign key', '{parts,uses}');
SELECT doesnt_match(everything('{uses}'), '41|shop\.part ', 'neither an unvalidated constraint nor a partition''s copy is a rule');
SELECT doesnt_match(cod3_export('dbt', '{base}'), 'unique|not_null', 'nor one that inheritance children escape');
SELECT current_setting('server_version_num')::int >= 180000 AS has_periods \gset
\if :has_periods
CREATE TABLE terms (id int4range, during daterange, PRIMARY KEY (id, during WITHOUT OVERLAPS));
CREATE TABLE stays (id int4range, during daterange, FOREIGN KEY (id, PERIOD during) REFERENCES terms);
ALTER TABLE stays ADD NOT NULL id NOT VALID;
SELECT doesnt_match(everything('{stays}'), 'not_null|required|foreign key', 'nor a period''s foreign key or an unvalidated NOT NULL');
\else
SELECT skip('periods and unvalidated NOT NULLs need PostgreSQL 18');
\endif
SELECT says('odcs', 'physicalType: view', 'a view can be named', '{few}');
SELECT lives_ok($$SELECT everything()$$, 'a table may have no column');

CREATE TABLE calls AS SELECT i AS id, CASE WHEN i % 4 = 0 THEN '' ELSE 'P-' || 101 + i % 37 END AS sku FROM generate_series(1, 400) i;
SELECT says('markdown', '| 75% | 38 |', 'a blank does not fill a field', '{calls}');
SELECT says('mermaid', '"products" |o..o{ "calls"', 'nor does it give a row a parent', '{calls, products}');

CREATE TABLE large AS SELECT i, repeat(md5(i::text), 6) AS hash FROM generate_series(1, 120000) i;
SET cod3.max_memory = '20MB';
SELECT says('odcs', 'primaryKey: true', 'a table beyond memory is described from all rows', '{large}');
RESET cod3.max_memory;
SELECT format('CREATE TABLE broad AS SELECT %s FROM generate_series(1, 20001) i', string_agg(format('i %% 2 = 0 AS c%s', c), ', '))
FROM generate_series(1, 700) c \gexec
SELECT says('markdown', 'is described from a sample of 20,000 rows.', 'a sample stands in where there are too many combinations', '{broad}');

SET search_path = public;
SELECT is(cod3_export('dbt'), E'version: 2\nsources: []', 'no table gives an empty file');

SELECT * FROM finish();
