// The page catches up after a cut connection, a lock, and a server that stood still.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { events, minuteOfEvents } from "./data.js";
import {
	becomes,
	cleanUp,
	createDatabase,
	database,
	finish,
	openPage,
	panel,
	shows,
	sql,
	startDashboard,
} from "./harness.js";
import { startProxy } from "./proxy.js";

let page;
let proxy;

const timeline = () => panel(page, "Rows a pane");
const liveTags = () => page.getByText("live", { exact: true }).count();
const alerts = () => page.getByRole("alert").count();

test("a cut connection is shown, and mends by itself", async () => {
	createDatabase(`CREATE EXTENSION cod3; ${events}`);
	proxy = await startProxy((await startDashboard()).address);
	page = await openPage(`${proxy.address}#view=stream`);
	await becomes(liveTags, 2);

	proxy.cut();
	await shows(page.getByRole("alert"), /cod3-dashboard does not answer/);
	await becomes(liveTags, 0);
	sql(minuteOfEvents(5));
	proxy.mend();
	await shows(timeline(), /to 2024-05-01 10:06:00.*live/);
	await becomes(alerts, 0);
});

// Four times the length of this stall is more than a test waits for anything.
test("a stall is shown, and is not followed by a long rest", async () => {
	proxy.hold("monitors", "panes", "support");
	await shows(page.getByRole("alert"), /has not answered for a while/);
	await becomes(liveTags, 0);
	sql(minuteOfEvents(6));
	proxy.mend();
	await becomes(alerts, 0);
	sql(minuteOfEvents(7));
	await shows(timeline(), /to 2024-05-01 10:08:00.*live/);
});

test("the error of a lock goes with it, on a past slide too", async () => {
	const holder = spawn("psql", ["-XAtq", database], { stdio: ["pipe", "pipe", "inherit"] });
	cleanUp(() => holder.kill());

	// The list of slides follows the panes, and may still lack the last that closed.
	await page.reload();
	await page.getByLabel("Previous slide").click();
	holder.stdin.write("BEGIN; LOCK TABLE events; SELECT 1;\n");
	await once(holder.stdout, "data");
	await page.getByLabel("Previous slide").click();
	await shows(panel(page, "Fields"), /holds a lock/);

	holder.stdin.end();
	await shows(panel(page, "Fields"), /doc\.coupon/);
	await becomes(alerts, 0);
	assert.match(await timeline().textContent(), /as of 2024-05-01 10:05:00/);
});

// The filter holds the worker at one row for as long as that row's gate is shut.
test("a monitor that is far behind is not called live", async () => {
	sql(`CREATE TABLE gate AS SELECT false AS is_open;
		CREATE FUNCTION passes(n int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS $$
		BEGIN
			WHILE n = 2 AND NOT public.is_open() LOOP PERFORM pg_sleep(0.1); END LOOP;
			RETURN true;
		END $$;
		CREATE FUNCTION is_open() RETURNS bool VOLATILE LANGUAGE plpgsql AS
			'BEGIN RETURN (TABLE public.gate); END';
		CREATE TABLE held AS SELECT 1 AS n;
		SELECT cod3_attach('held', filter => 'passes(n)');
		SELECT cod3_sync()`);
	await page.goto(`${proxy.address}#view=dependencies&rel=public.held`);
	const state = page.getByRole("banner").locator(".state");
	await shows(page.getByLabel("Monitor", { exact: true }), /held/);
	await shows(panel(page, "Ranked rules"), /n is constant/);
	await shows(state, /^live/);
	sql("INSERT INTO held VALUES (2)");
	await shows(state, /^[\d.]+ s behind/);
	sql("UPDATE gate SET is_open = true");
	await shows(state, /^live/);
});

finish();
