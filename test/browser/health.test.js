// The Health view: its verdict, incidents and rules, for an owner and for a mere reader.

import assert from "node:assert/strict";
import { test } from "node:test";
import { verdictOf } from "../../src/dashboard/page/health/verdict.js";
import { shop } from "./data.js";
import {
	becomes,
	cells,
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
let program;

const headline = (on = page) => panel(on, "Verdict").getByRole("heading");
const incidents = (on = page) => panel(on, "Open incidents");
const write = (statement) => sql(`${statement}; SELECT cod3_sync()`);

test("is good only if rules hold and nothing casts doubt on them", () => {
	const now = "2024-05-01T10:00:00Z";
	for (let bits = 0; bits < 64; bits++) {
		const [holding, broken, unknown, lagging, old, cutOff] = [0, 1, 2, 3, 4, 5].map(
			(bit) => (bits >> bit) & 1,
		);
		const { tone } = verdictOf(
			{ now, tables: [{ holding, broken, unknown }], laggards: lagging ? [{}] : [] },
			{ now: old ? "2024-05-01T10:01:00Z" : now, isCutOff: cutOff === 1 },
		);
		assert.equal(tone === "good", bits === 1, `case ${bits}`);
		assert.equal(tone === "bad", Boolean(broken && !old && !cutOff), `case ${bits}`);
	}
});

test("opens on a database with no monitor, and suggests its rules", async () => {
	reader = createRole();
	createDatabase(`CREATE EXTENSION cod3; ${shop}
		INSERT INTO orders SELECT 2000 + n, n % 40 + 1 FROM generate_series(1, 3800) n;
		CREATE TABLE secrets AS SELECT -1 AS pin;
		GRANT SELECT ON orders TO ${reader}`);
	program = await startDashboard();
	page = await openPage(program.address);
	await shows(headline(), /^Nothing is watched/);
	await shows(panel(page, "Rules by table"), /customers not watched.*orders not watched/);
	await shows(
		panel(page, "Suggested rules"),
		/exceptions already.*orders: customer_id refers to customers/,
	);
});

test("gives the call that guards it, and then says that all rules hold", async () => {
	write(await panel(page, "Verdict").locator("code").textContent());
	const rules = sql("SELECT count(*) FROM cod3_watches");
	await shows(headline(), new RegExp(`^All ${rules} rules hold`));
});

test("lists the monitors that serve foreign keys only when asked", async () => {
	await goTo(page, "Monitors");
	await page.getByLabel("Search monitors").fill("customers");
	const names = () => panel(page, "Monitors").locator("strong").allTextContents();
	await becomes(names, ["customers (guard)"]);
	await page.getByRole("button", { name: "Show 1 more" }).click();
	await shows(panel(page, "Monitors"), /customers \(key of orders/);
	await goTo(page, "Health");
});

test("has each table's rules, and counts the tables that have none", async () => {
	write(`SELECT cod3_unguard(); SELECT cod3_attach('orders', fds => false);
		SELECT cod3_watch('orders', '${MARKUP}', 'check(customer_id > 0)');
		SELECT cod3_watch('orders', 'filled', 'not_null(customer_id)', severity => 'warning')`);
	await shows(panel(page, "Verdict"), /^All 2 rules hold.*on 1 table, and none on 3 others/);
	await panel(page, "Rules by table").getByText("orders").click();
	await shows(panel(page, "Rules by table"), /check\(customer_id > 0\) holds.*not_null/);
});

test("shows an incident with its evidence, and keeps it when it has closed", async () => {
	write("UPDATE orders SET customer_id = -5 WHERE order_no = 1007");
	await shows(headline(), /^1 rule is broken/);
	await becomes(() => cells(incidents()), [["1007", "-5"]]);
	await shows(incidents(), /No earlier incident/);

	write("UPDATE orders SET customer_id = 5 WHERE order_no = 1007");
	await shows(headline(), /^All 2 rules hold/);
	await panel(page, "Closed incidents").getByText(MARKUP).click();
	await becomes(() => cells(panel(page, "Closed incidents")), [["1007", "-5"]]);

	write("UPDATE orders SET customer_id = -6 WHERE order_no = 1008");
	await becomes(() => cells(incidents()), [["1008", "-6"]]);
	await shows(incidents(), /1 earlier incident.*<0\.1% of rows at worst/);
});

test("leads from an incident to all of its violations", async () => {
	await incidents().getByRole("link", { name: "All violations" }).click();
	await shows(panel(page, "Violations"), /customer_id > 0.*-6/);
	await goTo(page, "Health");
});

test("shows a reader its own tables' incidents, and no way to acknowledge", async () => {
	write(`SELECT cod3_attach('secrets', fds => false);
		SELECT cod3_watch('secrets', 'pins', 'check(pin > 0)')`);
	await shows(headline(), /^2 rules are broken/);
	const other = await openPage((await startDashboard([database, reader])).address);
	await shows(panel(other, "Verdict"), /^1 rule is broken.*can see 2 rules on 1 table\.$/);
	await shows(incidents(other), /1008.*owner can acknowledge/);
	assert.doesNotMatch(await other.getByRole("main").textContent(), /secrets/);
	assert.equal(await other.getByRole("button", { name: "Acknowledge" }).count(), 0);
	await other.goto("about:blank");
	write("SELECT cod3_detach('secrets')");
	await shows(headline(), /^1 rule is broken/);
});

test("acknowledges an incident, which stays broken", async () => {
	await page.getByLabel("Note").fill(`it's ${MARKUP}`);
	await page.getByRole("button", { name: "Acknowledge" }).click();
	await shows(incidents(), /Acknowledged by postgres: it's <img/);
	assert.equal(sql("SELECT note FROM cod3_incidents WHERE closed_at IS NULL"), `it's ${MARKUP}`);
	await shows(panel(page, "Verdict"), /^1 rule is broken.*1 incident is acknowledged/);
});

test("fits a narrow screen, as do the monitors and a table", async () => {
	const fits = () => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);
	await page.setViewportSize({ width: 390, height: 800 });
	await becomes(fits, true);
	await incidents().getByRole("link", { name: "About the table" }).click();
	await shows(panel(page, "Fields"), /customer_id/);
	await becomes(fits, true);
	await goTo(page, "Monitors");
	await shows(panel(page, "Monitors"), /orders/);
	await becomes(fits, true);
	await goTo(page, "Health");
});

test("is in a snapshot, with its time", async () => {
	const snapshot = await openSnapshot("health");
	await shows(headline(snapshot), /^1 rule is broken as of \d{4}-/);
	await shows(incidents(snapshot), /1008.*Acknowledged by postgres.*1 earlier incident/);
	await panel(snapshot, "Rules by table").getByText("orders").click();
	await shows(panel(snapshot, "Rules by table"), /broken.*not_null\(customer_id\) holds/);
	await shows(panel(snapshot, "Closed incidents"), /orders: <img/);
	assert.equal(await snapshot.getByRole("alert").count(), 0);
	await page.bringToFront();
});

test("does not say that all is well while a rule has no verdict", async () => {
	write(`UPDATE orders SET customer_id = 6 WHERE order_no = 1008;
		SELECT cod3_watch('orders', 'none', 'not_null(order_no)', filter => 'order_no < 0')`);
	await shows(panel(page, "Verdict"), /^Not known 1 rule has no verdict/);
	await shows(panel(page, "Rules with no verdict yet"), /orders: none/);
	assert.equal(await page.locator(".notice").count(), 0);
	write("SELECT cod3_unwatch('orders', 'none')");
	await shows(headline(), /^All 2 rules hold/);
});

test("nor while a monitor is not live, even one with no watch", async () => {
	sql(`CREATE TABLE faulty AS SELECT 1 AS n;
		SELECT cod3_attach('faulty', filter => '1 / n = 1'); SELECT cod3_sync();
		INSERT INTO faulty VALUES (0)`);
	await shows(panel(page, "Monitors that are not current"), /faulty.*by zero.*failed/);
	await shows(panel(page, "Verdict"), /^Not known 1 monitor is not current/);
	write("DROP TABLE faulty");
	await shows(headline(), /^All 2 rules hold/);
});

test("nor when the program has gone", async () => {
	await program.stop();
	await shows(headline(), /^Not known/);
});

finish();
