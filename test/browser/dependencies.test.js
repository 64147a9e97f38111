// The Dependencies view.

import assert from "node:assert/strict";
import { test } from "node:test";
import { addresses } from "./data.js";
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

const listed = () => panel(page, "All dependencies").getByRole("listitem").allTextContents();
const search = (text) => page.getByLabel("Search dependencies").fill(text);

function expected(table, clauses = "") {
	const text = "array_to_string(lhs, ', ') || ' → ' || rhs";
	return sql(`SELECT ${text} FROM cod3_fds('${table}') ${clauses}`).split("\n");
}

test("lists the dependencies, with names as text", async () => {
	page = await openView("dependencies", addresses);
	await becomes(listed, expected("addresses"));
	await search("<IMG");
	await becomes(listed, [`id → "${MARKUP}"`]);
	for (const wildcard of ["%", "_", "\\"]) {
		await search(wildcard);
		await becomes(listed, []);
		await search("-> zip");
		await becomes(listed, expected("addresses", "WHERE rhs = 'zip'"));
	}
});

test("shows a break with its two rows, and every digit of a large number", async () => {
	await shows(panel(page, "Recent breaks").locator("summary"), /zip → city/);
	const [zip, city, id] = await cells(panel(page, "Recent breaks").locator("details").first());
	assert.deepEqual(
		[zip, city],
		[
			["zip", "zip-7", "zip-7"],
			["city", "Graz", "Garz"],
		],
	);
	assert.deepEqual([id[0], id[2]], ["id", "9007199254740993"]);
});

test("charts the count", async () => {
	const now = expected("addresses").length;
	await panel(page, "Dependencies over time").locator(".chart").hover();
	await shows(
		panel(page, "Dependencies over time"),
		new RegExp(`${now} now.*\\d+ dependencies in 600 rows`),
	);
});

test("ranks rules, and shows the violations of the best that has some", async () => {
	await becomes(
		async () => (await cells(panel(page, "Ranked rules")))[0].slice(0, 2),
		["zip → city", "0.2%"],
	);
	await becomes(
		() => cells(panel(page, "Violations")),
		[["zip-7", "Graz ×59Garz ×1", "60", "Copy SELECT"]],
	);
	await page.getByRole("button", { name: "Copy SELECT" }).click();
	await becomes(async () => sql(await clipboard(page)).split("\n").length, 60);
});

test("suggests a repair that heals a watch", async () => {
	await shows(panel(page, "Watches"), /broken cities zip -> city/);
	await becomes(
		async () => (await cells(panel(page, "Suggested repairs"))).map((row) => row.slice(0, 4)),
		[["id 9007199254740993", "city", "Garz", "Graz"]],
	);
	await page.getByRole("button", { name: "Copy UPDATE" }).click();
	await becomes(async () => (await clipboard(page)).slice(0, 6), "UPDATE");
	sql(await clipboard(page));
	await shows(panel(page, "Watches"), /holds cities/);

	await page.getByRole("button", { name: "Refresh" }).click();
	await shows(panel(page, "Suggested repairs"), /No repair/);
});

test("forgets on Refresh the violations of rules that are not chosen, too", async () => {
	const spoil = (id) => sql(`UPDATE addresses SET city = 'Lyon ' WHERE id = ${id}`);
	const chooseWatch = () => page.getByRole("button", { name: "Violations" }).click();
	spoil(1);
	await chooseWatch();
	await shows(panel(page, "Violations"), /Lyon ×59"Lyon " ×1/);

	await panel(page, "Ranked rules").locator(".choice").first().click();
	spoil(11);
	await page.getByRole("button", { name: "Refresh" }).click();
	await chooseWatch();
	await shows(panel(page, "Violations"), /Lyon ×58"Lyon " ×2/);
});

test("tells apart two rows that differ in a far digit, or in type", async () => {
	sql(`CREATE TABLE rates (k int, rate numeric, doc jsonb); INSERT INTO rates VALUES (1, 0.10000000000000000001, '5');
		SELECT cod3_attach('rates'); SELECT cod3_sync();
		INSERT INTO rates VALUES (1, 0.10000000000000000002, '"5"'); SELECT cod3_sync()`);
	await page.getByLabel("Monitor").selectOption("rates");
	await becomes(
		async () => (await cells(panel(page, "Recent breaks"))).map((row) => row.sort()).sort(),
		[
			['"5"', "5", "doc"],
			["0.10000000000000000001", "0.10000000000000000002", "rate"],
			["1", "1", "k"],
		],
	);
});

test("pages and searches over 100,000 dependencies", async () => {
	const columns = Array.from(
		{ length: 22 },
		(_, i) => `abs(hashint8(n * 100 + ${i})) % 3 AS c${i + 10}`,
	);
	sql(`CREATE TABLE wide AS SELECT ${columns} FROM generate_series(1, 30) n;
		SELECT cod3_attach('wide'); SELECT cod3_sync()`);
	const total = Number(sql("SELECT fds FROM cod3_monitors WHERE rel = 'wide'::regclass"));
	assert.ok(total > 100000, `${total}`);

	await page.getByLabel("Monitor").selectOption("wide");
	await shows(page.locator(".pager"), new RegExp(`^1–50 of ${total.toLocaleString("en")}`));
	await page.getByLabel("Last page").click();
	await becomes(listed, expected("wide", `OFFSET ${50 * Math.floor((total - 1) / 50)}`));

	const condition = "WHERE lhs @> '{c12, c20}' AND rhs = 'c31'";
	await search("c20, c12 -> c31");
	await becomes(listed, expected("wide", `${condition} LIMIT 50`));
	await page.getByLabel("Next page").click();
	await becomes(listed, expected("wide", `${condition} OFFSET 50 LIMIT 50`));
});

finish();
