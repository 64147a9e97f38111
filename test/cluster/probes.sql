-- Tables whose watches probe indexes, and their verdicts by brute force.  :capture is the monitors'.
SET client_min_messages = warning;
SELECT setseed(0.3) \gset

-- Most values are rare, and a few are common.  Equal numbers are written in several ways.
CREATE FUNCTION pick(choices int) RETURNS int LANGUAGE sql RETURN floor(random() * choices);
CREATE FUNCTION skewed(choices int) RETURNS int LANGUAGE sql
RETURN CASE WHEN random() < 0.01 THEN NULL WHEN random() < 0.05 THEN pick(2) ELSE pick(choices) END;
CREATE FUNCTION as_json(n int) RETURNS jsonb LANGUAGE sql
RETURN CASE pick(60) WHEN 0 THEN to_jsonb(n::text) WHEN 1 THEN jsonb_build_array(round(n, pick(2))) WHEN 2 THEN '{}'
                     WHEN 3 THEN to_jsonb(n % 2 = 0) ELSE to_jsonb(round(n / 2.0, 1 + pick(3))) END;

CREATE TABLE p (n serial PRIMARY KEY, x bigint, y text);
CREATE TABLE t (id serial PRIMARY KEY, a int DEFAULT skewed(60000), b varchar DEFAULT skewed(60000),
                c numeric DEFAULT round(nullif(pick(9), 8) / 7, pick(3)), k int DEFAULT skewed(14000),
                doc jsonb DEFAULT jsonb_build_object('x', as_json(skewed(60000)), 'k', skewed(14000)::text))
PARTITION BY HASH (id);
CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE t1 (doc jsonb, k int, c numeric, b varchar, a int, id int NOT NULL);
ALTER TABLE t ATTACH PARTITION t1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO p (x, y) SELECT n, n FROM generate_series(0, 13999) n WHERE random() > 0.002 UNION ALL SELECT 1, '1' FROM generate_series(1, 300);
INSERT INTO t SELECT FROM generate_series(1, 9000);
CREATE INDEX p_x ON p (x, y);
CREATE INDEX ON p (y);
CREATE INDEX t_a ON t (a) WHERE a IS NOT NULL;
CREATE INDEX ON t0 (b COLLATE "POSIX" varchar_pattern_ops);
CREATE INDEX ON t1 (b COLLATE "POSIX");
CREATE INDEX ON t (c, a);
CREATE INDEX ON t (c, (doc -> 'x')) WHERE id % 3 > 0;
CREATE INDEX ON t ((doc ->> 'x'));
CREATE INDEX ON t ((doc ->> 'k'));
CREATE INDEX t_k ON t (k);

CREATE VIEW flat AS SELECT *, nullif(nullif(doc -> 'x', 'null'), '{}') AS x FROM t;

-- These return the rows that would have to go, and those that were checked.
CREATE FUNCTION groups(lhs text, rhs text, checked text) RETURNS text LANGUAGE sql
RETURN format('SELECT sum(total - most), sum(total) FROM (SELECT sum(n) AS total, max(n) AS most
               FROM (SELECT %s, count(*) AS n FROM flat WHERE %s GROUP BY %1$s, %3$s) tallies GROUP BY %1$s) groups', lhs, checked, rhs);
CREATE FUNCTION orphans(child text, parent text, checked text) RETURNS text LANGUAGE sql
RETURN format('SELECT count(*) FILTER (WHERE (%s) IN (SELECT %s FROM p) IS NOT TRUE), count(*) FROM t WHERE %s', child, parent, checked);

-- Each has a monitor to itself.
CREATE TABLE watches (name text, rule text, nulls text, monitor_filter text, filter text, oracle text);
INSERT INTO watches VALUES
    ('column', 'a -> c', 'ignore', NULL, NULL, groups('a', 'c', '(a, c) IS NOT NULL')),
    ('nulls', 'unique(b)', 'equal', 'id % 10 > 0', NULL, groups('b', 'id', 'id % 10 > 0')),
    ('two', 'a, c -> doc.x', 'equal', NULL, NULL, groups('a, c', 'x', 'true')),
    ('text', 'unique(doc.x)', 'equal', NULL, NULL, groups('x', 'id', 'true')),
    ('partial', 'doc.x, c -> b', 'ignore', NULL, 'id % 3 > 0', groups('x, c', 'b', 'id % 3 > 0 AND (x, c, b) IS NOT NULL')),
    ('enforced', 'id, b -> a', 'ignore', NULL, NULL, groups('id, b', 'a', '(a, b) IS NOT NULL')),
    ('key', 'foreign key (k) references p (x)', 'ignore', 'id % 10 > 0', 'id % 7 > 0', orphans('k', 'x', 'k >= 0 AND id % 10 > 0 AND id % 7 > 0')),
    ('null key', 'foreign key (k) references p (x)', 'distinct', NULL, NULL, orphans('k', 'x', 'true')),
    ('path key', 'foreign key (doc.k) references p (y)', 'ignore', NULL, NULL, orphans($$doc ->> 'k'$$, 'y', $$doc ->> 'k' IS NOT NULL$$)),
    ('parent only', 'foreign key (k, doc.k) references p (x, y)', 'ignore', 'id % 4 = 0', NULL,
     orphans($$k, doc ->> 'k'$$, 'x, y', $$id % 4 = 0 AND (k, doc ->> 'k') IS NOT NULL$$));
BEGIN;
SELECT count(cod3_attach('t', name, fds => false, filter => monitor_filter, capture => :'capture')) FROM watches \gset
SELECT count(cod3_watch('t', name, rule, name, filter, nulls)) FROM watches \gset
COMMIT;

CREATE FUNCTION ask(oracle text, OUT wrong bigint, OUT checked bigint) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE oracle INTO wrong, checked;
END $$;

-- Evidence must be rows of the table, unless it has only a value whose example has gone.
CREATE FUNCTION is_in_table(shown jsonb) RETURNS bool LANGUAGE sql
RETURN EXISTS (SELECT FROM flat WHERE (NOT shown ? 'id' OR id = (shown ->> 'id')::int)
    AND (NOT shown ? 'a' OR a IS NOT DISTINCT FROM (shown ->> 'a')::int) AND (NOT shown ? 'b' OR b IS NOT DISTINCT FROM shown ->> 'b')
    AND (NOT shown ? 'c' OR c IS NOT DISTINCT FROM (shown ->> 'c')::numeric) AND (NOT shown ? 'k' OR k IS NOT DISTINCT FROM (shown ->> 'k')::int)
    AND (NOT shown ? 'doc.x' OR coalesce(x, 'null') = shown -> 'doc.x'));

CREATE VIEW verdicts AS
SELECT name, format('%s, not %s of %s', reason, wrong, checked) AS difference,
       holds = (wrong = 0) AND error = wrong::float8 / checked AND (evidence IS NULL) = holds
       AND (holds OR reason ^@ format('%s of %s rows', wrong, checked) AND is_in_table(evidence -> 0) AND is_in_table(evidence -> -1)) AS is_right
FROM watches LEFT JOIN cod3_watches USING (name), ask(oracle);

CREATE PROCEDURE change() LANGUAGE plpgsql AS $$
DECLARE
    first int := pick(9000);
    last int := first + pick(30);
    key int := pick(14000);
BEGIN
    CASE pick(7)
        WHEN 0 THEN INSERT INTO t SELECT FROM generate_series(first, last);
        WHEN 1 THEN DELETE FROM t WHERE id BETWEEN first AND last;
        WHEN 2 THEN UPDATE t SET a = DEFAULT, doc = DEFAULT WHERE id BETWEEN first AND last;
        WHEN 3 THEN UPDATE t SET b = DEFAULT, c = DEFAULT, k = DEFAULT WHERE id BETWEEN first AND last;
        WHEN 4 THEN DELETE FROM p WHERE x BETWEEN key AND key + 9;
        WHEN 5 THEN INSERT INTO p (x, y) SELECT n, n FROM generate_series(key, key + 40) n;
        ELSE UPDATE p SET x = x + 1 WHERE x BETWEEN key AND key + 9;
    END CASE;
EXCEPTION WHEN deadlock_detected THEN
END $$;
