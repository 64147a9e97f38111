// A watch's filter and predicate are its owner's code, which neither the page nor a snapshot runs as
// another role.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import {
	becomes,
	cells,
	cleanUp,
	createRole,
	database,
	finish,
	openPage,
	openView,
	panel,
	runDashboard,
} from "./harness.js";

// Three shelves break the rule.  The monitor's filter leaves two, and the watch's one of those.
const stock = (owner) => `
	CREATE FUNCTION as_owner(value int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
	BEGIN
		ASSERT current_user = '${owner}', 'a filter runs as ' || current_user;
		RETURN value;
	END $$;
	CREATE TABLE stock AS
	SELECT n % 4 AS shelf, CASE WHEN n <= 3 THEN 'bolt' ELSE 'nut' END AS part
	FROM generate_series(1, 40) n;
	ALTER TABLE stock OWNER TO ${owner};
	SET ROLE ${owner};
	SELECT cod3_attach('stock', filter => 'as_owner(shelf) > 1');
	SELECT cod3_watch('stock', 'parts', 'shelf -> part', filter => 'as_owner(shelf) > 2');
	SELECT cod3_watch('stock', 'bolts', 'check(part = ''nut'' OR as_owner(shelf) > 2)');
	SELECT cod3_watch('stock', 'stocked', 'row_count(100, null)');
	SELECT cod3_sync()`;

async function showsTheWatchedRows(page) {
	const column = async (title, index) =>
		(await cells(panel(page, title))).map((row) => row[index]);

	const buttons = page.getByRole("button", { name: "Violations" });

	await buttons.first().click();
	await becomes(() => column("Violations", 1), ["2"]);
	await page.getByText("bolts", { exact: true }).click();
	await becomes(async () => (await cells(panel(page, "Watches")))[0], ["bolt", "2"]);
	assert.equal(await buttons.count(), 2);

	await buttons.last().click();
	await page.getByLabel("Rules to repair by").selectOption("By the chosen rule");
	await becomes(() => column("Violations", 0), ["3"]);
	await becomes(() => column("Suggested repairs", 2), ["bolt"]);
	assert.equal(await page.getByRole("alert").count(), 0);
}

test("the page shows the violations and repairs within the filter", async () => {
	await showsTheWatchedRows(await openView("dependencies", stock(createRole())));
});

test("and so does a snapshot", async () => {
	const folder = mkdtempSync(join(tmpdir(), "cod3-"));
	const file = join(folder, "report.html");
	cleanUp(() => rmSync(folder, { recursive: true }));

	const { status, stderr } = runDashboard(["--export", file, database]);
	assert.deepEqual([status, stderr], [0, ""]);
	const address = `${pathToFileURL(file).href}#view=dependencies`;
	await showsTheWatchedRows(await openPage(address, { offline: true }));
});

finish();
