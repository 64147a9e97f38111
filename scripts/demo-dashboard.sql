-- What scripts/demo --dashboard shows: the orchard's stream, and the tables of the farm around it.

\ir orchard.sql

-- The generator's own tables stay out of the diagram.
CREATE SCHEMA demo;
ALTER TABLE orchard_sources SET SCHEMA demo;
ALTER TABLE orchard_clock SET SCHEMA demo;
ALTER FUNCTION orchard_feed SET search_path = public, demo;
CREATE VIEW demo.sources AS SELECT source, enabled, per_second AS rate FROM demo.orchard_sources;
UPDATE demo.orchard_clock SET season = '1 minute';

CREATE TABLE plots (plot text PRIMARY KEY, zone text, hectares numeric);
INSERT INTO plots SELECT 'plot-' || n, 'zone-' || n / 2, 1 + n % 3 * 0.5 FROM generate_series(0, 7) n;

CREATE TABLE varieties (variety text, species text);
INSERT INTO varieties VALUES ('Hayward', 'kiwi'), ('Jintao', 'kiwi'), ('Abate', 'pear'),
	('Conference', 'pear'), ('Fuji', 'apple'), ('Gala', 'apple');

CREATE TABLE buyers (doc jsonb);
INSERT INTO buyers
SELECT jsonb_build_object('id', 100 + n, 'name', 'Buyer ' || n, 'address', jsonb_build_object(
	'city', (ARRAY['Bologna', 'Lyon', 'Graz', 'Ghent', 'Basel', 'Faenza'])[1 + n % 6],
	'country', (ARRAY['Italy', 'France', 'Austria', 'Belgium', 'Switzerland', 'Italy'])[1 + n % 6]))
FROM generate_series(0, 23) n;

-- Nothing says that a sale names a buyer, and a few name one who is gone.
CREATE TABLE sales (
	sale_no int PRIMARY KEY, plot text REFERENCES plots, variety text, species text, grade text,
	price_per_kg numeric, crates int, buyer_id int, city text, country text);
INSERT INTO sales
SELECT n, 'plot-' || orchard_draw(n, 1, 8), v.variety, v.species, (ARRAY['extra', 'I', 'II'])[1 + grade],
	1.9 + v.number * 0.15 - grade * 0.4, 1 + orchard_draw(n, 4, 40),
	CASE WHEN n % 700 = 0 THEN 99 ELSE (b.doc->>'id')::int END,
	b.doc #>> '{address, city}', b.doc #>> '{address, country}'
FROM generate_series(1, 3000) n
	CROSS JOIN orchard_draw(n, 5, 3) grade
	JOIN (SELECT *, row_number() OVER () AS number FROM varieties) v ON v.number = 1 + orchard_draw(n, 2, 6)
	JOIN buyers b ON (b.doc->>'id')::int = 100 + orchard_draw(n, 3, 24)
ORDER BY n;

COMMENT ON TABLE sales IS 'Crates of one variety and grade, from a plot to a buyer.';
COMMENT ON COLUMN sales.price_per_kg IS 'In euros, before tax';
COMMENT ON TABLE buyers IS 'As the shop''s API sends them.';

SELECT cod3_attach('sales');
SELECT cod3_watch('sales', 'species', 'variety -> species');
SELECT cod3_watch('sales', 'prices', 'variety, grade -> price_per_kg');
SET client_min_messages = warning;
SELECT cod3_guard('{sales, plots}');
SELECT cod3_sync();

-- Then come the mistakes.  The first is mended, and made again.
UPDATE sales SET crates = -crates WHERE sale_no = 17;
SELECT cod3_sync('sales');
UPDATE sales SET crates = -crates WHERE sale_no = 17;
SELECT cod3_sync('sales');
UPDATE sales SET crates = 1000 * crates WHERE sale_no IN (2040, 2041);
UPDATE sales SET country = 'Itlay' WHERE sale_no IN (SELECT sale_no FROM sales WHERE country = 'Italy' LIMIT 3);
SELECT cod3_sync('sales');
UPDATE sales SET species = 'pear' WHERE sale_no IN (SELECT sale_no FROM sales WHERE variety = 'Gala' LIMIT 2);

-- The stream has been running for a while, so that there are slides to go back to.
SELECT cod3_attach('orchard', window_by => 'doc.at', window_size => '30 s', slide => '5 s',
	window_end => 'latest', max_lhs => 1);
SELECT cod3_watch('orchard', 'varieties', 'doc.variety -> doc.species');
SELECT cod3_watch('orchard', 'new fields', 'schema');
SELECT format('SELECT orchard_feed(%L)', until), 'SELECT cod3_sync(''orchard'')'
FROM generate_series(now() - interval '2 minutes', now(), '5 s') AS until \gexec
