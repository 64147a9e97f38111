-- References are the same beyond cod3.max_memory as within it.
\ir helpers/spill.sql
BEGIN;
SELECT plan(10);
CREATE EXTENSION citext;
SELECT setseed(0.19) \gset

-- Keys of bytes, of several spellings, without a hash, and of two fields.  A third of the children
-- have one parent, and every hundredth has none.
CREATE FUNCTION key_of(kind text) RETURNS text
RETURN CASE kind WHEN 'text' THEN 'md5(%s::text) || repeat(''x'', 20)' WHEN 'citext' THEN '((ARRAY[''k'', ''K''])[1 + (random() < 0.5)::int] || %s)::citext'
                 WHEN 'bytea' THEN 'sha256(%s::text::bytea)' ELSE '%s::bit(20)' END;
CREATE VIEW kinds AS SELECT kind, format(key_of(kind), 'i') AS key FROM unnest('{text,citext,bytea,bit}'::text[]) AS kind;
CREATE TABLE drawn AS
SELECT CASE WHEN n % 100 = 0 THEN 100000 + n WHEN n % 3 = 0 THEN 7 ELSE 1 + floor(random() * 50000)::int END AS i
FROM generate_series(1, 30000) n;
SELECT format('CREATE SCHEMA %I', 'of_' || kind),
       format('CREATE TABLE of_%s.account AS SELECT %s AS account_id FROM generate_series(1, 50000) i', kind, key),
       format('CREATE TABLE of_%s.entry AS SELECT %s AS account_id FROM drawn', kind, key)
FROM kinds \gexec
CREATE SCHEMA of_pairs;
CREATE TABLE of_pairs.account AS SELECT ('bank' || i % 250)::citext AS bank, md5((i / 250)::text) AS number FROM generate_series(1, 50000) i;
CREATE TABLE of_pairs.entry AS SELECT ('Bank' || i % 250)::citext AS bank, md5((i / 250)::text) AS number FROM drawn;
ALTER TABLE of_pairs.account ADD PRIMARY KEY (bank, number);
ALTER TABLE of_pairs.entry ADD FOREIGN KEY (bank, number) REFERENCES of_pairs.account NOT VALID;
ALTER TABLE of_bit.account ADD PRIMARY KEY (account_id);
ALTER TABLE of_bit.entry ADD FOREIGN KEY (account_id) REFERENCES of_bit.account NOT VALID;

CREATE VIEW calls AS
SELECT kind, format($$cod3_references('{of_%s.account,of_%1$s.entry}')$$, kind) AS call FROM unnest('{text,citext,bytea,bit,pairs}'::text[]) AS kind;
SELECT is(answer(call, '1500kB'), answer(call, '1GB'), 'a key of ' || kind) FROM calls;
SELECT is(answer(format('(SELECT orphans FROM %s)', call), '1500kB'), '{(300)}', 'and the orphans of ' || kind) FROM calls;

SELECT * FROM finish();
ROLLBACK;
