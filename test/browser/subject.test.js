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
	await shows(main(), /This monitor has no panes/);
});

test("the chosen schema survives a reload", async () => {
	sql("CREATE SCHEMA far; CREATE TABLE far.away (id int PRIMARY KEY)");
	await goTo(page, "Relationships");
	await page.getByLabel("Schema").selectOption("far");
	await page.reload();
	await shows(page.locator(".diagram"), /far\.away/);
});

finish();
