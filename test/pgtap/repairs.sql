-- Which cells cod3_repairs blames, and which it leaves alone.
\ir helpers/cleaning.sql
BEGIN;
SELECT plan(61);
CALL create_addresses('t');

-- The repairs after some damage, which is then undone.
CREATE FUNCTION after(damage text, arguments text = '') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    summary text;
BEGIN
    EXECUTE damage;
    summary := repairs_in(format('cod3_repairs(''t''%s)', arguments));
    RAISE transaction_rollback;
EXCEPTION WHEN transaction_rollback THEN
    RETURN summary;
END $$;

SELECT is(after(damage), expected, description) FROM (VALUES
    ('SELECT', '', 'a clean table'),
    ($$UPDATE t SET city = 'Albny' WHERE id = 40$$, '40 city: Albny > Albany', 'a typo'),
    ($$UPDATE t SET city = 'Ithaca' WHERE id = 40$$, '40 city: Ithaca > Albany', 'another true value'),
    ($$UPDATE t SET city = 'Fresno' WHERE id = 40$$, '40 city: Fresno > Albany',
     'a wrong city does not take its state with it'),
    ($$UPDATE t SET city = NULL WHERE id = 40$$, '40 city:  > Albany', 'a NULL is filled'),
    ($$UPDATE t SET city = '?', state = '?' WHERE id = 40$$, '40 city: ? > Albany; 40 state: ? > NY',
     'two cells of one row'),
    ($$UPDATE t SET zip = 39 WHERE id = 40$$, '', 'a wrong left side does not spoil the right ones'),
    ($$UPDATE t SET zip = NULL, city = 'Ithaca' WHERE id % 40 = 9 OR id = 40$$, '',
     'nothing goes through a NULL left side'),
    ($$UPDATE t SET city = 'Ithaca' WHERE zip = 0 AND id > 700$$, '', 'a block of rows is an exception'),
    ($$UPDATE t SET city = 'ALBANY ' WHERE zip = 0 AND id > 880$$,
     '920 city: ALBANY  > Albany; 960 city: ALBANY  > Albany; 1000 city: ALBANY  > Albany',
     'unless it is a misspelling'),
    ($$UPDATE t SET city = NULL WHERE zip % 4 = 1 OR id = 40$$, '', 'a NULL that has a meaning stays'),
    ($$ALTER TABLE t ADD status text; UPDATE t SET status = CASE id WHEN 3 THEN 'inactive'
       WHEN 4 THEN 'actvie' WHEN 5 THEN 'closed' ELSE 'active' END$$, '4 status: actvie > active',
     'in a near-constant, only a misspelling is wrong'),
    ($$ALTER TABLE t ADD plan text; UPDATE t SET plan = CASE id WHEN 3 THEN 'premium 2'
       WHEN 4 THEN 'premium 1 b' ELSE 'premium 1' END$$, '', 'a digit or a short word is none'),
    ($$ALTER TABLE t DROP zip, DROP state, ADD code int; UPDATE t SET code = id % 40 / 4;
       UPDATE t SET code = 5 WHERE id = 40$$, '', 'two cells that accuse each other are a tie'),
    ($$ALTER TABLE t DROP state, ADD code int; UPDATE t SET code = id % 40 / 4;
       UPDATE t SET code = 5 WHERE id = 40$$, '40 code: 5 > 0', 'which a third one breaks'),
    ($$ALTER TABLE t DROP zip, DROP state, ADD code int, ADD fee int; UPDATE t SET code = id % 40 / 4, noise = id % 7;
       UPDATE t SET fee = CASE WHEN noise = 5 THEN 0 ELSE abs(hashint4(code * 7 + noise) % 9) END;
       UPDATE t SET code = 5 WHERE id = 40; DELETE FROM t WHERE code = 0 AND noise = 5$$, '',
     'but not one that suits both'),
    ($$ALTER TABLE t DROP city, DROP state, ADD tens int, ADD ones int; UPDATE t SET tens = zip / 10, ones = zip % 10;
       UPDATE t SET tens = 1 WHERE id = 40$$, '40 tens: 1 > 0', 'or else the value that is easier to hit on gives way'),
    ($$ALTER TABLE t ADD status int, ADD level text;
       UPDATE t SET status = CASE WHEN hashint4(id + 5000) % 50 = 0 THEN 500 ELSE 200 + zip % 2 END;
       UPDATE t SET level = CASE status WHEN 500 THEN 'error' WHEN 200 THEN 'read' ELSE 'write' END$$, '',
     'two cells that bear each other out stay'),
    ($$ALTER TABLE t ADD browser int; UPDATE t SET browser = (zip + (hashint4(id + 5000) % 10 = 0)::int) % 3$$, '',
     'a tendency is no rule'),
    ($$ALTER TABLE t ADD customer int, ADD region int, ADD price int;
       UPDATE t SET customer = id / 20, region = id / 100, price = zip * 10 + (id / 20 = 7)::int$$, '',
     'a customer may have prices of its own')
) AS cases (damage, expected, description);

SELECT is(after($$UPDATE t SET city = 'Albny' WHERE id = 40$$, arguments), expected, arguments) FROM (VALUES
    (', NULL, NULL, NULL, NULL, NULL', '40 city: Albny > Albany'),
    ($$, rules => '{zip -> city,zip -> city}'$$, '40 city: Albny > Albany'),
    ($$, rules => '{zip -> state}'$$, ''),
    (', min_confidence => 1', ''),
    ($$, exclude => '{zip}'$$, ''),
    ($$, filter => 'id > 40'$$, '')
) AS cases (arguments, expected);

SELECT is(after($$ALTER TABLE t ADD band int, ADD fee int; UPDATE t SET band = id / 40 % 4;
                  UPDATE t SET fee = (zip + 3 * (band / 2)) % 7;
                  UPDATE t SET band = 2 WHERE id = 40; UPDATE t SET fee = 6 WHERE id = 41$$, ', min_confidence => 0.1'),
          '41 fee: 6 > 1', 'a value that fits the neighbouring group may belong there');
SELECT isnt(after($$UPDATE t SET city = (SELECT city FROM t o WHERE o.id = 1 + abs(hashint4(-t.id) % 1000))
                    WHERE hashint4(id + 5000) % 10 = 0$$), '',
            'errors as common as a tendency''s exceptions break the rules that read their field');

-- Three rows in a thousand have the second value.
SELECT is(after(format($$ALTER TABLE t ADD v text; UPDATE t SET v = CASE WHEN id <= 3 THEN %L ELSE %L END$$, rare, usual))
          <> '', is_slip, format('%s for %s', rare, usual)) FROM (VALUES
    ('internal', 'intrenal', true), ('Москва', 'Мсоква', true), ('first class mail', 'furst class mial', true),
    ('internal', 'external', false), ('http', 'https', false), ('AB-', 'AB', false), ('10mg', '10ml', false),
    ('>=10', '<=10', false), ('東京都港区', '東京都北区', false)
) AS cases (usual, rare, is_slip);

-- Stated rules are believed, however few the rows.
CREATE TABLE s (id int PRIMARY KEY, a int, b int, v text);
CREATE FUNCTION given(rows text, rules text[]) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'TRUNCATE s; INSERT INTO s VALUES ' || rows;
    RETURN repairs_in(format('cod3_repairs(''s'', rules => %L)', rules));
END $$;
SELECT is(given(rows, rules::text[]), expected, description) FROM (VALUES
    ($$(1,1,1,'x'), (2,1,1,'x'), (3,1,1,'y')$$, '{a -> v}', '3 v: y > x', 'two against one'),
    ($$(1,1,1,'x'), (2,1,1,'x'), (3,1,1,'y'), (4,1,1,'y'), (5,1,1,NULL)$$, '{a -> v}', '', 'a tie'),
    ($$(1,1,1,'x'), (2,1,1,NULL), (3,1,1,NULL)$$, '{a -> v}', '2 v:  > x; 3 v:  > x', 'NULLs have no vote'),
    ($$(1,1,1,'x'), (2,2,1,'x'), (3,3,1,'y')$$, '{-> v}', '3 v: y > x', 'a constant'),
    ($$(1,1,1,'x'), (2,1,2,'y'), (3,2,2,'y')$$, '{a -> v,b -> v}', '1 v: x > y',
     'the equivalence class breaks a tie'),
    ($$(1,1,1,'x'), (2,1,1,'x'), (3,1,2,'z'), (4,2,2,'y'), (5,2,2,'y')$$, '{a -> v,b -> v}', '',
     'two rules that disagree cancel'),
    ($$(1,1,1,'x'), (2,1,1,'x'), (3,1,NULL,'y')$$, '{a -> b,b -> v}', '3 b:  > 1',
     'a filled left side leads nowhere'),
    ($$(1,1,1,'x'), (2,1,1,'x'), (3,1,1,'x'), (4,1,2,'y')$$, '{a -> b,b -> v}', '4 b: 2 > 1; 4 v: y > x',
     'a corrected one does')
) AS cases (rows, rules, expected, description);
SELECT given($$(1,1,1,'x'), (2,1,1,'x'), (3,1,1,'y')$$, '{a -> v}') \gset
SELECT cmp_ok((SELECT confidence FROM cod3_repairs('s', rules => '{a -> v,b -> v}')), '>',
              (SELECT confidence FROM cod3_repairs('s', rules => '{a -> v}')), 'rules that agree add confidence');
SELECT given($$(1,1,1,'x'), (2,1,2,'x'), (3,1,3,'x'), (4,1,4,'y'), (5,2,4,'z'), (6,2,1,'z')$$, '{a -> v}') \gset
SELECT is(repairs_in($$cod3_repairs('s', rules => '{relevance}', exclude => '{id}')$$),
          repairs_in($$cod3_repairs('s', rules => '{a -> v,b -> v,v -> a}')$$), 'the paper''s choice of rules');
SELECT isnt(repairs_in($$cod3_repairs('s', rules => '{relevance}', exclude => '{id}')$$), '', 'finds something');

-- With one rule, repairs are a majority vote.
SELECT setseed(0.75) \gset
CREATE TABLE r (a int, b int, c int, d int);
CREATE FUNCTION random_test(rows int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    CALL fill_randomly('r', rows);
    RETURN bag_eq(
        $q$SELECT row_key->>'ctid', suggested::int
           FROM cod3_repairs('r', rules => ARRAY['a, b -> d'], min_confidence => 0)$q$,
        $q$WITH tallies AS (SELECT a, b, d, count(*) FROM r WHERE d IS NOT NULL GROUP BY a, b, d)
           SELECT r.ctid::text AS place, w.d FROM r JOIN tallies w USING (a, b)
           WHERE r.d IS DISTINCT FROM w.d AND w.count > ALL (
               SELECT count FROM tallies o WHERE (o.a, o.b) = (w.a, w.b) AND o.d <> w.d)$q$,
        format('a majority vote among %s random rows', rows));
END $$;
SELECT random_test(rows) FROM generate_series(0, 300, 30) AS rows;

-- Twelve sources report on each flight, and some of them copy each other's mistakes.
CREATE TABLE reports AS
SELECT row_number() OVER ()::int AS id, 'source ' || chr(97 + source) AS source, flight, flight * 3 AS gate,
       flight * 5 + (source < 4 AND flight % 2 = 0)::int AS departure,
       flight * 7 + (source BETWEEN 1 AND 4 AND flight % 3 = 0)::int AS arrival
FROM generate_series(0, 11) source, generate_series(1, 30) flight;
SELECT results_eq($$SELECT count(*), bool_and(suggested::int = found::int - 1) FROM cod3_repairs('reports')$$,
                  $$VALUES (100::bigint, true)$$, 'among reports, even shared mistakes are repaired');
UPDATE reports SET source = '2020-01-' || ascii(right(source, 1)) - 87;
SELECT is_empty($$SELECT cod3_repairs('reports')$$, 'among snapshots, they are changes');

SELECT * FROM finish();
ROLLBACK;
