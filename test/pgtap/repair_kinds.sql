-- The kinds of repair: choosing them, placeholders, joined values, and how they go with rules.
\ir helpers/cleaning.sql
SELECT plan(64);

CREATE FUNCTION kinds_in(source text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    summary text;
BEGIN
    EXECUTE format($q$SELECT string_agg(concat_ws(' ', row_key->>'id', field, kind, coalesce(suggested, 'NULL')),
                                        '; ' ORDER BY row_key->'id', field) FROM %s$q$, source) INTO summary;
    RETURN coalesce(summary, '');
END $$;

-- Runs some statements and undoes them, to return the rows that they leave.
CREATE FUNCTION rows_after(rel regclass, query text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    rows text[];
BEGIN
    PERFORM run_all(query);
    EXECUTE format('SELECT array_agg(r::text ORDER BY id) FROM %s r', rel) INTO rows;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN RETURN rows;
END $$;

CALL create_addresses('t');
ALTER TABLE t ADD fee text;
UPDATE t SET fee = round(abs(hashint4(-id) % 5000) / 100.0, 2);
CREATE TABLE clean AS TABLE t;
UPDATE t SET city = 'Albny' WHERE id = 41;
UPDATE t SET fee = '3,25' WHERE id = 82;
UPDATE t SET fee = 'N/A' WHERE id = 123;
UPDATE t SET city = 'N/A' WHERE id = 164;
UPDATE t SET city = 'Ventura' WHERE id = 205;
UPDATE t SET city = 'Buffalo ' WHERE id = 246;
UPDATE t SET city = 'Ithaca, NY', state = NULL WHERE id = 288;

SELECT is(kinds_in($$cod3_repairs('t')$$),
          '41 city spelling Albany; 82 fee format 3.25; 123 fee placeholder NULL; 164 city missing Buffalo; '
          '205 city value Buffalo; 246 city format Buffalo; 288 city value Ithaca; 288 state missing NY',
          'each cell has one repair, of its kind');
SELECT is(array_agg(DISTINCT (row_key->>'id')::int), '{82,123,246,288}', 'some need no rule')
FROM cod3_repairs('t') WHERE rule IS NULL;
SELECT is(kinds_in($$cod3_repairs('t', kinds => '{Format, spelling}')$$),
          '41 city spelling Albany; 82 fee format 3.25; 246 city format Buffalo', 'kinds are chosen');
SELECT is(kinds_in($$cod3_repairs('t', kinds => '{placeholder}')$$), '123 fee placeholder NULL; 164 city placeholder NULL',
          'a placeholder becomes NULL unless it may be filled');
SELECT refuses($$SELECT cod3_repairs('t', kinds => '{typo}')$$, '22023', 'an unknown kind', 'placeholder');
SELECT refuses($$SELECT cod3_cleaned(NULL::t, kinds => '{}')$$, '22023', 'no kind');
SELECT is(kinds_in($$cod3_repairs('t', rules => '{zip -> state}')$$), '288 state missing NY', 'stated rules give only their own');
SELECT is(kinds_in($$cod3_repairs('t', rules => '{zip -> state}', kinds => '{format}')$$),
          '82 fee format 3.25; 246 city format Buffalo', 'unless more is asked for');

-- Every set of kinds, with a key and without.
CREATE TABLE keyless AS TABLE t;
CREATE VIEW choices AS
SELECT array(SELECT kind FROM unnest('{spelling,format,placeholder,missing,value}'::text[]) WITH ORDINALITY k (kind, n)
             WHERE subset & (1 << n::int - 1) > 0) AS kinds
FROM generate_series(1, 31) subset;
SELECT is(count(*) FILTER (WHERE rows_after(rel::regclass, format('SELECT * FROM cod3_repairs(%L, kinds => %L) ORDER BY random()', rel, kinds))
                                 = (SELECT array_agg(r::text ORDER BY id) FROM cod3_cleaned(NULL::t, kinds => kinds) r)),
          31::bigint, rel || ': cod3_cleaned is what the statements leave, for any kinds')
FROM unnest('{t,keyless}'::text[]) rel, choices GROUP BY rel;

-- Two values in one cell.
CREATE FUNCTION joined_row(rel regclass, query text) RETURNS text
RETURN (rows_after(rel, format($$SELECT * FROM (%s) r WHERE statement ~ 'Ithaca|''NY''' AND field IN ('city', 'state')
                                 AND (found IS NULL OR found ~ ',')$$, query)))[288];
SELECT alike(joined_row('t', $$SELECT * FROM cod3_repairs('t') WHERE field = 'city'$$), '%,Ithaca,NY,%',
             'the statement that shortens a cell fills the other');
SELECT alike(joined_row('t', $$SELECT * FROM cod3_repairs('t', kinds => '{value}')$$), '%,Ithaca,NY,%',
             'even if that kind is not wanted');
SELECT alike(joined_row('t', $$SELECT * FROM cod3_repairs('t', kinds => '{missing}')$$), '%,"Ithaca, NY",NY,%',
             'the one that fills it takes nothing away');
SELECT alike(joined_row(rel::regclass, format('SELECT * FROM cod3_repairs(%L) ORDER BY field %s', rel, direction)), '%,Ithaca,NY,%',
             format('%s: both, in %s order', rel, direction))
FROM unnest('{t,keyless}'::text[]) rel, unnest('{ASC,DESC}'::text[]) direction;
CREATE TABLE saved AS SELECT statement FROM cod3_repairs('t') WHERE row_key->>'id' = '288';
UPDATE t SET state = 'CA' WHERE id = 288;
SELECT is(run_all('TABLE saved'), 0::bigint, 'neither does anything once the empty cell has another value');

CREATE TABLE people (id int PRIMARY KEY, doc jsonb);
INSERT INTO people SELECT i, jsonb_build_object('town', 'Town' || i % 97, 'state',
                                                (ARRAY['Ohio', 'Virginia', 'West Virginia', 'Washington', 'Utah'])[1 + i % 5])
FROM generate_series(1, 400) i;
INSERT INTO people VALUES
    (401, '{"town": "Town1 West Virginia"}'), (402, '{"town": "Town2 Ohio", "state": "N/A"}'),
    (403, '{"town": "New Town - Utah", "state": null}'), (404, '{"town": "Port Washington", "state": "Ohio"}'),
    (405, '{"town": "Port Washington"}'), (406, '{"town": "Town6 Nowhere"}'), (407, '{"state": "Town7 Utah"}'),
    (408, '{"town": "Town8 Ohio, Utah"}');
SELECT is(repairs_in($$cod3_repairs('people') WHERE rule IS NULL$$),
          '401 doc.state:  > West Virginia; 401 doc.town: Town1 West Virginia > Town1; '
          '402 doc.state: N/A > Ohio; 402 doc.town: Town2 Ohio > Town2; '
          '403 doc.state:  > Utah; 403 doc.town: New Town - Utah > New Town; '
          '407 doc.state: Town7 Utah > Utah; 407 doc.town:  > Town7',
          'paths are parted either way, but not a value that stands alone elsewhere, or has three parts');
SELECT is(rows_after('people', $$SELECT * FROM cod3_repairs('people') ORDER BY random()$$),
          (SELECT array_agg(r::text ORDER BY id) FROM cod3_cleaned(NULL::people) r), 'as cod3_cleaned parts them');

CREATE TABLE monsters AS
SELECT i AS id, CASE WHEN i <= 10 THEN 'Giant Beast' || i + 10 ELSE 'Beast' || i END AS name,
       CASE WHEN i > 60 THEN (ARRAY['Giant', 'Elvish', 'Common'])[1 + i % 3] END AS language
FROM generate_series(1, 300) i;
SELECT is_empty($$SELECT * FROM cod3_repairs('monsters')$$, 'one word that happens to be a value of the next field stays');

-- Placeholders.
CREATE TABLE marks (id int PRIMARY KEY, amount text, country text, note text, level float8, doc json);
INSERT INTO marks SELECT i, i * 3, (ARRAY['DE', 'NA', 'US'])[1 + i % 3], md5(i::text) || ' said', i, json_build_object('n', i)
FROM generate_series(1, 100) i;
INSERT INTO marks VALUES (101, 'NA', 'NA', '', 'NaN', '{"n": "-", "k": 1}'), (102, 'empty', 'N/A', 'Unknown', 1, '{"n": false}');
SELECT is(kinds_in($$cod3_repairs('marks')$$),
          '101 amount placeholder NULL; 101 doc.n placeholder NULL; 101 level placeholder NULL; 101 note placeholder NULL; '
          '102 country placeholder NULL; 102 doc.n placeholder NULL',
          'a marker is a placeholder where it can mean nothing else');
SELECT is(kinds_in($$cod3_repairs('marks', min_confidence => 0.3) WHERE confidence < 0.5$$),
          '102 amount placeholder NULL; 102 note placeholder NULL', 'a word that may be meant has little confidence');
SELECT is(kinds_in($$cod3_repairs('marks', min_confidence => 0.9) WHERE confidence = 0.9$$), '101 note placeholder NULL',
          'a confidence passes a threshold that equals it');
SELECT is((rows_after('marks', $$SELECT * FROM cod3_repairs('marks')$$))[101], '(101,,NA,,,"{""k"": 1, ""n"": null}")',
          'a path keeps its key');
SELECT is((SELECT r::text FROM cod3_cleaned(NULL::marks) r WHERE id = 101), '(101,,NA,,,"{""k"": 1, ""n"": null}")',
          'in cod3_cleaned too');

CREATE TABLE games AS SELECT (ARRAY['BOS', 'NYA', 'CHN', 'SEA', 'NY1', 'TBA'])[1 + i % 6] AS team FROM generate_series(1, 60) i;
SELECT is_empty($$SELECT * FROM cod3_repairs('games')$$, 'a code may be spelt like a marker');

CREATE TABLE clubs AS SELECT i AS id, (ARRAY['Y', 'N', 'N', 'Y', 'NA'])[1 + i % 5] AS active, (i * 7)::text AS wins
FROM generate_series(1, 60) i;
SELECT is(array_agg(DISTINCT confidence), '{0.4}', 'NA may be a third code beside Y and N')
FROM cod3_repairs('clubs', min_confidence => 0);
UPDATE clubs SET wins = 'NA' WHERE id = 1;
SELECT is(count(*), 13::bigint, 'unless the table writes it for a missing number too') FROM cod3_repairs('clubs');

-- No statement may fail.  Row 101 has a placeholder, and row 102 a value that would grow and clash with row 50.
CREATE FUNCTION offered(setup text, rel text = 'limited') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    kinds text;
BEGIN
    EXECUTE setup;
    INSERT INTO limited (id, v) SELECT i, i || ' g' FROM generate_series(1, 9) i;
    INSERT INTO limited (id, v) VALUES (101, 'N/A'), (102, '5g');
    SELECT string_agg(kind, ' ' ORDER BY kind) INTO kinds FROM cod3_repairs(rel::regclass) WHERE field = 'v';
    PERFORM run_all(format('SELECT * FROM cod3_repairs(%L) WHERE statement IS NOT NULL', rel));
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN RETURN coalesce(kinds, '');
END $$;
CREATE DOMAIN required AS text NOT NULL;
CREATE DOMAIN label AS text;
SELECT is(offered(setup, coalesce(rel, 'limited')), expected, setup) FROM (VALUES
('CREATE TABLE limited (id int, v text DEFAULT ''x''); CREATE INDEX ON limited (v)', NULL, 'format placeholder'),
('CREATE TABLE limited (id int, v label)', NULL, 'format placeholder'),
('CREATE TABLE limited (id int, v char(3))', NULL, 'format placeholder'),
('CREATE TABLE limited (id int, v text NOT NULL)', NULL, 'format'),
('CREATE TABLE limited (id int, v required)', NULL, ''),
('CREATE TABLE limited (id int, v text CHECK (num_nulls(id, v) = 0))', NULL, ''),
('CREATE TABLE limited (id int, v text UNIQUE)', NULL, ''),
('CREATE TABLE limited (id int, v text); CREATE UNIQUE INDEX ON limited (lower(v))', NULL, ''),
('CREATE TABLE limited (id int, v text, n int NOT NULL GENERATED ALWAYS AS (length(v)) STORED)', NULL, ''),
('CREATE TABLE limited (id int, v text) PARTITION BY RANGE (v); '
 'CREATE TABLE part PARTITION OF limited FOR VALUES FROM (MINVALUE) TO (MAXVALUE)', NULL, ''),
('CREATE TABLE limited (id int, v text) PARTITION BY RANGE (id); '
 'CREATE TABLE part PARTITION OF limited (v NOT NULL) DEFAULT', NULL, 'format'),
('CREATE TABLE limited (id int, v text NOT NULL); CREATE VIEW shown AS SELECT v, id FROM limited', 'shown', 'format'),
('CREATE TABLE limited (id int, v text); CREATE VIEW shown AS SELECT id, lower(v) AS v FROM limited', 'shown', ''),
('CREATE TABLE limited (id int, v text); CREATE VIEW shown AS SELECT * FROM limited WHERE v <> '''' WITH CHECK OPTION', 'shown', ''),
('CREATE TABLE limited (id int, v text NOT NULL); CREATE VIEW shown AS SELECT DISTINCT * FROM limited', 'shown', 'format placeholder')
) cases (setup, rel, expected);

CREATE TABLE narrow AS SELECT i AS id, (i || ' kg')::varchar(5) AS v FROM generate_series(10, 99) i;
INSERT INTO narrow VALUES (1, '50kg'), (2, '100kg');
SELECT is(array_agg(suggested), '{50 kg}', 'a value must fit its column') FROM cod3_repairs('narrow');

CREATE TABLE landed (id int PRIMARY KEY, doc jsonb NOT NULL CHECK (jsonb_typeof(doc) = 'object' AND doc ? 'free'),
                     size int GENERATED ALWAYS AS (length(doc->>'sized')) STORED);
CREATE UNIQUE INDEX ON landed ((doc->>'key'));
INSERT INTO landed SELECT i, jsonb_build_object('key', v, 'free', v, 'sized', v)
FROM generate_series(1, 20) i, coalesce(nullif(i, 20)::text, 'N/A') v;
SELECT is(kinds_in($$cod3_repairs('landed')$$), '20 doc.free placeholder NULL', 'a constraint on one key leaves the others free');

CREATE TABLE checked AS TABLE clean;
ALTER TABLE checked ADD PRIMARY KEY (id), ADD CHECK (length(city) < 20), ALTER state SET NOT NULL;
UPDATE checked SET city = 'Buffalo ' WHERE id = 246;
UPDATE checked SET state = '' WHERE id = 300;
SELECT is(kinds_in($$cod3_repairs('checked')$$), '246 city spelling Buffalo; 300 state missing CA', 'rules still mend such columns');

-- The one rule would give row 41 the city Albany.
CREATE FUNCTION offered_by_rule(setup text, rel text, rules text[] = NULL) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    made bigint;
BEGIN
    CREATE TABLE bound AS SELECT id, zip, CASE id WHEN 41 THEN 'Albny' ELSE city END AS city,
                                 CASE id WHEN 41 THEN 1 ELSE id END AS seat FROM clean;
    EXECUTE setup;
    made := run_all(format('SELECT * FROM cod3_repairs(%L, rules => %L)', rel, rules));
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN RETURN made;
END $$;
SELECT is(offered_by_rule(setup, coalesce(rel, 'bound')), expected::bigint, setup) FROM (VALUES
('ALTER TABLE bound ADD UNIQUE (id)', NULL, 1),
('ALTER TABLE bound ADD UNIQUE (city, seat)', NULL, 0),
('CREATE UNIQUE INDEX ON bound (seat) WHERE city = ''Albany''', NULL, 0),
('ALTER TABLE bound ADD CHECK (city <> '''')', NULL, 1),
('ALTER TABLE bound ADD CHECK (id <> 41 OR city <> ''Albany'')', NULL, 0),
('CREATE TABLE p AS SELECT DISTINCT city FROM bound; ALTER TABLE p ADD UNIQUE (city); '
 'ALTER TABLE bound ADD FOREIGN KEY (city) REFERENCES p (city)', NULL, 1),
('CREATE TABLE p AS SELECT city, id FROM bound; ALTER TABLE p ADD UNIQUE (city, id); '
 'ALTER TABLE bound ADD FOREIGN KEY (city, id) REFERENCES p (city, id)', NULL, 0),
('CREATE TABLE p (LIKE bound, CHECK (city <> '''')) PARTITION BY RANGE (id); '
 'CREATE TABLE part PARTITION OF p DEFAULT; INSERT INTO p TABLE bound', 'p', 1),
('CREATE TABLE child (CHECK (city <> ''Albany'')) INHERITS (bound); '
 'WITH moved AS (DELETE FROM bound WHERE id = 41 RETURNING *) INSERT INTO child TABLE moved', NULL, 0),
('ALTER TABLE bound ADD n int GENERATED ALWAYS AS (1 / (id - 35 - length(city) + 1000 * sign(id - 41))::int) STORED', NULL, 0),
('CREATE VIEW p AS SELECT * FROM bound WHERE id <> 41 OR city <> ''Albany'' WITH CHECK OPTION', 'p', 0),
('CREATE VIEW p AS SELECT id, zip, lower(city) AS city FROM bound', 'p', 0)
) cases (setup, rel, expected);
SELECT throws_ok($$SELECT offered_by_rule('ALTER TABLE bound ADD UNIQUE (city, seat)', 'bound', '{zip -> city}')$$,
                 '23505', NULL, 'a stated rule gives its repairs regardless');

-- A monitor judges arrivals by the formats of the rows before them.
CREATE TABLE stream (LIKE t INCLUDING ALL);
INSERT INTO stream TABLE clean;
SELECT cod3_attach('stream', clean => true, fds => false) \gset
SELECT cod3_attach('stream', 'stated', clean => true, fds => false, clean_rules => '{zip -> state}') \gset
SELECT cod3_sync() \gset
INSERT INTO stream VALUES (1001, 1, 'Albany', 'NY', 1, '3,25'), (1002, 1, 'Albany', 'NY', 2, 'N/A'),
                          (1003, 1, 'N/A', 'NY', 3, '1.50'), (1004, 1, 'Albany NY', NULL, 4, '1.50');
SELECT cod3_sync() \gset
SELECT is(kinds_in($$cod3_repair_log WHERE monitor = 'default'$$),
          '1001 fee format 3.25; 1002 fee placeholder NULL; 1003 city missing Albany; 1004 city value Albany; 1004 state missing NY',
          'the log has every kind');
SELECT is(kinds_in($$cod3_repair_log WHERE monitor = 'stated'$$), '1004 state missing NY', 'or what stated rules give');
SELECT bag_eq($$SELECT statement FROM cod3_repair_log WHERE monitor = 'default'$$,
              $$SELECT statement FROM cod3_repairs('stream', 'default')$$, 'with the statements of cod3_repairs');
SELECT run_all($$SELECT * FROM cod3_repair_log WHERE monitor = 'default' AND kind <> 'missing'$$) \gset
ALTER TABLE stream ADD CHECK (fee IS NOT NULL) NOT VALID;
INSERT INTO stream VALUES (1005, 1, 'Albny', 'NY', 5, 'N/A');
SELECT cod3_sync() \gset
SELECT is(kinds_in($$cod3_repair_log WHERE monitor = 'default' AND row_key->>'id' = '1005'$$), '1005 city spelling Albany',
          'a new constraint is heeded');

SELECT finish();
