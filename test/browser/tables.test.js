// The Tables view, on a database with no monitor, and the progress of a long call.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { test } from "node:test";
import { shop } from "./data.js";
import {
	becomes,
	cells,
	cleanUp,
	createDatabase,
	createRole,
	database,
	finish,
	goTo,
	MARKUP,
	openPage,
	openSnapshot,
	panel,
	shows,
	sql,
	startDashboard,
} from "./harness.js";

let page;
let reader;

const tables = `
	CREATE SCHEMA "Back office";
	CREATE TABLE "Back office".sales AS
	SELECT n AS sale_id, n % 50 AS product_id, 'product ' || n % 50 AS product,
		CASE WHEN n % 100 = 0 THEN 'N/A' ELSE (n * 7 % 97)::text END AS weight,
		CASE WHEN n % 4 > 0 THEN 'paid' END AS "${MARKUP}"
	FROM generate_series(1, 1000) n;
	COMMENT ON TABLE "Back office".sales IS 'Sold ${MARKUP}';
	COMMENT ON COLUMN "Back office".sales."${MARKUP}" IS 'Whether it is paid';
	CREATE TABLE log (id int PRIMARY KEY, doc jsonb);
	COMMENT ON COLUMN log.doc IS 'As it was sent';
	INSERT INTO log SELECT n, CASE WHEN n % 3 = 0
		THEN jsonb_build_object('type', 'sale', 'total', n, 'paid', true)
		ELSE jsonb_build_object('type', 'view', 'page', '/p' || n % 5) END
	FROM generate_series(1, 300) n;`;

const listed = async (on = page) =>
	(await panel(on, "Tables").getByRole("link").allTextContents()).sort();

async function open(name, on = page) {
	await goTo(on, "Tables");
	await panel(on, "Tables").getByRole("link", { name }).click();
}

// The SQL that a button would copy.
const copied = (place, name) =>
	place.getByRole("button", { name, exact: true }).getAttribute("title");

test("lists the tables of every schema, and searches their columns", async () => {
	reader = createRole();
	createDatabase(`CREATE EXTENSION cod3; ${shop} ${tables}`);
	page = await openPage(`${(await startDashboard()).address}#view=tables`);
	await becomes(listed, [`"${MARKUP}"`, '"Back office".sales', "customers", "log", "orders"]);
	await page.getByLabel("Search tables and columns").fill("CUSTOMER_");
	await becomes(listed, ["orders"]);
	await page.getByLabel("Search tables and columns").fill("");
});

test("profiles each field, and finds the identifier", async () => {
	await open("sales");
	await shows(page.locator(".table-heading"), /Sold <img/);
	await shows(panel(page, "Identifiers"), /sale_id1,000 rows, no duplicatesdiscovered/);
	await shows(panel(page, "Fields"), /weight/);
	const [id, , , weight, paid] = await cells(panel(page, "Fields"));
	assert.deepEqual(id, ["sale_id", "integer", "100%", "1,000", "1 to 1000"]);
	assert.match(weight[1], /reads as integer.*10 placeholders/);
	assert.deepEqual(paid, [`"${MARKUP}"Whether it is paid`, "text", "75%", "1", "paid ×750"]);
});

test("writes SQL that normalizes it", async () => {
	const plan = panel(page, "Normalize");
	await plan.getByRole("button", { name: "Write the SQL" }).click();
	await shows(plan, /sales_normal\.product.*50 rows stand for 1000/);
	const script = await copied(plan, "Copy SQL");
	assert.equal(sql(`BEGIN; ${script} SELECT count(*) FROM sales_normal.product; ROLLBACK`), "50");
});

test("suggests rules, with SQL that enforces or watches them", async () => {
	const panelOfRules = panel(page, "Suggested rules");
	const rule = panelOfRules.getByRole("listitem").filter({ hasText: "unique(sale_id)" });
	await rule.getByText("SQL to enforce it").click();
	const again = `INSERT INTO "Back office".sales (sale_id) VALUES (1)`;
	const statement = await copied(rule, "Copy");
	assert.throws(() => sql(`BEGIN; ${statement} ${again}`), /duplicate key/);

	sql(`${await copied(panelOfRules, "Copy SQL to watch them")} SELECT cod3_sync()`);
	await panel(page, "Watched rules").getByText("rules that hold").click();
	await shows(panel(page, "Watched rules"), /unique\(sale_id\) holds/);
	await shows(panelOfRules, /\d+ like those that are watched$/);
	assert.equal(await panelOfRules.getByRole("listitem").count(), 0);
});

test("shows kinds of document, and writes SQL that flattens them", async () => {
	await open("log");
	await shows(panel(page, "Fields"), /docAs it was sentjsonbdoc\.page/);
	await shows(panel(page, "Constraints"), /PRIMARY KEY \(id\)/);
	await shows(
		panel(page, "Kinds of row"),
		/view.*200 rows.*doc\.page.*sale.*100 rows.*doc\.paid/,
	);
	const sales = panel(page, "Kinds of row").getByRole("listitem").last();
	assert.equal(sql(await copied(sales, "Copy SELECT")).split("\n").length, 100);

	const plan = panel(page, "Flatten");
	await plan.getByRole("button", { name: "Write the SQL" }).click();
	await plan.getByText("The SQL", { exact: true }).click();
	await shows(plan, /CREATE VIEW log_flat\.sale/);
	await page.getByLabel("Flatten into").selectOption("Tables");
	await shows(plan, /CREATE TABLE log_flat\.sale/);
	const script = await copied(plan, "Copy SQL");
	assert.equal(sql(`BEGIN; ${script} SELECT sum(total) FROM log_flat.sale; ROLLBACK`), "15150");
});

test("is in a snapshot, with tables off the search path", async () => {
	const snapshot = await openSnapshot("tables");
	await open("sales", snapshot);
	await shows(panel(snapshot, "Fields"), /10 placeholders/);
	await shows(panel(snapshot, "Suggested rules"), /like those that are watched/);
	await shows(panel(snapshot, "Normalize"), /sales_normal\.product/);
	await open("log", snapshot);
	await shows(panel(snapshot, "Flatten"), /log_flat\.sale/);
	await shows(panel(snapshot, "Kinds of row"), /200 rows/);
	assert.equal(await snapshot.getByRole("alert").count(), 0);
	await page.bringToFront();
});

test("asks before it reads a large table, and offers a sample", async () => {
	sql("CREATE TABLE large AS SELECT n FROM generate_series(1, 250000) n; ANALYZE large");
	await open("large");
	await shows(panel(page, "Fields"), /as declared.*large: about 250,000 rows.*ninteger/);
	await shows(panel(page, "Suggested rules"), /Read now/);
	await page.getByRole("button", { name: "Profile a sample" }).click();
	await shows(panel(page, "Fields"), /from a sample of 100,000 rows.*100%100,000/);
	await page.getByRole("button", { name: "Read all of it" }).click();
	await shows(panel(page, "Fields"), /100%250,000/);
	await becomes(() => page.getByText("sample").count(), 0);
});

test("shows a reader what it may read, and says what it may not", async () => {
	sql(`GRANT SELECT ON log TO ${reader}; GRANT SELECT (order_no) ON orders TO ${reader};
		ALTER ROLE ${reader} SET lock_timeout = '5min'`);
	await page.goto("about:blank");
	page = await openPage(`${(await startDashboard([database, reader])).address}#view=tables`);
	await becomes(listed, ["log", "orders"]);
	await shows(panel(page, "Tables"), /log.*not watched.*orders.*rules not visible/);
	await open("orders");
	await shows(panel(page, "Fields"), /may not read every column/);
	await open("log");
	await shows(panel(page, "Fields"), /doc\.total/);
	await shows(panel(page, "Suggested rules"), /doc\.type values.*'sale', 'view'/);
	assert.equal(await page.getByRole("alert").count(), 0);
});

// A policy holds the scan at one row for as long as the test has an advisory lock.
test("shows the phase and progress of a long call", async () => {
	sql(`CREATE TABLE slow AS SELECT n FROM generate_series(1, 20000) n; ANALYZE slow;
		ALTER TABLE slow ENABLE ROW LEVEL SECURITY; GRANT SELECT ON slow TO ${reader};
		CREATE POLICY gate ON slow
			USING (CASE WHEN n = 10000 THEN pg_advisory_xact_lock_shared(1) IS NOT NULL ELSE true END)`);
	const holder = spawn("psql", ["-Xq", database], { stdio: ["pipe", "ignore", "inherit"] });
	cleanUp(() => holder.stdin.end());
	holder.stdin.write("SELECT pg_advisory_lock(1);\n");
	await becomes(() => sql("SELECT pg_try_advisory_lock_shared(1)"), "f");

	await open("slow");
	await shows(panel(page, "Fields"), /Reading rows…\d+% · waiting for a lock/);
	const share = await panel(page, "Fields")
		.getByRole("progressbar")
		.evaluate((bar) => bar.value);
	assert.ok(share > 0, `${share}`);
	holder.stdin.end();
	await shows(panel(page, "Fields"), /100%20,000/);
	await shows(page.locator(".table-heading"), /Row security applies/);
});

finish();
