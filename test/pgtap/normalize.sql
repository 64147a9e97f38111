-- cod3_normalize: what is split off, and that the statements give back every row exactly.
\ir helpers/errors.sql
\ir helpers/normalize.sql
SELECT plan(64);
SET client_min_messages = warning;

CREATE TABLE sales AS
SELECT i AS sale_id, 'Customer ' || c AS customer, c AS customer_id, 'z' || z AS zip, 'City ' || z / 4 AS city,
       'State ' || z / 12 AS state, p AS product_id, p * 1.25 AS price, hashint4(i) % 9 AS quantity
FROM generate_series(1, 3000) i, int4(abs(hashint4(i)) % 200) c, int4(c % 48) z, int4(abs(hashint4(-i)) % 30) p;
SELECT is(migrate('sales'),
          'city(city: state) customer(customer_id: customer zip) product(product_id: price) '
          'sales(sale_id: customer_id product_id quantity) zip(zip: city)',
          'lookups of lookups, keyed by the identifier and named for what they hold');
SELECT bag_eq($$SELECT conrelid::regclass || ' ' || confrelid::regclass FROM pg_constraint
                WHERE contype = 'f' AND convalidated AND connamespace = 'tidy'::regnamespace$$,
              ARRAY['tidy.sales tidy.customer', 'tidy.sales tidy.product', 'tidy.customer tidy.zip', 'tidy.zip tidy.city'],
              'each has a foreign key from its parent');
SELECT is(array(SELECT role FROM steps GROUP BY role ORDER BY min(n)), '{schema,lookup,main,exceptions,constraint,view}', 'the roles');
SELECT bag_eq($$SELECT oid::regclass::text FROM pg_class WHERE relnamespace = 'tidy'::regnamespace AND relkind <> 'i'$$,
              $$SELECT DISTINCT name FROM steps WHERE role <> 'schema'$$, 'nothing else is left in the schema');
SELECT is_empty('TABLE tidy.exceptions', 'clean rows are no exceptions');
SELECT is(migrate('sales', exclude => '{price,state}'),
          'customer(customer_id: customer zip) sales(sale_id: customer_id state product_id price quantity) zip(zip: city)',
          'excluded columns stay');
SELECT is(migrate('sales', sample_rows => 1500), migrate('sales'), 'a sample gives a plan for all rows');

-- Dirt
UPDATE sales SET city = 'Ctiy' WHERE sale_id = 1;
UPDATE sales SET price = NULL WHERE sale_id = 2;
UPDATE sales SET product_id = NULL WHERE sale_id = 3;
UPDATE sales SET price = price::numeric(9, 5) WHERE sale_id = 4;
UPDATE sales SET product_id = NULL, price = NULL WHERE sale_id = 5;
SELECT matches(migrate('sales'), 'product\(product_id: price\) .* zip\(zip: city\)', 'dirt hides no rule');
SELECT results_eq('SELECT sale_id, differs_in FROM tidy.exceptions ORDER BY 1',
                  $$VALUES (1, '{city}'::text[]), (2, '{price}'), (3, '{price}'), (4, '{price}')$$,
                  'a misspelling, a NULL, a value without a key and another scale are exceptions');
SELECT is(array(SELECT name || substring(reason, ', but for \d+') FROM steps WHERE reason ~ 'but for' ORDER BY n),
          ARRAY['tidy.zip, but for 1', 'tidy.product, but for 2'], 'unequal values are counted at the table that has their column');
SELECT is(count(*), 3000::bigint, 'which are in the main table too') FROM tidy.sales;
DELETE FROM tidy.exceptions WHERE sale_id = 1;
SELECT alike(city, 'City %', 'and show the lookup''s value once they are deleted') FROM tidy.sales_original WHERE sale_id = 1;
SELECT doesnt_match(migrate('sales', 0), 'product\(', 'max_error may forbid exceptions');
UPDATE sales SET customer = customer || sale_id WHERE sale_id % 25 = 0;
SELECT matches(migrate('sales'), 'customer\(customer_id: zip\) .* sales\(sale_id: customer customer_id',
               'a name with too many spellings stays, and does not become the key');
SELECT matches(reason, 'max_error of 0.1, customer could move', 'which is said') FROM steps WHERE name = 'tidy.customer' AND role = 'lookup';
CREATE TABLE visits AS
SELECT i AS id, h AS hospital_id, 'Name ' || h AS name, CASE WHEN i % 67 = 0 THEN 'x' || i ELSE 'Phone ' || h END AS phone,
       CASE WHEN i % 67 = 0 THEN 'x' || i ELSE 'Street ' || h END AS street
FROM generate_series(1, 3000) i, int4(i % 40) h;
SELECT is(migrate('visits'), 'hospital(hospital_id: name) visits(id: hospital_id phone street)', 'one entity gets one table');

-- Rows that change after planning, and between the statements
CALL plan_steps('sales');
INSERT INTO sales SELECT * FROM sales WHERE sale_id <= 10;
INSERT INTO sales (sale_id, customer_id, zip, city)
VALUES (NULL, 1, 'z1', 'City 0'), (7, 999, 'new', 'New'), (4000, 998, 'newer', NULL),
       (4001, 997, (SELECT string_agg(md5(i::text), '') FROM generate_series(1, 400) i), 'Long');
CREATE TABLE snapshot AS TABLE sales;
SELECT statement FROM steps WHERE n = 1 \gexec
TRUNCATE sales;
SELECT statement FROM steps WHERE n > 1 ORDER BY n \gexec
SELECT is(differences('snapshot'), 0::bigint, 'duplicate, missing, new and oversized keys lose nothing');

-- Keys
CREATE TABLE receipts AS
SELECT s AS shop_id, r AS receipt_no, line, 'Shop ' || s AS shop, c AS customer_id, 'Name ' || c AS name,
       date '2020-01-01' + abs(hashint4(s * 1000 + r)) % 300 AS day, hashint4(s * 9000 + r * 9 + line) AS amount
FROM generate_series(1, 8) s, generate_series(1, 60) r, generate_series(1, 4) line, int4(abs(hashint4(r * 99 + s)) % 40) c;
SELECT is(migrate('receipts'),
          'customer(customer_id: name) receipts(shop_id receipt_no line: amount) shop(shop_id: shop) '
          'shop_receipt(shop_id receipt_no: customer_id day)', 'composite keys, with a lookup below one');
CREATE TABLE stock AS
SELECT a AS region_id, b AS shop_id, c AS item_id, hashint4(a * 100 + b * 10 + c)::text AS label, 'Shop ' || b AS shop
FROM generate_series(1, 4) a, generate_series(1, 5) b, generate_series(1, 6) c, generate_series(1, 5);
SELECT is(migrate('stock'), 'region_shop_item(region_id shop_id item_id: label) shop(shop_id: shop) stock(row_id: region_id shop_id item_id)',
          'three identifiers, and not the label that happens to be unique');
UPDATE stock SET label = right(label, 1);
SELECT matches(migrate('stock'), '^region_shop_item\(region_id shop_id item_id: label\) shop', 'also if it is not');
INSERT INTO tidy.stock (region_id, shop_id, item_id) VALUES (1, 1, 1);
SELECT is(max(row_id), 601::bigint, 'a new row gets the next number') FROM tidy.stock;
ALTER TABLE receipts ADD PRIMARY KEY (shop, amount);
SELECT matches(migrate('receipts'), 'receipts\(shop amount: ', 'a declared key stays whole');
CREATE TABLE january AS
SELECT i AS id, d AS day_of_month, date '2020-12-31' + d AS shipped, to_char(date '2020-12-31' + d, 'Dy') AS weekday
FROM generate_series(1, 600) i, int4(1 + i % 31) d;
SELECT matches(migrate('january'), 'shipped\(shipped: day_of_month weekday\)', 'a date, and not its day, which comes round again');
CREATE TABLE translated AS
SELECT m AS move_id, language, CASE WHEN m <= 40 AND language = 1 THEN 'Alike ' || m % 4 ELSE 'Name ' || m || ' ' || least(language, 5) END AS name,
       'move-' || m AS slug, m % 4 * 10 AS power
FROM generate_series(1, 200) m, generate_series(1, 6) language;
SELECT matches(migrate('translated'), '^move\(move_id: slug power\)', 'a name that happens to determine a column leaves it to the identifier');

-- Names
CREATE TABLE numbered AS SELECT i AS line, s AS no, 'Shop ' || s AS shop FROM generate_series(1, 900) i, int4(i % 40) s;
SELECT matches(migrate('numbered'), ' shop\(no: shop\)', 'a key that is only called "no" does not name its table');
ALTER TABLE numbered RENAME no TO id_no;
SELECT matches(migrate('numbered'), ' shop\(id_no: shop\)', 'nor do two such words');
CREATE TABLE renumbered AS SELECT line, id_no AS id, id_no + 500 AS no, shop FROM numbered;
SELECT matches(migrate('renumbered'), ' shop\(id: no shop\)', 'nor does such a column beside the key');
SELECT matches(migrate('renumbered', exclude => '{shop}'), '^lookup\(id: no\)', 'even if there is no other');

-- So many columns that they are sieved.  Those from c151 on follow shop_id, but for 0.9% of the rows.
SELECT format('CREATE TABLE sieved AS SELECT i AS id, s AS shop_id, %s FROM generate_series(1, 2000) i, int4(abs(hashint4(i)) %% 300) s',
              string_agg(format(CASE WHEN c <= 150 THEN 'abs(hashint4(i * 999 + %1$s)) %% %2$s AS c%1$s'
                                     ELSE 'CASE WHEN (i + %1$s) %% 112 = 0 THEN -1 ELSE abs(hashint4(s * 999 + %1$s)) %% %2$s END AS c%1$s' END,
                                c, 2 + c % 9), ', ' ORDER BY c))
FROM generate_series(1, 200) c \gexec
SELECT is(migrate('sieved'),
          format('shop(shop_id: %s) sieved(id: shop_id %s)', string_agg('c' || c, ' ' ORDER BY c) FILTER (WHERE c > 150),
                 string_agg('c' || c, ' ' ORDER BY c) FILTER (WHERE c <= 150)), 'the sieve loses no column whose dirt is within max_error')
FROM generate_series(1, 200) c;
SELECT matches(reason, 'none that holds within max_error', 'nor the rules that a larger one would admit')
FROM cod3_normalize('sieved', 'new', 0.001) WHERE role = 'main';

-- What is no lookup
CREATE TABLE plain AS
SELECT i AS id, abs(hashint4(i)) % 7 AS a, 'v' || abs(hashint4(i + 9000)) % 5 AS b, 'k' || i % 1990 AS rare_repeats,
       CASE WHEN i % 150 = 0 THEN 'odd' ELSE 'usual' END AS nearly_constant, 1 AS constant
FROM generate_series(1, 2000) i;
SELECT is(migrate('plain'), 'plain(id: a b rare_repeats nearly_constant constant)', 'neither near keys nor near constants');
SELECT matches(reason, 'no rule that calls for a lookup table', 'which is said') FROM steps WHERE role = 'main';
CREATE TABLE derived AS
SELECT id, 100 + a * 50 AS level, (100 + a * 50) * 3 AS triple, b, b AS b_again, a > 3 AS is_high FROM plain;
SELECT doesnt_match(migrate('derived'), '\) ', 'nor formulas, copies and flags');
CREATE TABLE remarks AS SELECT id, 'This is the remark that is made about ' || b AS remark, 'r' || a AS other, upper(b) AS tone FROM plain;
SELECT doesnt_match(migrate('remarks'), '\(remark:', 'nor is a sentence a key');
CREATE TABLE departures AS SELECT id, a || ':30 a.m.' AS start_time, a || ':45 p.m.' AS end_time FROM plain;
SELECT doesnt_match(migrate('departures'), '\) ', 'nor a time of day');
CREATE TABLE twice AS SELECT id, md5(id::text) AS text, a FROM plain, generate_series(1, 2);
SELECT is(migrate('twice'), 'twice(row_id: id text a)', 'nor rows that were loaded twice');
CREATE TABLE filthy AS SELECT id, b, CASE WHEN id % 30 = 0 THEN md5(id::text) ELSE upper(b) END AS c FROM plain;
CALL plan_steps('filthy');
SELECT matches(reason, 'none that holds within max_error', 'a table that is only too dirty is not called normal')
FROM steps WHERE role = 'main';
CREATE TABLE empty (id int PRIMARY KEY, a text);
SELECT is(migrate('empty'), 'empty(id: a)', 'an empty table');
INSERT INTO empty VALUES (1, NULL);
SELECT is(migrate('empty'), 'empty(id: a)', 'one row');

-- Types
CREATE TYPE mood AS ENUM ('low', 'high', 'odd');
CREATE TYPE pair AS (a int, b json);
CREATE DOMAIN code AS varchar(8) NOT NULL CHECK (VALUE <> '');
CREATE DOMAIN felt AS mood;
CREATE TABLE typed (
    id int GENERATED ALWAYS AS IDENTITY, gone int, kind_id code, amount numeric, fixed numeric(7, 2), zero float8, padded char(5),
    sorted text COLLATE "C", doc json, docb jsonb, spot point, mood mood, felt felt, pair pair, list int[], span interval,
    doubled numeric GENERATED ALWAYS AS (fixed * 2) STORED);
ALTER TABLE typed DROP gone;
INSERT INTO typed (kind_id, amount, fixed, zero, padded, sorted, doc, docb, spot, mood, felt, pair, list, span)
SELECT 'k' || k, k, k, k, k, 's' || k, json_build_object('a', k), jsonb_build_object('a', k), point(k, 1),
       (enum_range(NULL::mood))[1 + k % 3], (enum_range(NULL::mood))[1 + k / 4], ROW(nullif(k, 0), NULL)::pair, ARRAY[k], k * interval '1 day'
FROM generate_series(0, 1199) i, int4(i % 12) k;
UPDATE typed SET amount = 0.00, zero = '-0', doc = '{"a":0}', docb = '{"a": 0.0}', pair = NULL, list = '[0:0]={0}' WHERE id = 1;
UPDATE typed SET span = '24 hours' WHERE id = 2;
SELECT is(migrate('typed'),
          'kind(kind_id: amount fixed zero padded sorted doc docb spot mood felt pair list span doubled) typed(id: kind_id)',
          'columns of any type move');
SELECT is(array(SELECT differs_in::text FROM tidy.exceptions ORDER BY id), ARRAY['{amount,zero,doc,docb,pair,list}', '{span}'],
          'values that are equal but not identical are exceptions');
ALTER TABLE typed ALTER fixed SET NOT NULL, ALTER kind_id SET NOT NULL;
SELECT migrate('typed') \gset
SELECT bag_eq($$SELECT attrelid::regclass || '.' || attname COLLATE "default" FROM pg_attribute
                WHERE attrelid IN ('tidy.typed'::regclass, 'tidy.kind'::regclass) AND attnum > 0 AND attnotnull$$,
              '{tidy.typed.id,tidy.typed.kind_id,tidy.kind.kind_id,tidy.kind.fixed}'::text[], 'NOT NULL moves with its column');
CREATE VIEW declarations AS
SELECT attrelid, attname, atttypid, atttypmod, attcollation FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped ORDER BY attnum;
SELECT results_eq($$SELECT attname, atttypid, atttypmod, attcollation FROM declarations WHERE attrelid = 'tidy.typed_original'::regclass$$,
                  $$SELECT attname, atttypid, atttypmod, attcollation FROM declarations WHERE attrelid = 'typed'::regclass$$,
                  'the view has the same types, modifiers and collations');
SELECT current_setting('server_version_num')::int >= 180000 AS has_unvalidated \gset
\if :has_unvalidated
CREATE TABLE lax AS SELECT id, nullif(a, 0) AS a FROM plain;
ALTER TABLE lax ADD NOT NULL a NOT VALID;
SELECT lives_ok($$SELECT migrate('lax')$$, 'a NOT NULL that was never validated does not move');
\else
SELECT skip('unvalidated NOT NULLs need PostgreSQL 18');
\endif
CREATE TABLE keyed AS SELECT id, (id % 7 || (ARRAY['', '.0'])[1 + id % 2])::numeric AS rate_id, 'r' || id % 7 AS rate, felt, 'f' || felt AS feeling,
                             mood, 'm' || mood AS moodiness FROM typed;
SELECT matches(migrate('keyed'), 'mood\(mood: moodiness\) rate\(rate_id: rate\)', 'a key may be an enum, or be written in two ways');
\ir helpers/icu.sql
\if :has_icu
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE cased AS
SELECT id, ((ARRAY['k', 'K'])[1 + id % 2] || id % 7) COLLATE caseless AS kind_id,
       (CASE id WHEN 1 THEN 'NAME' ELSE 'name' END || id % 7) COLLATE caseless AS name FROM typed;
SELECT is(migrate('cased'), 'cased(id: kind_id) kind(kind_id: name)', 'case is kept under a collation that ignores it');
\else
SELECT skip('the server has no ICU');
\endif

-- Names and kinds of relation
CREATE TABLE "Odd ""Name"".%s" AS
SELECT id AS "row_id", a AS "Order ID", 'o' || a AS "it's \ a
name", b AS source, 'B' || b AS differs_in, id % 11 AS "id", 'x' || id % 11 AS "exceptions",
       id % 13 AS "ééééééééééééééééééééééééééééé_id", 'y' || id % 13 AS has_long_key,
       id % 17 AS "ééééééééééééééééééééééééééééé id", 'z' || id % 17 AS "select"
FROM plain;
SET standard_conforming_strings = off;
SELECT alike(migrate('"Odd ""Name"".%s"'), '%orders(Order ID: it%', 'odd names, and those that the statements want for themselves');
RESET standard_conforming_strings;
SELECT is(count(DISTINCT name), 5::bigint, 'each lookup has a name of its own') FROM steps WHERE role = 'lookup';
CREATE VIEW viewed AS SELECT id, a, 'n' || a AS name FROM plain;
SELECT is(migrate('viewed'), 'a(a: name) viewed(id: a)', 'a view');
CREATE TABLE parted (LIKE viewed) PARTITION BY HASH (id);
CREATE TABLE part_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted TABLE viewed;
SELECT is(migrate('parted'), 'a(a: name) parted(id: a)', 'a partitioned table');
CREATE TABLE elder (LIKE viewed, PRIMARY KEY (id));
CREATE TABLE heir () INHERITS (elder);
INSERT INTO elder TABLE viewed;
INSERT INTO heir SELECT * FROM viewed WHERE id < 5;
SELECT is(migrate('elder'), 'a(a: name) elder(id: a)', 'a child that repeats its parent''s key');
SELECT format('CREATE TABLE broad AS SELECT id, a AS kind_id, %s FROM plain WHERE id <= 60', string_agg(format('a * %1$s AS c%1$s', i), ', '))
FROM generate_series(1, 150) i \gexec
SELECT matches(migrate('broad'), '^broad\(id: kind_id\) kind\(kind_id: c1 .* c150\)$', 'more columns than a function takes arguments');
CALL plan_steps('typed');
SET search_path = '';
SELECT statement FROM public.steps ORDER BY n \gexec
RESET search_path;
SELECT is(differences('typed'), 0::bigint, 'the statements need no search path');

-- Errors
SELECT refuses($$SELECT cod3_normalize('plain', 'public')$$, '42P06', 'a schema that exists');
SELECT refuses($$SELECT cod3_normalize('plain', 'pg_new')$$, '42939', 'a reserved name');
SELECT refuses($$SELECT cod3_normalize('plain', repeat('x', 64))$$, '22023', 'a long name');
SELECT refuses($$SELECT cod3_normalize('plain', 'new', 2)$$, '22023', 'an error that is no share');
SELECT refuses($$SELECT cod3_normalize('typed', 'new', exclude => '{docb.a}')$$, '22023', 'a path');
CREATE VIEW with_ctid AS SELECT ctid, id FROM plain;
SELECT refuses($$SELECT cod3_normalize('with_ctid', 'new')$$, '22023', 'a column that no table can have');
CREATE TABLE nothing ();
SELECT refuses($$SELECT cod3_normalize('nothing', 'new')$$, '22023', 'no columns');
SELECT format('CREATE TABLE too_broad (%s)', string_agg(format('c%s bool', i), ', ')) FROM generate_series(1, 1599) i \gexec
SELECT refuses($$SELECT cod3_normalize('too_broad', 'new')$$, '54000', 'too many');

-- Privileges
SELECT migrate('parted') \gset
BEGIN;
CREATE ROLE normalize_reader;
GRANT SELECT (id, a) ON parted TO normalize_reader;
GRANT SELECT ON plain, tidy.parted_original TO normalize_reader;
GRANT USAGE ON SCHEMA tidy TO normalize_reader;
ALTER TABLE plain ENABLE ROW LEVEL SECURITY;
SET LOCAL ROLE normalize_reader;
SELECT throws_ok($$SELECT cod3_normalize('parted', 'new', exclude => '{name}')$$, '42501', NULL, 'every column must be readable');
SELECT refuses($$SELECT cod3_normalize('plain', 'new')$$, '42501', 'and every row');
SELECT throws_ok('TABLE tidy.parted_original', '42501', NULL, 'the view lends no privilege');
RESET ROLE;
DROP OWNED BY normalize_reader;
DROP ROLE normalize_reader;
COMMIT;

SELECT * FROM finish();
