-- The profiler: kinds of document, their numbers, and how they change.
\ir helpers/overseer.sql
\ir ../../scripts/orchard.sql
SELECT plan(27);
SELECT setseed(0.3);

-- Documents in one minute, which have each of some fields with a probability.
CREATE FUNCTION family(at int, fields text, copies int = 50, chance float8 = 1) RETURNS SETOF jsonb
LANGUAGE sql AS $$
    SELECT jsonb_build_object('at', minute(at)) ||
           (SELECT coalesce(jsonb_object_agg(f, 1), '{}') FROM regexp_split_to_table(fields, '') f
            WHERE random() < chance + n * 0)
    FROM generate_series(1, copies) n;
$$;

CREATE FUNCTION profile(rel regclass, as_of timestamptz = NULL) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(concat_ws(' ', cluster, rows, change), ', ') FROM cod3_profile(rel, as_of => as_of);
$$;

CREATE TABLE plain (doc jsonb);
CREATE FUNCTION kinds(VARIADIC families text[]) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE plain;
    INSERT INTO plain SELECT family(0, split_part(f, ':', 1), split_part(f, ':', 2)::int, split_part(f, ':', 3)::float8)
    FROM unnest(families) f;
    RETURN (SELECT count(*) FROM cod3_profile('plain'));
END $$;

SELECT is(kinds('abcdefghij:2000:0.9'), 1::bigint, 'one kind with a little noise is one cluster');
SELECT is(kinds('abcdefghijkl:2000:0.5'), 1::bigint, 'as is one whose every field is a toss-up');
SELECT is(kinds('abcdefghijklmnopqrstuvwxyz:12000:0.6'), 1::bigint, 'or with more schemas than are kept');
SELECT is(kinds('abcdefgh:500:1', 'abcdefghij:500:1'), 1::bigint, 'or with an optional part');
SELECT is(kinds('abcdefghijkl:300:1', 'abcdefghijmn:300:1', 'abcdefghijop:300:1'), 3::bigint,
          'kinds that share most of their fields are told apart');
SELECT is(kinds('abcdefghij:3000:0.8', 'klmnopq:5:1'), 2::bigint, 'as is a rare kind beside a noisy one');
SELECT is(kinds('abcdefghijklmnop:6000:0.6', 'qrstuvwxyzABCDEF:6000:0.6', 'GHIJKLMNOPQRSTUV:3000:0.6'), 3::bigint,
          'and kinds with more schemas than are kept');
SELECT results_eq($$SELECT count(*) FROM plain GROUP BY cod3_cluster_of('plain', doc) ORDER BY 1$$,
                  'VALUES (3000::bigint), (6000), (6000)', 'each of their documents finds its cluster');

CREATE TABLE t (doc jsonb);
SELECT oversee('t', 2);
SELECT is(cod3_cluster_of('t', '{"a": 1}'), NULL, 'with no rows there is no nearest cluster');
INSERT INTO t SELECT family(0, 'abcd', 60) UNION ALL SELECT family(0, 'wxyz', 40);
SELECT is(profile('t'), '1 60 new, 2 40 new', 'the first rows make a profile');
SELECT results_eq($$SELECT share, fields, similarity FROM cod3_profile('t') WHERE cluster = 2$$,
    $$VALUES (0.4::float8, '{"doc.at": 1, "doc.w": 1, "doc.x": 1, "doc.y": 1, "doc.z": 1}'::jsonb,
              jsonb_build_object('1', 1 / 9::float8))$$, 'with shares, supports and similarities');
INSERT INTO t SELECT family(1, 'wxyz') UNION ALL SELECT family(1, 'mnop', 500);
SELECT is(profile('t'), '1 60, 2 90, 3 500 new', 'a kind that appears is new, however large');
INSERT INTO t SELECT family(2, 'wxyz') UNION ALL SELECT family(2, 'mnop');
SELECT is(profile('t'), '2 100, 3 550', 'one that fades leaves the others their numbers');
SELECT cod3_alter('t', alpha => 0.9);
INSERT INTO t SELECT family(2, 'abcd');
SELECT is(profile('t'), '2 100, 3 550, 4 50 new', 'numbers outlast cod3_alter, and are not reused');
BEGIN;
INSERT INTO t SELECT family(2, 'wxyz');
SELECT is(profile('t'), '2 150, 3 550, 4 50 new', 'a transaction that has written sees the same numbers');
ROLLBACK;
SELECT is(profile('t', minute(1.5)), '1 60, 2 90, 3 500 new', 'as_of reads an earlier slide');
SELECT is(cod3_cluster_of('t', '{"w": 1, "x": 2, "m": 3, "other": 4}'), 2, 'a new schema has a nearest cluster');
SELECT is(cod3_cluster_of('t', NULL), NULL, 'a NULL has none');

-- Two variants of one kind drift apart, and together again.
CREATE TABLE drift (doc jsonb);
SELECT oversee('drift', 2);
INSERT INTO drift SELECT family(0, 'abcdefgh', 30) UNION ALL SELECT family(0, 'abcdef', 100);
SELECT is(profile('drift'), '1 130 new', 'variants share a cluster');
INSERT INTO drift SELECT family(1, 'abcdefgh', 30) UNION ALL SELECT family(1, 'abcdefxy', 300);
SELECT cod3_sync('drift');
INSERT INTO drift SELECT family(2, 'abcdefgh', 30) UNION ALL SELECT family(2, 'abcdefxy', 300);
SELECT is(profile('drift'), '1 600, 2 60', 'until each has fields of its own');
SELECT is(profile('drift', minute(1)), '1 400, 2 60 split', 'which is a split');
INSERT INTO drift SELECT family(3, 'abcdef', 1000);
SELECT is(profile('drift'), '1 1330 merged', 'they merge when most rows have only what both share');

-- Buckets that deletes have emptied are like no others, and must not draw others together.
CREATE TABLE churned (doc jsonb);
SELECT oversee('churned');
INSERT INTO churned SELECT jsonb_build_object('at', minute(0), 'gone' || n, 1) FROM generate_series(1, 5) n;
SELECT cod3_sync('churned');
UPDATE churned SET doc = jsonb_build_object('at', minute(0), 'a', 1, 'b', 1, 'c', 1, 'd', 1, 'e', 1);
INSERT INTO churned SELECT family(0, f, 300, 0.7) FROM unnest('{abcdefgh,ijklmnop,qrstuvwx}'::text[]) f;
SELECT results_eq($$SELECT rows FROM cod3_profile('churned') ORDER BY 1$$, 'VALUES (300::bigint), (300), (305)',
                  'kinds stay apart when buckets merge');

CREATE TABLE wide (id int, "first name" text, a jsonb, b json);
INSERT INTO wide SELECT n, 'x', '{"p": 1, "q": {"r": 2}}'::jsonb, NULL::json FROM generate_series(1, 30) n
UNION ALL SELECT n, NULL, NULL, '{"s": 1, "t": 2}' FROM generate_series(1, 20) n;
SELECT results_eq($$SELECT cod3_cluster_of('wide', to_jsonb(w)), count(*) FROM wide w GROUP BY 1 ORDER BY 1$$,
                  'VALUES (1, 30::bigint), (2, 20)', 'with several document columns, whole rows are classified');
SELECT refuses($$SELECT cod3_cluster_of('wide', '1')$$, '22023', 'and nothing else is', 'to_jsonb');

-- A year of the orchard, a minute a season.
UPDATE orchard_clock SET season = '1 minute';
UPDATE orchard_sources SET per_second = per_second / 10;
SELECT cod3_attach('orchard', window_by => 'doc.at', window_size => '30 seconds', slide => '15 seconds',
                   window_end => 'latest', fds => false);
CREATE TABLE seen (slide int, kind text, cluster int);
DO $$
BEGIN
    UPDATE orchard_clock SET fed_until = minute(0);
    FOR slide IN 1..16 LOOP
        PERFORM orchard_feed(minute(slide / 4.0));
        COMMIT;
        EXECUTE $q$INSERT INTO seen SELECT DISTINCT $1, concat(doc->>'source', doc->>'make'), cod3_cluster_of('orchard', doc)
                   FROM orchard WHERE cod3_time(doc->'at') >= minute(($1 - 1) / 4.0)$q$ USING slide;
    END LOOP;
END $$;
SELECT results_eq('SELECT kind, count(DISTINCT cluster)::int FROM seen GROUP BY 1 ORDER BY 1',
                  $$VALUES ('plant', 1), ('soil', 1), ('weather', 1), ('weatherimperial', 1)$$,
                  'each kind of sensor keeps one number through the seasons');
SELECT is(count(DISTINCT cluster), 4::bigint, 'and shares it with no other') FROM seen;

SELECT * FROM finish();
