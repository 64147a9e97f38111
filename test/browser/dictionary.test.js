// A snapshot as a data dictionary: it has every table, and says what it does not know.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
	becomes,
	cells,
	createDatabase,
	createRole,
	database,
	finish,
	goTo,
	MARKUP,
	openSnapshot,
	panel,
	shows,
	sql,
} from "./harness.js";

let page;

const columns = [...Array(18).keys()].map((i) => `abs(hashint8(n * 100 + ${i})) % 3 AS c${i + 10}`);

// Nothing is on the search path.  Of "pay" the reader may see one column, and of "notes" some rows.
const setup = (reader) => `CREATE EXTENSION cod3;
	CREATE SCHEMA crm; CREATE SCHEMA "Sales dept";
	CREATE TABLE crm.customers (id int PRIMARY KEY, tier text CHECK (tier <> ''));
	COMMENT ON TABLE crm.customers IS 'Those who buy ${MARKUP}'; COMMENT ON COLUMN crm.customers.tier IS 'By turnover';
	INSERT INTO crm.customers SELECT n, (ARRAY['gold', 'iron'])[n % 2 + 1] FROM generate_series(1, 40) n;
	CREATE TABLE "Sales dept".orders (no int PRIMARY KEY, buyer int REFERENCES crm.customers);
	INSERT INTO "Sales dept".orders SELECT 1000 + n, n % 40 + 1 FROM generate_series(1, 200) n;
	CREATE TABLE "Sales dept".calls AS SELECT n AS id, n % 41 + 1 AS customer_id FROM generate_series(1, 123) n;
	CREATE TABLE crm.unused (code text PRIMARY KEY);
	CREATE TABLE crm.notes (customer int REFERENCES crm.customers); INSERT INTO crm.notes VALUES (1), (2), (3);
	ALTER TABLE crm.notes ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON crm.notes USING (customer < 3);
	CREATE TABLE crm.wide AS SELECT ${columns} FROM generate_series(1, 30) n;
	GRANT USAGE ON SCHEMA crm, "Sales dept" TO ${reader};
	GRANT SELECT ON ALL TABLES IN SCHEMA crm, "Sales dept" TO ${reader};
	CREATE TABLE crm.pay (grade int, salary int); INSERT INTO crm.pay VALUES (1, 987654);
	GRANT SELECT (grade) ON crm.pay TO ${reader};
	CREATE TABLE crm.secrets (secret text);
	SELECT cod3_attach('crm.wide');
	SELECT cod3_attach('"Sales dept".orders', fields => '{buyer}');
	SELECT cod3_watch('"Sales dept".orders', 'one each', 'unique(buyer)'); SELECT cod3_sync()`;

test("opens on every table that the role can read, in all schemas", async () => {
	const reader = createRole();
	createDatabase(setup(reader));
	page = await openSnapshot("", [database, reader]);
	await becomes(
		() => page.locator(".entry h3").allTextContents(),
		[
			`"Sales dept".calls`,
			`"Sales dept".orders`,
			"crm.customers",
			"crm.notes",
			"crm.pay",
			"crm.unused",
			"crm.wide",
		],
	);
	await shows(
		page.locator(".totals"),
		/Tables7 in 2 schemas.*2 declared, 1 discovered.*1 broken/,
	);
	assert.doesNotMatch(await page.content(), /987654|crm\.secrets/);
});

test("describes a table, with its references across schemas", async () => {
	const customers = panel(page, "crm.customers");
	await shows(
		customers,
		/40 rows, 2 columns.*Those who buy <img.*id · primary key.*calls, .*orders, crm\.notes.*CHECK/,
	);
	await shows(customers, /tierBy turnovertext.*100%2(gold ×20iron|iron ×20gold) ×20/);
	await shows(
		panel(page, `"Sales dept".calls`),
		/id · discovered.*customer_id → crm\.customers \(id\) · discovered 3 orphans/,
	);
	await shows(
		panel(page, `"Sales dept".orders`),
		/buyer → crm\.customers \(id\) · foreign key.*one each.*broken/,
	);
	await shows(panel(page, "crm.unused"), /code · primary key/);
});

test("profiles the whole of a table whose monitor leaves out a column", async () => {
	await shows(panel(page, `"Sales dept".orders`), /200 rows.*nointeger.*1001.*buyer/);
});

test("says what it did not read, and still has what is declared", async () => {
	await shows(
		panel(page, "crm.notes"),
		/2 rows.*customer → crm\.customers.*Row security applies/,
	);
	await shows(panel(page, "crm.pay"), /not known.*values were not profiled.*grade/);
});

test("leads to a table's entry and to its own view", async () => {
	await panel(page, "Contents").getByText("unused").click();
	const isInSight = (it) => it.getBoundingClientRect().top < innerHeight;
	await becomes(() => panel(page, "crm.unused").evaluate(isInSight), true);
	await panel(page, "crm.customers").getByText("Details").click();
	await shows(panel(page, "Fields"), /tierBy turnover/);
	assert.equal(await page.getByRole("alert").count(), 0);
	await page.evaluate(() => history.back());
	await becomes(() => panel(page, "crm.customers").evaluate(isInSight), true);
});

test("draws all schemas", async () => {
	await goTo(page, "Relationships");
	await becomes(
		async () => (await cells(panel(page, "References"))).map(([ends]) => ends).sort(),
		[
			`"Sales dept".calls(customer_id) → crm.customers(id)`,
			`"Sales dept".orders(buyer) → crm.customers(id)`,
			"crm.notes(customer) → crm.customers(id)",
		],
	);
});

test("does not deny a dependency that it leaves out", async () => {
	const largest = sql(`SELECT array_to_string(lhs, ' ') || ' -> ' || rhs
		FROM cod3_fds('crm.wide') ORDER BY cardinality(lhs) DESC LIMIT 1`);
	await goTo(page, "Dependencies");
	await page.getByLabel("Monitor").selectOption("crm.wide");
	await page.getByLabel("Search dependencies").fill(largest);
	await shows(
		panel(page, "All dependencies"),
		/None in this snapshot.*leaves out the [\d,]+ largest/,
	);
});

finish();
