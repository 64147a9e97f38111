# A call says when it passes over something to keep roles apart.  This needs only one session, but
# pgTAP cannot see notices.

setup
{
	CREATE ROLE skipping_owner;
	CREATE ROLE skipping_reader;
	CREATE SCHEMA skipping AUTHORIZATION skipping_owner;
	GRANT USAGE ON SCHEMA skipping TO skipping_reader;
	SET ROLE skipping_owner;

	CREATE TABLE skipping.guarded (id int);
	ALTER TABLE skipping.guarded ENABLE ROW LEVEL SECURITY;
	GRANT SELECT ON skipping.guarded TO skipping_reader;

	CREATE FUNCTION skipping.tell(salary int) RETURNS bool IMMUTABLE LANGUAGE plpgsql
	AS $$ BEGIN RAISE NOTICE 'salary %', salary; RETURN true; END $$;
	CREATE TABLE skipping.staff AS SELECT 1 AS a, 1 AS b, 1000 AS salary;
	GRANT SELECT (a, b) ON skipping.staff TO skipping_reader;
	SELECT FROM cod3_attach('skipping.staff', exclude => ARRAY['salary']);
	SELECT FROM cod3_watch('skipping.staff', 'hidden', 'a -> b', filter => 'skipping.tell(salary)');
	RESET ROLE;
}

teardown
{
	SET client_min_messages = warning;
	DROP SCHEMA skipping CASCADE;
	DROP ROLE skipping_owner, skipping_reader;
}

session caller
setup { SET search_path = skipping, public; }
step as_owner { SET ROLE skipping_owner; }
step as_reader { SET ROLE skipping_reader; }
step references { SELECT count(*) FROM cod3_references(); }
step verify { SELECT count(*) FROM cod3_verify('staff'); }
teardown { RESET ROLE; }

permutation as_owner references verify as_reader references verify
