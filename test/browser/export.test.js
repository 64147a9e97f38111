// A snapshot, opened with no program, no database and no network.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { addresses, events, shop } from "./data.js";
import {
	becomes,
	cells,
	cleanUp,
	createDatabase,
	database,
	finish,
	goTo,
	MARKUP,
	openPage,
	panel,
	runDashboard,
	shows,
	sql,
} from "./harness.js";

let page;

const listed = () => panel(page, "All dependencies").getByRole("listitem").allTextContents();

test("writes one file that shows the monitors", async () => {
	const folder = mkdtempSync(join(tmpdir(), "cod3-"));
	const file = join(folder, "report.html");
	cleanUp(() => rmSync(folder, { recursive: true }));
	createDatabase(`CREATE EXTENSION cod3; ${addresses} ${events} ${shop}
		UPDATE addresses SET city = 'Bari' WHERE id = 4;
		SELECT cod3_watch('addresses', 'one a zip', 'unique(zip)'); SELECT cod3_sync()`);

	const { status, stderr } = runDashboard(["--export", file, database]);
	assert.deepEqual([status, stderr], [0, ""]);
	sql("DROP EXTENSION cod3 CASCADE");
	page = await openPage(`${pathToFileURL(file).href}#view=monitors`, { offline: true });
	await shows(page.getByRole("banner"), /Snapshot of \d{4}-/);
	await shows(panel(page, "Monitors"), /addresses.*600.*events.*600/);
});

test("has the stream and its past slides, but no controls", async () => {
	await goTo(page, "Stream");
	await shows(panel(page, "Fields"), /doc\.couponnew/);
	await shows(panel(page, "Result"), /country-3/);
	assert.ok(await page.getByLabel("Alpha").isDisabled());
	for (let slides = 0; slides < 3; slides++) await page.getByLabel("Previous slide").click();
	await shows(panel(page, "Fields"), /doc\.city67%/);
	await shows(panel(page, "Dependency graph"), /doc\.city → doc\.country/);
});

test("has the dependencies, and searches them", async () => {
	await goTo(page, "Dependencies");
	await shows(
		panel(page, "Violations"),
		new RegExp(`</script>${MARKUP.replace(/[()]/g, "\\$&")} ×59`),
	);
	await shows(panel(page, "Suggested repairs"), /GarzGraz/);
	await shows(panel(page, "Recent breaks"), /zip → city/);
	await page.getByRole("button", { name: "Violations" }).first().click();
	await page.getByLabel("Rules to repair by").selectOption("By the chosen rule");
	await page.getByLabel("Search dependencies").fill("id -> <IMG");
	await becomes(listed, [`id → "${MARKUP}"`]);
	assert.equal((await cells(panel(page, "Violations"))).length, 2);
	assert.equal(await page.getByRole("alert").count(), 0);
});

test("has the relationships", async () => {
	await goTo(page, "Relationships");
	await panel(page, "References").getByText("customer_id").click();
	await shows(panel(page, "Evidence"), /2 are orphans.*JOIN public\.customers/);
	await shows(page.locator(".diagram .identifier"), /order_no/);
});

finish();
