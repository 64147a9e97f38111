-- Monitors with refs follow a name as it becomes a key, or only a part of one.
\ir helpers/monitor.sql
\ir ../cluster/kept_checks.sql
SELECT plan(5);

CREATE TABLE shire AS
SELECT 'Sh' || left(md5((i % 200)::text), 8) AS name, 'R' || i % 7 AS realm, format('(%s,%s)', i, i % 9) AS spot
FROM generate_series(0, 203) AS i;
CREATE TABLE inn AS SELECT row_number() OVER () AS id, name AS shire, realm FROM shire, generate_series(1, 3);
SELECT cod3_attach('shire', refs => true), cod3_attach('inn', refs => true) \gset
SELECT cod3_sync() \gset
SELECT is(pairs('shire', 'inn'), 'inn{shire,realm}>shire{name,realm} 0', 'a name with namesakes takes its parent along');
SELECT is_empty($$SELECT kept_problems('shire', 'inn')$$, 'as in a call');

DELETE FROM shire WHERE spot = '(200,2)';
SELECT is(pairs('shire', 'inn'), 'inn{shire,realm}>shire{name,realm} 3', 'a namesake does not take in the orphans');
DELETE FROM shire WHERE spot IN ('(201,3)', '(202,4)', '(203,5)');
SELECT is(pairs('shire', 'inn'), 'inn{shire}>shire{name} 0', 'a name without namesakes is a key by itself');
SELECT is_empty($$SELECT kept_problems('shire', 'inn')$$, 'as in a call too');

SELECT finish();
