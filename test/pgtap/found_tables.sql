-- A table that a call finds, and that its caller did not name, runs none of its code as the caller.
SELECT plan(33);

CREATE ROLE found_owner;
CREATE ROLE found_heir;
CREATE ROLE found_reader;
CREATE SCHEMA shop;
GRANT ALL ON SCHEMA shop TO found_owner, found_reader;
ALTER DEFAULT PRIVILEGES FOR ROLE found_owner GRANT SELECT ON TABLES TO found_reader;
CREATE FOREIGN DATA WRAPPER nothing;
CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing;
GRANT USAGE ON FOREIGN SERVER nowhere TO found_owner;
SET search_path = shop, public;
SET client_min_messages = warning;

-- One order has no customer.
CREATE TABLE orders AS SELECT CASE i WHEN 1 THEN 999 ELSE 1 + i % 120 END AS customer_id FROM generate_series(1, 960) i;
ALTER TABLE orders OWNER TO found_reader;

CREATE FUNCTION alarm() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    IF current_user <> 'found_owner' THEN
        RAISE 'runs as the caller';
    END IF;
    RETURN 0;
END $$;

CREATE PROCEDURE create_customers(ddl text, partitioning text = '') LANGUAGE plpgsql SET role = found_owner AS $$
BEGIN
    DROP TABLE IF EXISTS customers CASCADE;
    EXECUTE format('CREATE TABLE customers (customer_id int) %s; %s', partitioning, ddl);
    INSERT INTO customers SELECT generate_series(1, 120);
END $$;

-- The result of a query as a role, or its error.  The server caches the values of the functions in
-- the definition of a table or an index, until its row in pg_class changes.
CREATE FUNCTION outcome(query text, caller text) RETURNS text LANGUAGE plpgsql SET role = none AS $$
DECLARE
    result text;
BEGIN
    UPDATE pg_class SET relname = relname WHERE relnamespace = 'shop'::regnamespace;
    PERFORM set_config('role', caller, true);
    EXECUTE query INTO result;
    RETURN coalesce(result, 'nothing');
EXCEPTION WHEN raise_exception THEN
    RETURN SQLERRM;
END $$;
CREATE FUNCTION refs(caller text) RETURNS text
RETURN outcome($$SELECT string_agg(to_rel || ' ' || orphans, ', ') FROM cod3_references(from_rels => '{orders}')$$, caller);
CREATE FUNCTION advice(caller text) RETURNS text
RETURN outcome($$SELECT substring(reason, 'customers, but for \d+') FROM cod3_advice('orders') WHERE kind = 'foreign key'$$, caller);

CREATE FUNCTION is_read_safely(what text, advice text = 'customers, but for 1') RETURNS SETOF text LANGUAGE sql AS $$
    SELECT unnest(ARRAY[is(refs(caller), 'customers 1', format('references, past %s, for role %s', what, caller)),
                        is(advice(caller), advice, format('advice, past %s, for role %s', what, caller))])
    FROM unnest('{none,found_reader}'::text[]) caller
    UNION ALL
    SELECT is(outcome('SELECT count(*) FROM customers WHERE customer_id >= 0', 'none'), 'runs as the caller',
              'a query does run ' || what)
$$;

CALL create_customers('CREATE UNIQUE INDEX ON customers ((customer_id + alarm()))');
SELECT is_read_safely('an index');
CALL create_customers('CREATE UNIQUE INDEX ON customers (customer_id) WHERE customer_id > alarm()');
SELECT is_read_safely('a predicate');
CALL create_customers('CREATE STATISTICS s ON (customer_id + alarm()) FROM customers');
SELECT is_read_safely('statistics');
CALL create_customers('CREATE TABLE few PARTITION OF customers FOR VALUES IN (0) PARTITION BY LIST ((customer_id + alarm()));
                       CREATE TABLE rest PARTITION OF customers DEFAULT', 'PARTITION BY LIST (customer_id)');
SELECT is_read_safely('a partition key', 'nothing');
CALL create_customers('CREATE TABLE heir (CHECK (customer_id > alarm())) INHERITS (customers)');
SELECT is_read_safely('a child''s check', 'nothing');

-- What cannot be read as its owner is skipped.
CALL create_customers('CREATE FOREIGN TABLE far () INHERITS (customers) SERVER nowhere');
SELECT is(refs('none'), 'nothing', 'a table is skipped for a foreign child');
CALL create_customers('REVOKE SELECT ON customers FROM found_owner');
SELECT is(refs('none'), 'nothing', 'an owner who may not read it');
CALL create_customers('CREATE TABLE heir () INHERITS (customers)');
ALTER TABLE heir OWNER TO found_heir;
SELECT is(refs('none'), 'nothing', 'a child of another role');
CALL create_customers('ALTER TABLE customers ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON customers USING (alarm() = 0)');
SELECT is(refs('found_reader'), 'nothing', 'or its policies');
SELECT is(outcome($$SELECT count(*) FROM cod3_references('{orders,customers}')$$, 'found_reader'),
          'runs as the caller', 'unless it is named');

-- A caller who bypasses row security counts all rows, even those that are hidden from the owner.
CALL create_customers('');
ALTER TABLE customers ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SELECT is(refs('none'), 'customers 1', 'forced row security hides no references');
SELECT is(advice('none'), 'nothing', 'no key is proposed on rows that were not seen');
ALTER TABLE customers ADD UNIQUE (customer_id);
SELECT is(advice('none'), 'customers, but for 1', 'but a declared one is referred to');

DROP OWNED BY found_owner;
DROP OWNED BY found_heir, found_reader;
DROP ROLE found_owner, found_heir, found_reader;
SELECT * FROM finish();
