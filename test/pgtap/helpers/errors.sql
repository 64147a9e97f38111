-- Tests of how a statement fails.

-- One test: the statement raises this SQLSTATE, with a hint that matches the pattern.
CREATE FUNCTION refuses(statement text, code text, description text, hint_pattern text = '.')
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    EXECUTE statement;
    RETURN fail(description) || E'\n' || diag('no error from: ' || statement);
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    IF SQLSTATE = code AND hint ~ hint_pattern THEN
        RETURN pass(description);
    END IF;
    RETURN fail(description) || E'\n' || diag(format('%s: %s (hint: %s)', SQLSTATE, SQLERRM, hint));
END $$;
