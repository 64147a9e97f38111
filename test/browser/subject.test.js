// What the page does when the rows, the monitor or the table that it shows change under it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { addresses, events } from "./data.js";
import { becomes, cells, finish, goTo, openView, panel, shows, sql } from "./harness.js";

let page;

const main = () => page.getByRole("main");
const violations = async () => (await cells(panel(page, "Violations"))).map((row) => row[0]);
const pressViolations = () => page.getByRole("button", { name: "Violations" }).click();
const setCity = (id, city) => `UPDATE addresses SET city = '${city}' WHERE id = ${id};`;

test("a watch's violations follow its verdict", async () => {
	page = await openView("dependencies", `${addresses} ${events}`);
	await pressViolations();
	await becomes(violations, ["zip-7"]);

	sql(setCity("9007199254740993", "Graz"));
	await shows(panel(page, "Violations"), /No row breaks this rule/);
	await panel(page, "Ranked rules").getByRole("button", { name: "Refresh" }).click();
	await shows(panel(page, "Ranked rules"), /zip → citynone/);
	sql(setCity(1, "Nice"));
	await becomes(violations, ["zip-1"]);
});

test("a scan says that rows have changed, and a press reads them again", async () => {
	sql(`BEGIN; ${setCity(1, "Lyon")} ${setCity(2, "Nice")} COMMIT`);
	await shows(panel(page, "Violations"), /Rows have changed since/);
	await pressViolations();
	await becomes(violations, ["zip-2"]);

	const repairs = panel(page, "Suggested repairs");
	await repairs.getByRole("button", { name: "Read again" }).click();
	await shows(repairs, /Nice/);
	await becomes(() => page.getByText("Rows have changed").count(), 0);
});

test("a new table under the old name is announced, and has its own rules", async () => {
	sql(`BEGIN; DROP TABLE addresses;
		CREATE TABLE addresses AS SELECT n AS id, n % 10 AS shelf, n % 5 AS aisle FROM generate_series(1, 600) n;
		SELECT cod3_attach('addresses'); COMMIT`);
	await shows(page.getByRole("status"), /Another table has taken the name addresses/);
	await shows(panel(page, "Ranked rules"), /shelf → aisle/);
	assert.doesNotMatch(await main().textContent(), /zip|Nice/);
});

test("a rule that had no exception is not vouched for once rows have changed", async () => {
	await panel(page, "Ranked rules").getByRole("button", { name: "shelf → aisle" }).click();
	await shows(panel(page, "Violations"), /No row breaks this rule/);
	sql("UPDATE addresses SET aisle = 9 WHERE id = 3");
	await becomes(violations, ["3"]);
});

test("a renamed table leaves a link, and no other monitor in its place", async () => {
	await goTo(page, "Stream");
	await shows(panel(page, "Fields"), /doc\.coupon/);
	sql("ALTER TABLE events RENAME TO visits");
	await shows(page.getByRole("alert"), /There is no monitor of events.*renamed to visits/);
	assert.equal(await page.getByRole("form").count(), 0);

	await main().getByRole("link", { name: "visits" }).click();
	await shows(panel(page, "Fields"), /doc\.coupon/);
});

test("a detached monitor stays gone after a reload", async () => {
	sql("SELECT cod3_detach('visits')");
	await shows(page.getByRole("alert"), /There is no monitor of visits.*detached/);
	await page.reload();
	await shows(page.getByRole("alert"), /There is no monitor of visits/);

	await page.getByLabel("Monitor", { exact: true }).selectOption("addresses");
	await shows(main(), /This monitor has no panes.*cod3_attach\('public.addresses', 'stream'/);
});

test("the chosen schema survives a reload", async () => {
	sql("CREATE SCHEMA far; CREATE TABLE far.away (id int PRIMARY KEY)");
	await goTo(page, "Relationships");
	await page.getByLabel("Schema").selectOption("far");
	await page.reload();
	await shows(page.locator(".diagram"), /far\.away/);
});

const outdated = (title) => panel(page, title).getByText("Rows have changed");

test("a scan that two views share is as current in the one as in the other", async () => {
	sql("CREATE TABLE far.keyless AS SELECT n AS id, n % 3 AS shade FROM generate_series(1, 90) n");
	await becomes(() => sql("SELECT pg_stat_get_tuples_inserted('far.keyless'::regclass)"), "90");
	await page.reload();
	await shows(page.locator(".diagram"), /far\.keyless.*ID ?id/);
	await goTo(page, "Tables");
	await panel(page, "Tables").getByRole("link", { name: "keyless" }).click();
	await shows(panel(page, "Identifiers"), /90 rows/);
	await shows(panel(page, "Fields"), /shade/);
	assert.equal(await outdated("Identifiers").count(), 0);
});

test("a dropped column makes a profile old, and TRUNCATE a search for references", async () => {
	sql("ALTER TABLE far.keyless DROP COLUMN shade");
	await outdated("Fields").getByRole("button").click();
	await becomes(async () => (await cells(panel(page, "Fields"))).length, 1);

	await goTo(page, "Relationships");
	await page.getByLabel("Schema").selectOption("far");
	await shows(page.locator(".diagram"), /far\.keyless/);
	assert.equal(await outdated("Tables").count(), 0);
	sql("TRUNCATE far.keyless");
	await outdated("Tables").waitFor();
});

finish();
