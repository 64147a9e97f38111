-- What cod3_schema makes of some strings in a column, and what its typed expression reads in them.
CREATE FUNCTION reading_of(strings text[], name text = 'v', OUT hidden_type text, OUT format text,
                           OUT placeholders bigint, OUT misfits bigint, OUT typed text[])
LANGUAGE plpgsql SET timezone = UTC AS $$
DECLARE
    expression text;
BEGIN
    EXECUTE format('CREATE TEMP TABLE field (%I text)', name);
    INSERT INTO field SELECT unnest(strings);
    SELECT s.hidden_type, s.format, s.placeholders, s.misfits, s.typed_expression
    INTO hidden_type, format, placeholders, misfits, expression FROM cod3_schema('field') s;
    EXECUTE format('SELECT array(SELECT (%s)::text FROM field)', expression) INTO typed;
    DROP TABLE field;
END $$;

-- The values of an expression in i, which counts from 1.
CREATE FUNCTION series(expression text, count int = 200) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    result text[];
BEGIN
    EXECUTE format('SELECT array(SELECT (%s)::text FROM generate_series(1, %s) AS i)', expression, count) INTO result;
    RETURN result;
END $$;
