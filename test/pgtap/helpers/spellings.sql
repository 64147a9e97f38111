-- Strings that are, or nearly are, times and numbers.  The same number always gives the same string.
CREATE TABLE pieces (letter text PRIMARY KEY, choices text[]);
INSERT INTO pieces VALUES
    ('W', '{"", "", "Wed ", "Wed, ", "tuesday,", "Thu. ", SAT, "we "}'),
    ('Y', '{2024, 2023, 1999, 24, 0000, 9999, 1030, 20245}'),
    ('M', '{05, 5, 12, 02, 13, 00, 5th}'),
    ('N', '{May, OCT, february, Sept, Ma, Mayo}'),
    ('D', '{01, 1, 12, 29, 31, 0, 1st, 2ND, "3rd of", 001}'),
    ('g', '{-, /, " ", ., ", ", ",", "", "- ", "  ", _}'),
    ('s', '{" ", T, ", ", t, _, :, " at ", ",", "", "  "}'),
    ('C', '{10:30, 10:30:15, 9:05, 10, 1030, 103015, 10:3015, 24:00, 24:30, 00:30, 13:30, 10:60, 10:30:60, 1:2}'),
    ('F', '{"", "", "", .25, ",5", ., .9999995}'),
    ('H', '{"", "", "", " PM", am, "  PM"}'),
    ('Z', '{"", Z, " UTC", z, GMT, " EST", " AMT", UTCZ, GMTT, " est", " "}'),
    ('O', '{"", "", +02:00, -0500, " +0200", +2, +15:01, +9999, +020, +02:00:30.5, +}'),
    ('R', '{"", "", "", " (CEST)", [Europe/Rome], " CEST", " CE", [}'),
    ('K', '{20240501, 20240501103000, 19991231, 00010101103000, 20240230, 202405011030}'),
    ('S', '{"", "", -, +, --}'),
    ('I', '{7, 1714559400, 1714559400000, 0, 007, "", 9223372036854775808, 100000000000000}'),
    ('f', '{"", "", .0, ., .5, .., e5, E-3, e1000, .5e}'),
    ('b', ARRAY['', '', '', ' ', E'\n', E'\t', E'\f']);

-- The first three choices are the usual ones, and are taken more often.
CREATE FUNCTION spelling(number int) RETURNS text LANGUAGE sql STABLE AS $$
    SELECT string_agg(choices[1 + chance / 2 % CASE WHEN chance % 2 = 0 THEN 3 ELSE cardinality(choices) END], ''
                      ORDER BY place)
    FROM string_to_table(('{bYgMgDsCFHZORb, YgNgDsCFHZO, WYgMgD, YgMgDZOR, WNgDgYsCFHZOR, WDgNgYsCHZO, bWNgDgYb,
                            DgNgYsZO, WNgDgCFHZOgY, YgNgCZgD, DgMgYsCHZO, MgDgY, KsCFHZOR, bKZOb, bSIfb}'::text[])[1 + number % 15],
                         NULL) WITH ORDINALITY AS form(letter, place)
         JOIN pieces USING (letter),
         LATERAL (SELECT ('x' || left(md5(number || ' ' || place), 7))::bit(28)::int) AS draw(chance)
$$;

-- The hidden type of each string on its own.  Every string is a path of one document.
CREATE TABLE spelled (doc jsonb);
CREATE FUNCTION hidden_types(strings text[]) RETURNS TABLE (string text, hidden_type text) LANGUAGE sql AS $$
    DELETE FROM spelled;
    INSERT INTO spelled SELECT jsonb_object_agg('k' || place, string) FROM unnest(strings) WITH ORDINALITY AS u(string, place);
    SELECT strings[substr(field, length('doc.k') + 1)::int], hidden_type FROM cod3_schema('spelled');
$$;
