-- What strings spell: to cod3_schema, and to the server's own parsers.
\ir helpers/spellings.sql
SET timezone = UTC;
SET jit = off;
SELECT plan(2);

CREATE TABLE readings AS
SELECT string COLLATE "C", hidden_type
FROM generate_series(0, 14) AS batch,
     hidden_types(array(SELECT spelling(batch * 1000 + i) FROM generate_series(1, 1000) AS i));

SELECT results_eq($$SELECT count(*) > 300 AND every(cod3_to_numeric(string) = string::numeric) FROM readings
                    WHERE hidden_type IN ('integer', 'float') AND string !~ '[0-9][, ][0-9]'$$,
                  'VALUES (true)', 'a plain number is read as a cast reads it');
SELECT is_empty($$SELECT string FROM readings WHERE string !~ '^\s*\+[0-9]{8}|[0-9] [0-9]' AND (string ~ '^[ \t\r\n]*[-+]?(0|[1-9][0-9]*)[ \t\r\n]*$')
                                                    <> (hidden_type IS NOT DISTINCT FROM 'integer')$$,
                'the hidden integers are those of a regular expression');

SELECT * FROM finish();
