// The tables that the tests look at.

import { MARKUP } from "./harness.js";

// Ten zips of 60 rows each, in five cities.  Row 7 gets a wrong city after the monitor is built.
export const addresses = `
	CREATE TABLE addresses (id bigint PRIMARY KEY, zip text, city text, "${MARKUP}" text);
	INSERT INTO addresses
	SELECT n, 'zip-' || n % 10, (ARRAY['Bari', 'Lyon', 'Graz', 'Köln', '</script>${MARKUP}'])[n % 5 + 1],
		'mark-' || n % 7
	FROM generate_series(1, 600) n;
	SELECT cod3_attach('addresses');
	SELECT cod3_watch('addresses', 'cities', 'zip -> city');
	SELECT cod3_sync();
	UPDATE addresses SET city = 'Garz', id = 9007199254740993 WHERE id = 7;
	SELECT cod3_sync();`;

// Orders name their customers, and two name one who is not there.  Lines have a foreign key.
export const shop = `
	CREATE TABLE customers (doc jsonb);
	INSERT INTO customers SELECT jsonb_build_object('id', n, 'tier', n % 3) FROM generate_series(1, 40) n;
	CREATE TABLE orders (order_no int PRIMARY KEY, customer_id int);
	INSERT INTO orders SELECT 1000 + n, CASE WHEN n <= 2 THEN 99 ELSE n % 40 + 1 END FROM generate_series(1, 200) n;
	CREATE TABLE "${MARKUP}" ("${MARKUP}" int REFERENCES orders);
	INSERT INTO "${MARKUP}" SELECT 1001 + n % 100 FROM generate_series(1, 300) n;`;

// One minute of 300 events: 200 sales, and 100 visits with fields of their own.  A sale has a city
// until 10:02, and a coupon from 10:04.  There are 8 cities in 4 countries.
export const minuteOfEvents = (minute) => `
	INSERT INTO events
	SELECT jsonb_strip_nulls(jsonb_build_object(
		'at', timestamptz '2024-05-01 10:0${minute}Z' + n * interval '0.1 s') ||
		CASE WHEN n % 3 > 0 THEN jsonb_build_object(
			'city', CASE WHEN ${minute} <= 2 THEN 'city-' || n % 8 END, 'country', 'country-' || n % 4,
			'amount', n, 'tax', 1, 'weight', 2, 'items', 3, 'discount', 4, 'margin', 5,
			'coupon', CASE WHEN ${minute} >= 4 THEN 10 END)
		ELSE jsonb_build_object('${MARKUP}', '${MARKUP}' || n % 2, 'seconds', 5, 'clicks', 6, 'depth', 7) END)
	FROM generate_series(1, 300) n;
	SELECT cod3_sync('events');`;

export const events = `
	CREATE TABLE events (doc jsonb);
	SELECT cod3_attach('events', window_by => 'doc.at', window_size => '2 min', slide => '1 min',
		window_end => 'latest', fds => false, group_size => 1, state_capacity => 0.5);
	${[0, 1, 2, 3, 4].map(minuteOfEvents).join("")}`;
