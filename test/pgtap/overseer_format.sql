-- The sections of a slide are stored as release 0.1.0 stored them, but for a cluster's kinds at the end of its line.
-- A damaged one is refused.
\ir helpers/monitor.sql
SELECT plan(21);

CREATE TABLE t (at timestamptz, doc jsonb);
INSERT INTO t SELECT '2024-05-01 10:00Z'::timestamptz + i * interval '10 min',
    CASE WHEN i % 3 = 0 THEN jsonb_build_object('kind', 'a}', E'say "hi"\n', true, 'n', i / 2.0)
         ELSE '{"kind": "b", "x": "p", "y": "q", "z": "r"}' END
FROM generate_series(0, 6) i;
SELECT cod3_attach('t', fields => '{doc}', window_by => 'at', window_size => '2 hours', window_end => 'latest',
                   slide => '1 hour', group_size => 1, hidden => '{doc.y, doc.z}') \gset
SELECT cod3_sync('t') \gset

CREATE TABLE released (section text, begins text);
INSERT INTO released VALUES
('panes', $$[767872800000000,767876400000000,6,true]
[767876400000000,767880000000000,1,true]
$$),
('support', $$["doc.\"say \\\"hi\\\"\\n\"",0.42857142857142855,0.3333333333333333]
["doc.kind",1,1]
$$),
('profile', $$[1,4,0.5714285714285714,{"doc.kind":1,"doc.x":1,"doc.y":1,"doc.z":1},{"2":0.16666666666666666},"new","doc.kind",[{"value":"b","count":4}]]
$$),
('afds', $$["doc.\"say \\\"hi\\\"\\n\"","doc.kind",1]
$$),
('queries', $$[["doc.kind"],1,null,1,true,true,2,true]
$$),
('summary', $$[{"doc.kind":"b"},4,{"doc.n":{"count":0,"sum":null,"min":null,"max":null,"avg":null}}]
[{"doc.kind":"a}"},3,{"doc.n":{"count":3,"sum":4.5,"min":0,"max":3,"avg":1.5}}]
$$),
('slides', $$[767876400000000,767880000000000,1,767872800000000,7]
$$);
SELECT is(left((SELECT to_jsonb(s) ->> section FROM cod3.slide s), length(begins)), begins,
          section || ' is written in the released form')
FROM released;

CREATE FUNCTION store(section text, lines text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('UPDATE cod3.slide SET %I = $1', section) USING lines;
END $$;

-- A section's rows as arrays, with times in microseconds since 2000.
CREATE FUNCTION shown(section text) RETURNS SETOF jsonb LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE format($query$
        SELECT (SELECT jsonb_agg(CASE WHEN key ~ '_(start|end)$'
                    THEN to_jsonb(extract(epoch FROM (value #>> '{}')::timestamptz - '2000-01-01Z') * 1e6)
                    ELSE value::jsonb END ORDER BY ordinality)
                FROM json_each(to_json(r)) WITH ORDINALITY)
        FROM cod3_%s('t') r $query$, section);
END $$;

SELECT is(ARRAY(SELECT shown(section)),
          ARRAY(SELECT line::jsonb FROM cod3.slide s, string_to_table(rtrim(to_jsonb(s) ->> section, E'\n'), E'\n') line),
          section || ' reads back as the server''s own parser reads it')
FROM released;

-- Stores a section only for as long as it takes to read it, and returns the SQLSTATE.
CREATE FUNCTION outcome(section text, lines text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM store(section, lines);
    PERFORM shown(section);
    RAISE SQLSTATE 'READS';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;

SELECT set_eq($$SELECT outcome(section, begins) FROM released$$, '{READS}'::text[], 'whole lines can be read');
SELECT set_eq($$SELECT outcome(section, left(begins, n)) FROM released, generate_series(1, strpos(begins, E'\n') - 2) n$$,
              '{XX001}'::text[], 'a line that is cut off anywhere is damaged');
SELECT set_eq($$SELECT outcome(section, lines) FROM (VALUES
    ('panes', '[1,2,3]'), ('panes', '[1,2,3,true,4]'), ('panes', '[1.5,2,3,true]'), ('panes', '[1,2,3,null]'),
    ('panes', '[99999999999999999999,2,3,true]'), ('support', '[null,1,1]'), ('support', '["a",1e999,1]'),
    ('profile', '[0,1,1,{},{},null]'), ('profile', '[1,1,1,{"a":null},{},null]'), ('profile', '[1,1,1,{},{},"old"]'),
    ('profile', '[1,1,1,{},{},null,"a"]'), ('profile', '[1,1,1,{},{},null,"a",{}]'),
    ('queries', '[["a",],1,1,1,true,true,2,true]'), ('summary', '[[],1,{}]')) damaged (section, lines)$$,
    '{XX001}'::text[], 'as is one with a wrong value');

SELECT store('summary', $$[{"a\"}":"\\","b":"{"},1,{}]$$) \gset
SELECT is(ARRAY(SELECT shown('summary')), ARRAY[$$[{"a\"}":"\\","b":"{"},1,{}]$$::jsonb], 'values may hold quotes and braces');

SELECT store('profile', '[1,4,') \gset
SELECT refuses($$SELECT cod3_cluster_of('t', '{}')$$, 'XX001', 'the classifier refuses a damaged profile', 'attach');
SELECT store('profile', E'[7,4,1,{"doc.x":1},{},null]\n[9,4,1,{"doc.n":1},{},"split"]\n') \gset
SELECT is(cod3_cluster_of('t', '{"n": 1}'), 9, 'and goes by a stored one');
SELECT is(ARRAY(SELECT shown('profile') LIMIT 1), ARRAY['[7,4,1,{"doc.x":1},{},null,null,null]'::jsonb], 'a line need not have kinds');

SELECT * FROM finish();
