-- Checks and violations are the same beyond cod3.max_memory as within it, and agree with plain SQL.
\ir helpers/errors.sql
\ir helpers/spill.sql
BEGIN;
SELECT plan(86);
CREATE EXTENSION citext;
SELECT setseed(0.19) \gset

-- Equal values have several spellings.  A tsvector has no hash, a point no equality, and the
-- hashes of "clash" collide in pairs.
CREATE TYPE sorted AS (amount numeric, bits varbit);
CREATE FUNCTION draw(n int) RETURNS int RETURN floor(random() * n);
CREATE FUNCTION spelled(n int) RETURNS numeric RETURN round(n, draw(3));
CREATE TABLE t AS
SELECT i AS id, nullif(draw(6000), 7) AS a, nullif(draw(4), 0) AS b, md5(draw(30000)::text) AS token,
       CASE WHEN i % 3 = 0 THEN draw(9000) ELSE i % 3 END AS skewed, nullif(draw(9000), i % 9000 / 2) AS loose,
       spelled(draw(5000)) AS amount, spelled(draw(3)) AS grade, ((ARRAY['k', 'K'])[1 + draw(2)] || draw(5000))::citext AS name,
       (spelled(draw(5000)), B'1')::sorted AS sorted, point(draw(5000), 0) AS place, ARRAY[(i % 2)::int8 * 4294967297] AS clash,
       CASE WHEN i % 400 = 0 THEN repeat(md5((i % 4000)::text), 300) ELSE i::text END AS large,
       jsonb_build_object('v', (ARRAY[to_jsonb(spelled(draw(2000))), to_jsonb(draw(2000)::text), 'true', 'null',
                                      jsonb_build_array(spelled(draw(2000)))])[1 + draw(5)],
                          'items', jsonb_build_array(jsonb_build_object('k', draw(9000)), jsonb_build_object('k', draw(9000)))) AS doc
FROM generate_series(1, 12000) i;
CREATE TABLE parent AS SELECT id, a, b, name, sorted FROM t WHERE id % 2 = 0;

SELECT spills_alike(format('%s(''t'', %L%s)', function, rule, ', ' || options))
FROM (VALUES
    ('unique(token)', NULL), ('unique(a, b)', NULL), ('unique(a, b)', $$nulls => 'equal'$$), ('unique(a, b)', $$nulls => 'distinct'$$),
    ('a -> b', NULL), ('a -> b', $$nulls => 'equal'$$), ('a -> b', $$nulls => 'distinct'$$), ('token -> id', $$filter => 'id > 500'$$),
    ('a, b, grade -> id', NULL), ('amount -> grade', NULL), ('name, grade -> amount', NULL), ('unique(name)', NULL),
    ('sorted -> b', NULL), ('a -> sorted', NULL), ('unique(place)', NULL), ('large -> id', NULL), ('doc.v -> a', $$filter => 'doc->''v'' <> ''true'' '$$),
    ('a -> doc.v', NULL), ('doc.items[*].k -> amount', $$each => 'doc.items[*]'$$),
    ('foreign key (loose) references parent (id)', NULL), ('foreign key (doc.items[*].k) references parent (id)', NULL),
    ('foreign key (name, b) references parent (name, b)', NULL), ('foreign key (a, b) references parent (a, b)', $$nulls => 'equal'$$),
    ('foreign key (a, b) references parent (a, b)', $$nulls => 'distinct'$$), ('foreign key (token) references parent (id)', NULL))
    AS rules (rule, options), unnest('{cod3_check,cod3_violations}'::text[]) AS function;
SELECT spills_alike($$cod3_violations('t', 'check(amount < id)')$$);

-- Giant groups: alone, beside small ones, and two with one hash.
CREATE FUNCTION counted(lhs text, rhs text, nulls text, OUT removals numeric, OUT violating numeric) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($q$SELECT sum(rows - most), sum(rows) FILTER (WHERE rows > most) FROM (
                          SELECT sum(n) AS rows, max(CASE WHEN r IS NULL AND %3$L = 'distinct' THEN 1 ELSE n END) AS most
                          FROM (SELECT %1$s AS l, %2$s AS r, count(*) AS n FROM t GROUP BY 1, 2) tallies
                          WHERE (l IS NOT NULL OR %3$L = 'equal') AND (r IS NOT NULL OR %3$L <> 'ignore') GROUP BY l) groups$q$,
                   coalesce(nullif(lhs, ''), '0'), rhs, nulls) INTO removals, violating;
END $$;
SET cod3.max_memory = '512kB';
SELECT is((round(error * rows_checked)::numeric, violating_rows::numeric), counted(lhs, rhs, nulls),
          format('%s -> %s with NULLs %s, as GROUP BY counts it', lhs, rhs, nulls))
FROM (VALUES ('', 'id'), ('', 'a'), ('b', 'token'), ('skewed', 'loose'), ('clash', 'token'), ('grade', 'sorted'), ('a', 'name'),
             ('amount', 'b')) AS rules (lhs, rhs),
     unnest('{ignore,equal,distinct}'::text[]) AS nulls, cod3_check('t', lhs || ' -> ' || rhs, nulls => nulls);
SELECT is(violating_rows, (SELECT count(name) FROM t WHERE NOT EXISTS (SELECT FROM parent p WHERE p.name = t.name)), 'orphans')
FROM cod3_check('t', 'foreign key (name) references parent (name)');
SELECT refuses($$SELECT cod3_violations('t', '-> token')$$, '54000', 'one violation must fit in memory', 'cod3.max_memory');
SELECT is_empty($$SELECT cod3_violations('t', 'id -> token')$$, 'a rule that holds has no violations');
SELECT is(holds, NULL, 'one with no rows has no verdict') FROM cod3_check('t', 'foreign key (a) references parent (id)', filter => 'false');
RESET cod3.max_memory;
SELECT is(answer($$cod3_violations('t', 'skewed -> id')$$, '1MB'), answer($$cod3_violations('t', 'skewed -> id')$$, '1GB'),
          'large groups are listed whole');

-- Watches share a scan, and one whose filter raises an error leaves no file behind.
SELECT cod3_attach('t', fds => false, fields => '{id,a,b,token,amount,loose}') \gset
SELECT count(cod3_watch('t', rule, rule))
FROM unnest('{unique(token),unique(id),a -> b,token -> amount,-> id,loose -> a,foreign key (loose) references parent (id)}'::text[]) rule \gset
SELECT spills_alike($$cod3_check_all('{t}')$$);
SELECT spills_alike($$cod3_violations('t', NULL, watch => 'token -> amount')$$);
SELECT cod3_watch('t', 'failing', 'unique(token)', filter => '1 / (id - 12001) < 1') \gset
INSERT INTO t (id) VALUES (12001);
SET client_min_messages = warning;
SELECT spills_alike($$cod3_check_all('{t}')$$);

CREATE FUNCTION own_files() RETURNS bigint
RETURN (SELECT count(*) FROM pg_ls_tmpdir() WHERE name LIKE 'pgsql\_tmp' || pg_backend_pid() || '.%');
SELECT is(own_files(), 0::bigint, 'no temporary file outlasts its call');
SELECT throws_ok($$SELECT answer('cod3_violations(''t'', ''token -> amount'')', '512kB', '300kB')$$, '53400', NULL,
                 'temp_file_limit is honoured');
SELECT is(own_files(), 0::bigint, 'and no file outlasts an error');

SELECT * FROM finish();
ROLLBACK;
