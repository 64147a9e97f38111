-- Compares the answers of a call within cod3.max_memory and beyond it.

-- The rows of a call, in order, under limits on memory and temporary files.
CREATE FUNCTION answer(call text, memory text, temporary text = '-1') RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    result text[];
BEGIN
    PERFORM set_config('cod3.max_memory', memory, true), set_config('temp_file_limit', temporary, true);
    EXECUTE format('SELECT array(SELECT r::text FROM %s r)', call) INTO result;
    RETURN result;
END $$ SET cod3.max_memory = '1GB' SET temp_file_limit = -1 SET work_mem = '64MB';

-- One test: with little memory the call needs temporary files, and gives the rows that it does with much.
CREATE FUNCTION spills_alike(call text, memory text = '512kB') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    roomy text[] := answer(call, '1GB', '0');
BEGIN
    BEGIN
        PERFORM answer(call, memory, '0');
        RETURN fail(call || ' needs no temporary file');
    EXCEPTION WHEN configuration_limit_exceeded THEN
        RETURN ok(roomy <> '{}' AND answer(call, memory) = roomy, call);
    END;
END $$;
