// The Relationships view.

import assert from "node:assert/strict";
import { test } from "node:test";
import { shop } from "./data.js";
import {
	becomes,
	cells,
	clipboard,
	finish,
	MARKUP,
	openView,
	panel,
	shows,
	sql,
} from "./harness.js";

let page;

const references = async () =>
	(await cells(panel(page, "References"))).map((row) => row.slice(0, 2)).sort();
const titles = async (selector) =>
	(await page.locator(`.diagram ${selector} > title`).allTextContents()).sort();

test("draws tables, identifiers and references", async () => {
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

test("narrows to a table's neighbours, or turns to another schema", async () => {
	await page.getByLabel("Table", { exact: true }).selectOption("customers");
	await becomes(() => titles(".name"), ["customers", "orders"]);
	await page.getByLabel("Schema").selectOption("Far away");
	await becomes(references, [[`"Far away".staff(boss) → "Far away".staff(id)`, "0"]]);
});

finish();
