// The Monitors view, and what the page says when something is missing, slow or lost.

import assert from "node:assert/strict";
import { test } from "node:test";
import { addresses } from "./data.js";
import {
	becomes,
	cells,
	createDatabase,
	createRole,
	database,
	finish,
	goTo,
	openPage,
	panel,
	shows,
	sql,
	startDashboard,
} from "./harness.js";

let page;
let dashboard;
let reader;

const rowOf = async (name) =>
	(await cells(panel(page, "Monitors"))).find((row) => row[0].startsWith(name));
const sessions = `FROM pg_stat_activity WHERE datname = '${database}' AND application_name = 'cod3-dashboard'`;

test("says that the extension is missing", async () => {
	reader = createRole();
	createDatabase("");
	dashboard = await startDashboard([database, reader]);
	page = await openPage(`${dashboard.address}#view=monitors`);
	await shows(page.getByRole("alert"), /no cod3 extension\. Run CREATE EXTENSION cod3/);
});

test("says that there are no monitors yet", async () => {
	sql("CREATE EXTENSION cod3");
	await shows(page.getByRole("main"), /No monitors yet.*cod3_attach/);
	assert.equal(await page.getByRole("alert").count(), 0);
});

test("shows the monitors that the role may read, as they change", async () => {
	sql(`CREATE TABLE secrets (a int); SELECT cod3_attach('secrets');
		${addresses} GRANT SELECT ON addresses TO ${reader}`);
	const fds = sql("SELECT count(*) FROM cod3_fds('addresses')");
	await becomes(
		async () => (await rowOf("addresses")).slice(1, 6),
		["live1 broken watch", "0 ms", "600", "4", fds],
	);
	assert.match((await rowOf("addresses"))[6], /^[\d.]+ [kM]B$/);
	assert.equal(await rowOf("secrets"), undefined);

	sql("INSERT INTO addresses (id) SELECT generate_series(601, 1234)");
	await becomes(async () => (await rowOf("addresses"))[3], "1,234");
});

test("shows a failed monitor's error", async () => {
	sql(`CREATE TABLE gauges (a int, b int); GRANT SELECT ON gauges TO ${reader};
		SELECT cod3_attach('gauges'); SELECT cod3_sync(); ALTER TABLE gauges DISABLE TRIGGER USER`);
	await becomes(async () => (await rowOf("gauges"))[1], "failed");
	await shows(panel(page, "Monitors").locator(".problem"), /disabled.*\. \w.*\.$/);
	await page.getByRole("row", { name: "gauges" }).getByRole("link").click();
	await shows(page.getByRole("alert"), /This monitor has failed\..*disabled/);
	await goTo(page, "Monitors");
});

test("shows the progress of a build", async () => {
	sql(`CREATE FUNCTION dawdle(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
		AS 'BEGIN IF n > 50000 THEN PERFORM pg_sleep(0.01); END IF; RETURN true; END';
		CREATE TABLE long AS SELECT generate_series(1, 100000) AS n; GRANT SELECT ON long TO ${reader};
		SELECT cod3_attach('long', filter => 'dawdle(n)')`);
	await shows(
		page.getByRole("row", { name: "long" }),
		/where .*dawdle\(n\).*buildingscanning, [1-9]\d%/,
	);
	sql("DROP TABLE long");
});

test("goes on beside a slow query, and cancels it when its view is left", async () => {
	const sleepers = () => sql(`SELECT count(*) ${sessions} AND wait_event = 'PgSleep'`);
	sql(`CREATE TABLE slow AS SELECT 1 AS id; GRANT SELECT ON slow TO ${reader};
		ALTER TABLE slow ENABLE ROW LEVEL SECURITY; CREATE POLICY nap ON slow USING (pg_sleep(600) IS NULL)`);
	await goTo(page, "Relationships");
	await becomes(sleepers, "1");

	assert.ok((await page.waitForResponse(/query\/monitors/)).ok());
	await shows(panel(page, "Tables"), /reading rows/i);

	await goTo(page, "Monitors");
	await becomes(sleepers, "0");
});

test("cancels a query that keeps sending notices", async () => {
	const chatterers = () =>
		sql(`SELECT count(*) ${sessions} AND state = 'active' AND query LIKE '%cod3_references%'`);
	sql(`CREATE FUNCTION chatter() RETURNS bool LANGUAGE plpgsql
		AS $$BEGIN LOOP RAISE NOTICE 'still here'; PERFORM pg_sleep(0.01); END LOOP; END$$;
		ALTER POLICY nap ON slow USING (chatter())`);
	await goTo(page, "Relationships");
	await becomes(chatterers, "1");
	await goTo(page, "Monitors");
	await becomes(chatterers, "0");
});

test("says that the connection is lost, and reconnects", async () => {
	sql(
		`ALTER DATABASE ${database} ALLOW_CONNECTIONS false; SELECT pg_terminate_backend(pid) ${sessions}`,
		"postgres",
	);
	await shows(page.getByRole("alert"), /connection to the database is lost/);

	sql(`ALTER DATABASE ${database} ALLOW_CONNECTIONS true`, "postgres");
	sql("DELETE FROM addresses WHERE zip IS NULL");
	await becomes(async () => (await rowOf("addresses"))[3], "600");
	assert.equal(await page.getByRole("alert").count(), 0);
});

test("stops in the middle of a query, and the page says so", async () => {
	await goTo(page, "Relationships");
	await becomes(() => sql(`SELECT count(*) ${sessions} AND wait_event = 'PgSleep'`), "1");
	await dashboard.stop();
	await becomes(() => sql(`SELECT count(*) ${sessions}`), "0");
	await shows(page.getByRole("alert"), /cod3-dashboard does not answer/);
});

finish();
