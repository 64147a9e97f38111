// The Relationships view.

import assert from "node:assert/strict";
import { test } from "node:test";
import { shop } from "./data.js";
import {
	becomes,
	cells,
	clipboard,
	createRole,
	database,
	finish,
	MARKUP,
	openPage,
	openView,
	panel,
	shows,
	sql,
	startDashboard,
} from "./harness.js";

let page;
let reader;

const references = async () =>
	(await cells(panel(page, "References"))).map((row) => row.slice(0, 2)).sort();
const titles = async (selector) =>
	(await page.locator(`.diagram ${selector} > title`).allTextContents()).sort();
const box = (name) => page.locator(".diagram").getByRole("button", { name, exact: true });

test("draws tables, identifiers and references", async () => {
	reader = createRole();
	page = await openView(
		"relationships",
		`${shop}
		CREATE SCHEMA "Far away"; CREATE TABLE "Far away".staff (id int PRIMARY KEY, boss int REFERENCES "Far away".staff);
		INSERT INTO "Far away".staff SELECT n, greatest(1, n / 3) FROM generate_series(1, 30) n`,
	);
	await becomes(references, [
		[`"${MARKUP}"("${MARKUP}") → orders(order_no)`, "0"],
		["orders(customer_id) → customers(doc.id)", "2"],
	]);
	assert.deepEqual(await titles(".name"), [`"${MARKUP}"`, "customers", "orders"]);
	assert.deepEqual(await titles(".link.dashed"), ["customer_id → doc.id"]);
	await becomes(() => titles(".identifier"), ["doc.id", "none found", "order_no"]);
});

test("gives a reference's evidence, and SQL that runs", async () => {
	await panel(page, "References").getByText("customer_id").click();
	await shows(
		panel(page, "Evidence"),
		/discovered.*99% of the referring values.*2 are orphans.*names match/,
	);
	await page.getByRole("button", { name: "Copy JOIN" }).click();
	await becomes(async () => sql(await clipboard(page)).split("\n").length, 198);
	await page.getByRole("button", { name: "Copy query for orphans" }).click();
	await becomes(async () => sql(await clipboard(page)), "1001|99\n1002|99");
});

test("gives an identifier's evidence", async () => {
	await page.locator(".diagram .table", { hasText: "customers" }).click();
	await shows(
		panel(page, "Evidence"),
		/identifiers of customers.*doc\.id.*0 duplicates in 40 rows/,
	);
});

test("reads identifiers again on Refresh", async () => {
	sql(`ALTER TABLE "${MARKUP}" ADD line_no serial PRIMARY KEY`);
	await page.getByRole("button", { name: "Refresh" }).click();
	await becomes(() => titles(".identifier"), ["doc.id", "line_no", "order_no"]);
});

test("reads the whole table, whatever its monitors leave out", async () => {
	sql(`SELECT cod3_attach('customers', filter => $$doc->>'tier' = '0'$$);
		INSERT INTO customers (doc) VALUES ('{"id": 5000, "tier": 1}')`);
	await page.getByRole("button", { name: "Refresh" }).click();
	await shows(panel(page, "Evidence"), /customersCleardoc\.id.* in 41 rows/);
});

test("shows a primary key that a monitor leaves out", async () => {
	sql("SELECT cod3_attach('orders', fields => '{customer_id}')");
	await page.getByRole("button", { name: "Refresh" }).click();
	await box("orders").click();
	await shows(panel(page, "Evidence"), /primary key is order_no/);
	assert.deepEqual(await titles(".identifier"), ["doc.id", "line_no", "order_no"]);
	sql("SELECT cod3_detach('orders')");
});

test("narrows to a table's neighbours, or turns to another schema", async () => {
	await page.getByLabel("Table", { exact: true }).selectOption("customers");
	await becomes(() => titles(".name"), ["customers", "orders"]);
	await page.getByLabel("Schema").selectOption("Far away");
	await becomes(references, [[`"Far away".staff(boss) → "Far away".staff(id)`, "0"]]);
});

test("shows a foreign key across schemas from both its ends", async () => {
	const key = [`"Far away".parcels(of) → orders(order_no)`, "–"];
	const has = async () => (await references()).filter(([ends]) => ends === key[0]);
	sql(
		`CREATE TABLE "Far away".parcels (of int REFERENCES orders); INSERT INTO "Far away".parcels VALUES (1001)`,
	);
	await becomes(has, [key]);
	await page.getByLabel("Schema").selectOption("The search path");
	await shows(panel(page, "References"), /customer_id/);
	await becomes(has, [key]);
	await panel(page, "References").getByText("parcels").click();
	await shows(panel(page, "Evidence"), /from the catalog/);
	assert.equal(sql(await panel(page, "Evidence").locator("pre").textContent()), "1001|1001|99");
	await page.getByLabel("Schema").selectOption("All schemas");
	await becomes(has, [[key[0], "0"]]);
});

test("follows the references that monitors keep, and says which they are", async () => {
	const marked = () => panel(page, "References").locator("tr:has(.tag)").allTextContents();
	sql(`CREATE SCHEMA kept; SET search_path = kept, public;
		CREATE TABLE teams AS SELECT n AS id FROM generate_series(1, 40) n;
		CREATE TABLE players AS SELECT n AS id, n % 40 + 1 AS team_id FROM generate_series(1, 120) n;
		SELECT cod3_attach(rel, fds => false, refs => true) FROM unnest('{teams, players}'::regclass[]) rel;
		SELECT cod3_sync()`);
	// A page that had yet to hear of the monitors would read the schema, and keep that reading.
	await page.reload();
	await page.getByLabel("Schema").selectOption("kept");
	await shows(
		panel(page, "Tables"),
		/among kept\.players, kept\.teams current\. No table is read/,
	);
	sql("DELETE FROM kept.teams WHERE id = 7");
	await becomes(references, [["kept.players(team_id) → kept.teams(id)", "3"]]);

	sql(
		"CREATE TABLE kept.goals AS SELECT n % 120 + 1 AS player_id FROM generate_series(1, 300) n",
	);
	await shows(panel(page, "References"), /goals\(player_id\)/);
	sql("DELETE FROM kept.teams WHERE id = 8");
	await becomes(references, [
		["kept.goals(player_id) → kept.players(id)", "0"],
		["kept.players(team_id) → kept.teams(id)", "6"],
	]);
	assert.match((await marked()).join("|"), /^[^|]*team_id[^|]*$/);
});

test("asks before it reads large tables, and meanwhile draws what is declared", async () => {
	sql(`CREATE SCHEMA large; CREATE TABLE large.shops (id int PRIMARY KEY);
		CREATE TABLE large.tills (shop int REFERENCES large.shops, clerk_id int) WITH (autovacuum_enabled = off);
		CREATE TABLE large.clerks AS SELECT n AS id FROM generate_series(1, 40) n;
		INSERT INTO large.shops VALUES (1); INSERT INTO large.tills SELECT 1, n % 40 + 1 FROM generate_series(1, 90) n;
		UPDATE pg_class SET relpages = 100000 WHERE oid = 'large.tills'::regclass`);
	await page.getByLabel("Schema").selectOption("large");
	await becomes(references, [["large.tills(shop) → large.shops(id)", "–"]]);
	await becomes(() => titles(".identifier"), ["id", "not read", "not read"]);
	await page.getByRole("button", { name: "Read now" }).click();
	await becomes(references, [
		["large.tills(clerk_id) → large.clerks(id)", "0"],
		["large.tills(shop) → large.shops(id)", "0"],
	]);
});

test("puts tables with no references side by side", async () => {
	const tables = [..."abcdefgh"].map((name) => `CREATE TABLE lone.${name} ()`);
	sql(`CREATE SCHEMA lone; ${tables.join(";")}`);
	await page.reload();
	await page.getByLabel("Schema").selectOption("lone");
	await shows(page.locator(".diagram"), /lone\.h/);
	const tops = await page
		.locator(".diagram .table")
		.evaluateAll((all) => all.map((box) => Math.round(box.getBoundingClientRect().top)));
	assert.equal(new Set(tops).size, 4);
});

test("lets a row security policy use the role's search path", async () => {
	sql(`CREATE FUNCTION is_known(n int) RETURNS bool LANGUAGE plpgsql SECURITY DEFINER
		AS $$BEGIN RETURN n IN (SELECT (doc->>'id')::int FROM customers); END$$;
		ALTER TABLE orders ENABLE ROW LEVEL SECURITY; CREATE POLICY known ON orders USING (is_known(customer_id));
		GRANT SELECT ON orders TO ${reader}`);
	page = await openPage(
		`${(await startDashboard([database, reader])).address}#view=relationships`,
	);
	await box("orders").click();
	await shows(panel(page, "Evidence"), /order_no.* in 198 rows/);
});

finish();
