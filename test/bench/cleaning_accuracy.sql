-- How often repairs are right on real tables.  cleaning_accuracy.sh loads them.
--
-- Each table has a primary key "n_" that numbers its rows.  A trial is one table whose wrong cells
-- are known: none if it is untouched, and else those in "wrong_cell".

-- Compiling the statements for wide tables would take far longer than running them.
ALTER DATABASE :"DBNAME" SET jit = off;

CREATE TABLE trial (
    id serial PRIMARY KEY,
    suite text,                 -- the database or file that it is from
    name text,
    errors text CHECK (errors IN ('none', 'real', 'injected')),
    rel regclass,
    rows bigint);
CREATE UNLOGGED TABLE wrong_cell (trial int, n bigint, field text, right_value text, PRIMARY KEY (trial, n, field));
CREATE UNLOGGED TABLE suggestion (
    trial int, logged bool, n bigint, field text, found text, suggested text, confidence float8, kind text);
CREATE SEQUENCE table_number;

-- Tables are cut to so many rows for injected errors, for the log and for the reliability table, so
-- that a few long ones do not decide it.
CREATE FUNCTION pooled_rows() RETURNS int IMMUTABLE RETURN 10000;

CREATE FUNCTION columns_of(rel regclass) RETURNS TABLE (place bigint, field text, type text)
BEGIN ATOMIC
    SELECT row_number() OVER (ORDER BY attnum), quote_ident(attname), format_type(atttypid, atttypmod)
    FROM pg_attribute WHERE attrelid = rel AND attnum > 0 AND attname <> 'n_' ORDER BY attnum;
END;

CREATE FUNCTION create_table(columns text) RETURNS regclass LANGUAGE plpgsql AS $$
DECLARE
    name text := 't' || nextval('table_number');
BEGIN
    EXECUTE format('CREATE TABLE %s (n_ serial PRIMARY KEY, %s)', name, columns);
    RETURN name;
END $$;

-- Declares a column for each name in the header of a CSV file.  Its place makes a name distinct.
CREATE FUNCTION text_columns(header text) RETURNS text
BEGIN ATOMIC
    SELECT string_agg(format('%I text', CASE WHEN namesakes > 1 OR name = '' THEN name || place ELSE name END),
                      ', ' ORDER BY place)
    FROM (SELECT name, place, count(*) OVER (PARTITION BY name) AS namesakes
          FROM regexp_matches(header || ',', '((?:"[^"]*"|[^",])*),', 'g') WITH ORDINALITY AS h (parts, place),
               left(regexp_replace(parts[1], '[^ -~]|"', '', 'g'), 59) AS name) named;
END;

-- Makes an empty table with the columns of another.
CREATE FUNCTION create_like(rel regclass) RETURNS regclass
RETURN create_table((SELECT string_agg(field || ' ' || type, ', ' ORDER BY place) FROM columns_of(rel)));

-- The columns of two tables are paired by position.
CREATE FUNCTION add_trial(suite text, name text, errors text, rel regclass, clean regclass = NULL)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    added int;
BEGIN
    EXECUTE format('INSERT INTO trial SELECT nextval(''trial_id_seq''), $1, $2, $3, $4, count(*) FROM %s RETURNING id', rel)
    INTO added USING suite, name, errors, rel;
    IF clean IS NOT NULL THEN
        EXECUTE (SELECT format('INSERT INTO wrong_cell SELECT $1, n_, cell.* FROM %s d JOIN %s c USING (n_),
                                LATERAL (%s) cell WHERE d::text <> c::text', rel, clean,
                               string_agg(format('SELECT trim(%L, ''"''), nullif(concat(c.%2$s%3$s), '''')
                                                  WHERE concat(d.%1$s) <> concat(c.%2$s)', d.field, c.field,
                                                 CASE c.type WHEN 'boolean' THEN '::text' END),
                                          ' UNION ALL '))
                 FROM columns_of(rel) d JOIN columns_of(clean) c USING (place))
        USING added;
    END IF;
END $$;

-- A number from 0 to 1 that depends on nothing but its arguments.
CREATE FUNCTION draw(n int, seed bigint) RETURNS float8 IMMUTABLE
RETURN (hashint4extended(n, seed) & 4294967295) / 4294967296::float8;

-- Drops, doubles, replaces or transposes a character.
CREATE FUNCTION mistype(word text, place int, slip float8) RETURNS text IMMUTABLE
RETURN left(word, place - 1) || CASE
    WHEN slip < 0.25 THEN substr(word, place + 1)
    WHEN slip < 0.5 THEN substr(word, place, 1) || substr(word, place)
    WHEN slip < 0.75 THEN chr(97 + (slip * 1e6)::int % 26) || substr(word, place + 1)
    ELSE substr(word, place + 1, 1) || substr(word, place, 1) || substr(word, place + 2) END;

-- Returns SQL for a wrong value of a column.  "sort" is SQL for a number from 0 to 1: three tenths
-- of its range blank the cell, three copy it from a random row, three mistype it, and one puts in a
-- stray word.  For the last two, a number loses a digit, and other types stay right.
CREATE FUNCTION wrong_value(rel regclass, rows int, field text, type text, sort text, seed bigint) RETURNS text
RETURN format(
    'CASE WHEN %5$s < 0.3 THEN NULL
          WHEN %5$s < 0.6 THEN (SELECT %3$s FROM %1$s WHERE n_ = 1 + floor(draw(t.n_, %6$s) * %2$s)::int) ' ||
    CASE WHEN type ~ '^(text|character.*[^]])$'
         THEN 'WHEN %5$s < 0.9
               THEN mistype(%3$s, 1 + floor(draw(n_, %6$s) * length(%3$s))::int, draw(n_, %6$s + 1))::%4$s
               ELSE (ARRAY[''test'', ''see note'', ''asdf''])[1 + n_ %% 3]::%4$s END'
         WHEN type ~ '^(smallint|integer|bigint|numeric|numeric.*[^]])$' THEN 'ELSE trunc(%3$s / 10)::%4$s END'
         ELSE 'ELSE %3$s END' END,
    rel, rows, field, type, sort, seed);

-- Adds a copy of a trial's first rows, in which about half of the columns have errors in a share of
-- their cells.  Half of the copies have errors of one sort only.
CREATE FUNCTION inject(original trial, share float8, rows int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    spoilt regclass := create_like(original.rel);
    seed bigint := hashtext(concat(original.suite, original.name, share));
    sort text := CASE WHEN draw(-1, seed) < 0.5 THEN draw(-2, seed)::text ELSE format('draw(n_, %s)', seed) END;
BEGIN
    rows := least(rows, original.rows);
    EXECUTE format('INSERT INTO %s SELECT n_, %s FROM %s t WHERE n_ <= %s ORDER BY n_', spoilt, (
        SELECT string_agg(format('CASE WHEN draw(n_, %s) < %s THEN %s ELSE %s END',
                                 seed + 3 * place, share * round(draw(-2 - place::int, seed)),
                                 wrong_value(original.rel, rows, field, type, sort, seed + 3 * place + 1), field),
                          ', ' ORDER BY place)
        FROM columns_of(original.rel)), original.rel, rows);
    PERFORM add_trial(original.suite, original.name, 'injected', spoilt, original.rel);
END $$;

CREATE PROCEDURE inject_all() LANGUAGE plpgsql AS $$
DECLARE
    t trial;
BEGIN
    FOR t IN SELECT * FROM trial WHERE errors = 'none' AND rows >= 200
             AND EXISTS (SELECT FROM columns_of(rel) WHERE type <> 'jsonb') ORDER BY id LOOP
        PERFORM inject(t, 0.001, pooled_rows()), inject(t, 0.01, pooled_rows()), inject(t, 0.05, pooled_rows() / 5);
        COMMIT;
    END LOOP;
END $$;

CREATE PROCEDURE call_all() LANGUAGE plpgsql AS $$
DECLARE
    t trial;
BEGIN
    FOR t IN SELECT * FROM trial ORDER BY id LOOP
        BEGIN
            INSERT INTO suggestion
            SELECT t.id, false, (r.row_key->>'n_')::bigint, trim(r.field, '"'), r.found, r.suggested, r.confidence, r.kind
            FROM cod3_repairs(t.rel) r;
        EXCEPTION WHEN program_limit_exceeded THEN
            RAISE WARNING 'left out %.%: %', t.suite, t.name, SQLERRM;
            DELETE FROM trial WHERE id = t.id;
        END;
        COMMIT;
    END LOOP;
END $$;

-- A monitor is built on the first half of each table, and the rest arrives in order, in ten batches.
CREATE PROCEDURE log_all() LANGUAGE plpgsql AS $$
DECLARE
    t trial;
    arrivals regclass;
    rows int;
BEGIN
    FOR t IN SELECT * FROM trial WHERE trial.rows >= 1000 ORDER BY id LOOP
        arrivals := create_like(t.rel);
        rows := least(t.rows, pooled_rows());
        FOR batch IN 10..20 LOOP
            EXECUTE format('INSERT INTO %s SELECT * FROM %s WHERE n_ > $1 AND n_ <= $2 ORDER BY n_', arrivals, t.rel)
            USING CASE batch WHEN 10 THEN 0 ELSE rows * (batch - 1) / 20 END, rows * batch / 20;
            PERFORM cod3_attach(arrivals, clean => true, fds => false) WHERE batch = 10;
            COMMIT;
            PERFORM cod3_sync(arrivals);
        END LOOP;
        INSERT INTO suggestion
        SELECT t.id, true, (l.row_key->>'n_')::bigint, trim(l.field, '"'), l.found, l.suggested, l.confidence, l.kind
        FROM cod3_repair_log l WHERE rel = arrivals;
        EXECUTE format('DROP TABLE %s', arrivals);
        COMMIT;
    END LOOP;
END $$;

CREATE FUNCTION letters_of(text) RETURNS text IMMUTABLE RETURN lower(regexp_replace($1, '[^[:alnum:]]', '', 'g'));

-- A suggestion is right if it gives the clean value.  Published data has flaws of its own, so in a
-- cell that is not known to be wrong, a change of case, spacing or punctuation counts neither way.
-- Nor does a NULL for a placeholder, unless the clean table has one: it loses nothing.
CREATE VIEW judged AS
SELECT t.suite, t.name, t.errors, s.*,
       CASE WHEN w.n IS NOT NULL AND s.suggested IS NOT DISTINCT FROM w.right_value THEN true
            WHEN s.suggested IS NULL OR w.n IS NULL AND letters_of(s.found) = letters_of(s.suggested) THEN NULL
            ELSE false END AS is_right
FROM suggestion s JOIN trial t ON t.id = s.trial LEFT JOIN wrong_cell w USING (trial, n, field);

-- Against a published clean table, every suggestion counts.
CREATE VIEW mended AS
SELECT errors, suite, wrong AS "wrong cells", suggested, round(correct / nullif(suggested, 0), 3) AS precision,
       round(correct / nullif(wrong, 0), 3) AS recall, round(2 * correct / nullif(suggested + wrong, 0), 3) AS "F1"
FROM (SELECT errors, CASE errors WHEN 'real' THEN suite ELSE 'all' END AS suite, sum(wrong) AS wrong,
             sum(suggested) AS suggested, sum(correct) AS correct
      FROM trial t,
           LATERAL (SELECT count(*) AS wrong FROM wrong_cell WHERE trial = t.id) w
           LEFT JOIN LATERAL (SELECT count(*) FILTER (WHERE errors = 'real' OR is_right IS NOT NULL) AS suggested,
                                     count(*) FILTER (WHERE is_right) AS correct
                              FROM judged WHERE trial = t.id AND NOT logged) s ON true
      WHERE errors <> 'none' GROUP BY 1, 2) totals
ORDER BY errors DESC, suite;

CREATE VIEW untouched AS
SELECT coalesce(suite, 'all') AS untouched, sum(rows) AS rows, coalesce(sum(suggested), 0) AS suggested,
       coalesce(sum(changes), 0) AS "changes of meaning",
       round(1e4 * coalesce(sum(changes), 0) / nullif(sum(rows), 0), 1) AS "in 10,000 rows"
FROM trial LEFT JOIN (SELECT trial AS id, count(*) AS suggested, count(is_right) AS changes
                      FROM judged WHERE NOT logged GROUP BY trial) s USING (id)
WHERE errors = 'none' GROUP BY ROLLUP (suite) ORDER BY suite;

CREATE VIEW reliability AS
SELECT CASE WHEN logged THEN 'log' ELSE 'call' END AS "from", band AS "confidence from", count(*) AS suggestions,
       round(avg(confidence)::numeric, 2) AS "mean confidence", round(avg(is_right::int), 2) AS "share right",
       count(*) FILTER (WHERE errors = 'none') AS untouched,
       count(*) FILTER (WHERE errors = 'real') AS real,
       round(avg(is_right::int) FILTER (WHERE errors = 'real'), 2) AS "right",
       count(*) FILTER (WHERE errors = 'injected') AS injected,
       round(avg(is_right::int) FILTER (WHERE errors = 'injected'), 2) AS "right "
FROM judged, least(trunc(confidence::numeric, 1), 0.9) AS band
WHERE is_right IS NOT NULL AND n <= pooled_rows() GROUP BY logged, band ORDER BY logged, band;

CREATE VIEW kinds AS
SELECT kind, count(*) AS suggestions, round(avg(confidence)::numeric, 2) AS "mean confidence",
       round(avg(is_right::int), 2) AS "share right"
FROM judged WHERE is_right IS NOT NULL AND NOT logged AND n <= pooled_rows() GROUP BY kind ORDER BY kind;
