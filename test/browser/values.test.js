// Values that differ look different, and evidence says which rows it is about.

import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, cells, clipboard, finish, openView, panel, shows, sql } from "./harness.js";

let page;

const long = (middle) => `'${"the same words ".repeat(8)}${middle}${" and the same".repeat(8)}'`;
const watch = (name) => panel(page, "Watches").locator("details", { hasText: name });
const headings = (locator) => locator.locator("th").allTextContents();
const violationsOf = (name) => watch(name).getByRole("button", { name: "Violations" }).click();

test("NULL is not 'null', and 1 is not \"1\"", async () => {
	page = await openView(
		"dependencies",
		`CREATE TABLE notes (id int PRIMARY KEY, shelf int, tag text, body text, "a doc" jsonb);
		INSERT INTO notes VALUES (1, 1, NULL, ${long("left")}, '{"n": 1}'), (2, 2, 'null', 'x', '{"n": "1"}');
		SELECT cod3_attach('notes');
		SELECT cod3_watch('notes', 'tags', 'shelf -> tag', nulls => 'equal');
		SELECT cod3_watch('notes', 'bodies', 'shelf -> body', filter => 'shelf < 2');
		SELECT cod3_watch('notes', 'numbers', 'unique("a doc".n)');
		SELECT cod3_sync();
		INSERT INTO notes VALUES (3, 1, 'red', ${long("right")}, '{"n": 1}'), (4, 2, 'red', 'x', '{"n": "1"}');
		SELECT cod3_sync()`,
	);
	const column = async (index) =>
		(await cells(panel(page, "Violations"))).map((row) => row[index]).sort();
	await violationsOf("tags");
	await becomes(() => column(1), ['red ×1"null" ×1', "red ×1NULL ×1"]);
	await violationsOf("numbers");
	await becomes(() => column(0), ['"1"', "1"]);
});

test("a long value is cut where it agrees with the other, and opens", async () => {
	await violationsOf("bodies");
	const values = panel(page, "Violations").locator(".tally .value");
	await shows(values, /…[^\n]*words left and[^\n]*…/);
	await shows(values, /…[^\n]*words right and[^\n]*…/);
	await values.first().click();
	await shows(values.first(), /^(the same words ){8}\w+( and the same){8}$/);
});

test("a watch's violations show its filter", async () => {
	await shows(panel(page, "Violations"), /Only rows where \(?shelf < 2/);
	await violationsOf("tags");
	await becomes(() => panel(page, "Violations").getByText("Only rows").count(), 0);
});

test("evidence has the keys of its rows", async () => {
	const keys = async (locator) => (await headings(locator)).slice(1).sort().join();
	await watch("bodies").getByText("bodies").click();
	await becomes(() => keys(watch("bodies")), "id 1,id 3");
	for (const name of ["tags", "numbers"]) {
		await watch(name).getByText(name).click();
		await becomes(async () => /^(id 1,id 3|id 2,id 4)$/.test(await keys(watch(name))), true);
	}
	assert.match(
		await keys(panel(page, "Recent breaks").locator("details").first()),
		/^id \d,id \d$/,
	);
});

test("and follows a row that takes the place of one with the same values", async () => {
	sql("UPDATE notes SET id = 30 WHERE id = 3; SELECT cod3_sync()");
	await becomes(async () => (await headings(watch("bodies"))).sort(), ["Field", "id 1", "id 30"]);
});

test("repairs are grouped by kind, and those of one kind are copied together", async () => {
	sql(`CREATE TABLE towns AS SELECT n AS id, 'zip-' || n % 10 AS zip,
			(ARRAY['Bologna', 'Lyon', 'Graz', 'Ghent', 'Basel'])[n % 5 + 1] AS city FROM generate_series(1, 3000) n;
		ALTER TABLE towns ADD PRIMARY KEY (id);
		UPDATE towns SET city = 'bologna' WHERE id % 5 = 0 AND id <= 300;
		UPDATE towns SET city = NULL WHERE id = 301;
		UPDATE towns SET city = 'Graz' WHERE id = 303;
		SELECT cod3_attach('towns'); SELECT cod3_watch('towns', 'cities', 'zip -> city'); SELECT cod3_sync()`);
	await page.getByLabel("Monitor").selectOption("towns");
	await violationsOf("cities");
	await page.getByLabel("Rules to repair by").selectOption("By the chosen rule");
	await shows(
		panel(page, "Suggested repairs"),
		/Spellings the 50 surest of 60 .*bolognaBologna.*Missing values 1 .*id 301cityNULLLyon.*Other values 1 .*id 303cityGrazGhent/,
	);
	await page.getByRole("button", { name: "Copy these 50" }).click();
	await becomes(async () => (await clipboard(page)).split("\n").length, 50);
	sql(await clipboard(page));
	assert.equal(sql("SELECT count(*) FROM towns WHERE city = 'bologna'"), "10");
});

finish();
