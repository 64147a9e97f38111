# Two calls of cod3_unguard, or of cod3_guard, do not deadlock.  A blocker has them wait side by side.

setup
{
	CREATE TABLE customers AS SELECT i AS id FROM generate_series(1, 300) i;
	CREATE TABLE products AS SELECT i AS id FROM generate_series(1001, 1200) i;
	CREATE TABLE orders AS
	SELECT 1 + abs(hashint4(i)) % 300 AS customer_id, 1001 + abs(hashint4(-i)) % 200 AS product_id
	FROM generate_series(1, 2000) i;

	-- Its watches sort the other way round.
	CREATE TABLE reviews AS SELECT customer_id AS the_customer_id, product_id FROM orders;
	SET client_min_messages = warning;
	SELECT FROM cod3_guard();
}

teardown { DROP TABLE IF EXISTS customers, products, orders, reviews; }

# With the long timeout a call stays in the queue for a lock, and does not start again.
session one
setup { SET deadlock_timeout = '20s'; SET client_min_messages = warning; }
step orders_one { SELECT cod3_unguard(ARRAY['orders'::regclass]); }
step guard_one { SELECT count(*) > 0 FROM cod3_guard(ARRAY['orders', 'customers', 'products']::regclass[]); }
step all_one { SELECT cod3_unguard(); }

session two
setup { SET deadlock_timeout = '20s'; SET client_min_messages = warning; }
step orders_two { SELECT cod3_unguard(ARRAY['orders'::regclass]); }
step reviews_two { SELECT cod3_unguard(ARRAY['reviews'::regclass]); }
step guard_two { SELECT count(*) > 0 FROM cod3_guard(ARRAY['reviews', 'customers', 'products']::regclass[]); }

session blocker
step lock { BEGIN; LOCK orders IN SHARE UPDATE EXCLUSIVE MODE; }
step change_parents { BEGIN; SELECT FROM cod3_attach('customers', 'mine'), cod3_attach('products', 'mine') AS p; }
step drop { DROP TABLE orders; }
step commit { COMMIT; }
step keys { SELECT rel, rule FROM cod3_watches WHERE rule LIKE 'foreign key%' ORDER BY rel::text, name; }
step guarded { SELECT DISTINCT rel::text FROM cod3_watches ORDER BY 1; }

# The same table: the second call must hold no lock on it while the first drops its trigger.
permutation lock orders_one orders_two(orders_one) commit guarded

# Two tables with the same two parents.
permutation keys change_parents orders_one reviews_two(orders_one) commit guarded
permutation orders_one reviews_two change_parents guard_one guard_two(guard_one) commit keys

# A table that was only found may be dropped meanwhile.
permutation lock all_one drop commit guarded
