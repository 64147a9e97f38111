-- A call of each of the extension's functions that take a relation, and some with options that take
-- other paths.  One whose required argument has no value here is null, which fails its test.
CREATE FUNCTION calls_on(rel text) RETURNS TABLE (function name, call text) LANGUAGE sql AS $$
    WITH required(name, value) AS (VALUES
        ('rel', quote_literal(rel)), ('rels', quote_literal(ARRAY[rel])), ('rowtype', 'NULL::' || rel),
        ('rule', '''a -> b'''), ('window_by', '''id'', step_rows => 10000000'), ('doc', '''{"a": 1}'''),
        ('target', '''fresh'''), ('format', '''mermaid'', rels => ' || quote_literal(ARRAY[rel]))
    ), variants(name, options) AS (VALUES
        ('cod3_discover', ', max_error => 0.05, max_lhs => 4'), ('cod3_discover', ', min_support => 0.1'),
        ('cod3_discover_keys', ', sample_rows => 1000000'), ('cod3_repairs', ', rules => ''{relevance}'''),
        ('cod3_repairs', ', rules => ''{a -> b}'''), ('cod3_replay', ', details => true'),
        ('cod3_replay', ', window_rows => 10000000')
    )
    SELECT proname, proname || '(' || arguments || options || ')'
    FROM pg_proc,
         LATERAL (SELECT CASE WHEN count(value) = count(*) THEN string_agg(name || ' => ' || value, ', ') END
                  FROM unnest(proargnames[:pronargs]) WITH ORDINALITY AS argument(name, position)
                  LEFT JOIN required USING (name)
                  WHERE position <= greatest(pronargs - pronargdefaults, 1)) AS given(arguments),
         LATERAL (SELECT '' UNION ALL SELECT options FROM variants WHERE name = proname) AS variant(options)
    WHERE proname ^@ 'cod3_' AND proname !~ '_\d+_\d+$'
      AND proargtypes::oid[] && '{regclass, regclass[], anyelement}'::regtype[]::oid[]
      -- These define monitors, whose work is a worker's.
      AND proname NOT IN ('cod3_attach', 'cod3_alter', 'cod3_detach', 'cod3_watch', 'cod3_unwatch',
                          'cod3_acknowledge')
    ORDER BY proname, options
$$;
