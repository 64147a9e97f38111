-- A stored row of an unknown format is refused, and is neither misread nor replaced.
\ir helpers/stored.sql
SELECT plan(27);

CREATE PROCEDURE set_format(name text, format int) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('UPDATE cod3.%I SET format = %s', name, format);
END $$;

-- Two tests: a query is refused while a table has another format, and reads the same afterwards.
CREATE FUNCTION checks_format(name text, call text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    query text := 'SELECT * FROM cod3_' || call;
    before text := output_of(query);
BEGIN
    CALL set_format(name, 2);
    RETURN NEXT refuses(query, '0A000', format('cod3_%s checks the format of cod3.%s', call, name), 'Install the version');
    CALL set_format(name, 1);
    RETURN NEXT is(output_of(query), nullif(before, ''), 'and reads format 1');
END $$;

SELECT checks_format(name, call) FROM (VALUES
    ('answer', $$fds('t', 'default', wait => false)$$),
    ('left_sides', $$fds('t', 'default', wait => false)$$),
    ('history', $$history('t', 'default')$$),
    ('history', $$schema_changes('t', 'default')$$),
    ('history', format($$fds('t', 'default', as_of => %L)$$, :'early')),
    ('slide', $$slides('t', 'panes')$$),
    ('slide', $$summary('t', 'panes', '2024-05-01 10:01Z')$$),
    ('repair', 'repair_log')) checks (name, call);

-- A worker that meets one fails that monitor alone.
SELECT cod3_detach('t', 'panes') \gset
SELECT output_of($$SELECT * FROM cod3_history('t')$$) AS history \gset
CREATE PROCEDURE rebuild() LANGUAGE sql AS $$SELECT cod3_alter('t', 'default')$$;

CALL set_format('answer', 2);
SELECT cod3_attach('t', 'other', '{zip,city}') \gset
CALL rebuild();
SELECT refuses($$SELECT cod3_sync('t', 'default')$$, '0A000', 'a rebuild does not replace an answer', 'Install');
SELECT alike(state || ': ' || last_error,
             'failed: cod3 % cannot read what a monitor stored in format 2', 'the view says why')
FROM cod3_monitors WHERE monitor = 'default';
SELECT monitor_matches('t', 'the table''s other monitor runs', 'SELECT zip, city FROM t', 'other');
CALL set_format('answer', 1);

CALL set_format('left_sides', 2);
CALL rebuild();
SELECT refuses($$SELECT cod3_sync('t', 'default')$$, '0A000', 'nor left sides', 'Install');
UPDATE cod3.left_sides SET format = 1;

CALL set_format('schema', 2);
CALL rebuild();
SELECT refuses($$SELECT cod3_sync('t', 'default')$$, '0A000', 'nor a schema', 'Install');
CALL set_format('schema', 1);

CALL rebuild();
SELECT is(output_of($$SELECT * FROM cod3_history('t', 'default')$$), :'history', 'and no history was lost');

UPDATE cod3.answer SET format = 2;
SELECT lives_ok($$SELECT cod3_detach('t', 'default'), cod3_detach('t', 'other')$$, 'detaching works');
SELECT is_empty('SELECT FROM cod3.answer UNION ALL SELECT FROM cod3.history', 'and discards it');
SELECT cod3_attach('t', fields => '{zip,city}') \gset
SELECT monitor_matches('t', 'as the hint says', 'SELECT zip, city FROM t');

SELECT * FROM finish();
