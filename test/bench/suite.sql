-- What load_suite in bench.sh needs.
CREATE SCHEMA bench;

-- Only the text keeps the order of a table's columns.
CREATE TABLE bench.truth (text json, labels jsonb GENERATED ALWAYS AS (text::jsonb) STORED);

-- For a suite of CSV files, the statements that create a table and load it.
CREATE FUNCTION bench.loading(rel text) RETURNS text LANGUAGE sql AS $$
    SELECT format('CREATE TABLE suite.%1$I (%2$s); COPY suite.%1$I FROM STDIN (FORMAT csv, HEADER, FORCE_NULL (%3$s))',
                  rel, string_agg(format('%I %s', name, type), ', ' ORDER BY n), string_agg(quote_ident(name), ', '))
    FROM bench.truth, json_each_text(text -> 'columns' -> rel) WITH ORDINALITY AS c(name, type, n)
$$;
