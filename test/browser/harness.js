// Gives a test file a database, a dashboard on it and a page in a headless browser.  A file's
// tests run in order, and each goes on from the last.
// scripts/test sets PG*, COD3_DASHBOARD, COD3_BROWSER and COD3_BROWSER_PATH.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

const PATIENCE_MS = 30000;

export const database = `browser_${basename(process.argv[1], ".test.js")}`;

// A name that would run a script if it were ever taken for HTML.
export const MARKUP = "<img src=x onerror=alert(1)>";

export function sql(input, name = database) {
	const args = ["-XAtq", "-v", "ON_ERROR_STOP=1", "-d", name];
	return execFileSync("psql", args, { input, encoding: "utf8", stdio: "pipe" }).trim();
}

// Repeats a check until it passes, since the page changes by itself.
export async function eventually(check) {
	for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(50)) {
		try {
			return await check();
		} catch (error) {
			if (Date.now() > deadline) throw error;
		}
	}
}

export const shows = (locator, pattern) =>
	eventually(async () => assert.match((await locator.allTextContents()).join("\n"), pattern));

export const becomes = (read, expected) =>
	eventually(async () => assert.deepEqual(await read(), expected));

export const panel = (page, title) => page.getByRole("region", { name: title, exact: true });

// The text of each cell of a panel's table.
export const cells = (locator) =>
	locator
		.locator("tbody tr:has(td)")
		.evaluateAll((rows) =>
			rows.map((row) => [...row.cells].map((cell) => cell.textContent.trim())),
		);

export const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

// Runs the program to its end.
export const runDashboard = (args, env = {}) =>
	spawnSync(process.env.COD3_DASHBOARD, args, {
		encoding: "utf8",
		env: { ...process.env, ...env },
		maxBuffer: 1 << 26,
	});

const duties = [];

export const cleanUp = (duty) => duties.unshift(duty);

// Every file ends with this.  A hook would not do, since TAP does not count it as a test.
export function finish() {
	test("ends with no fault in the page or the program", async () => {
		const failures = [];
		for (const duty of duties)
			await Promise.resolve()
				.then(duty)
				.catch((error) => failures.push(error));
		if (failures.length > 0) throw failures[0];
	});
}

// Starts the program.  It must end cleanly, which a leak would prevent.
export async function startDashboard(args = [database]) {
	const child = spawn(process.env.COD3_DASHBOARD, args, { stdio: ["ignore", "pipe", "inherit"] });
	const ended = once(child, "exit");
	const [address] = await Promise.race([once(createInterface(child.stdout), "line"), ended]);
	async function stop() {
		child.kill("SIGINT");
		assert.deepEqual(await ended, [0, null]);
	}
	cleanUp(stop);
	return { address, stop };
}

export function createDatabase(setup) {
	sql(`CREATE DATABASE ${database}`, "postgres");
	cleanUp(() => sql(`DROP DATABASE ${database} WITH (FORCE)`, "postgres"));
	sql(setup);
}

// A role that owns nothing.  Call this before createDatabase(), so that it is dropped after it.
export function createRole() {
	sql(`CREATE ROLE ${database}_reader LOGIN`, "postgres");
	cleanUp(() => sql(`DROP ROLE ${database}_reader`, "postgres"));
	return `${database}_reader`;
}

// Playwright drives a stock Firefox through WebDriver BiDi, which has no permission for the
// clipboard, no bodies of responses and no choice of colour scheme.
const browsers = {
	chromium: {
		type: chromium,
		launch: { args: ["--disable-gpu", "--disable-quic"] },
		page: { permissions: ["clipboard-read", "clipboard-write"] },
	},
	firefox: {
		type: firefox,
		launch: {
			channel: "moz-firefox",
			firefoxUserPrefs: { "dom.events.testing.asyncClipboard": true },
		},
	},
};

let browser;

// It is a fault if the page raises an error, opens a dialog, has an image or asks another site.
export async function openPage(address, options = {}) {
	const kind = browsers[process.env.COD3_BROWSER];
	if (!browser) {
		const executablePath = process.env.COD3_BROWSER_PATH;
		browser = await kind.type.launch({ executablePath, ...kind.launch });
		cleanUp(() => browser.close());
	}
	const page = await browser.newPage({
		viewport: { width: 1366, height: 768 },
		timezoneId: "UTC",
		...kind.page,
		...options,
	});
	const home = address.split(/[?#]/)[0];
	const faults = [];

	page.setDefaultTimeout(PATIENCE_MS);
	page.on("pageerror", (error) => faults.push(error.stack));
	page.on("dialog", (dialog) => faults.push(`dialog ${dialog.message()}`) && dialog.dismiss());
	page.on("request", (request) => request.url().startsWith(home) || faults.push(request.url()));
	page.on(
		"console",
		(line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()),
	);
	cleanUp(async () => {
		assert.equal(await page.locator("img").count(), 0);
		assert.deepEqual(faults, []);
	});
	await page.goto(address);
	return page;
}

// The usual start: a database with the extension, the program on it, and one view of its page.
export async function openView(view, setup, options = []) {
	createDatabase(`CREATE EXTENSION cod3; ${setup}`);
	const { address } = await startDashboard([...options, database]);
	return openPage(`${address}#view=${view}`);
}

// Takes a snapshot of the database, and opens one of its views.
export function openSnapshot(view, args = [database]) {
	const folder = mkdtempSync(join(tmpdir(), "cod3-"));
	const file = join(folder, "report.html");
	cleanUp(() => rmSync(folder, { recursive: true }));
	const { status, stderr } = runDashboard(["--export", file, ...args]);
	assert.deepEqual([status, stderr], [0, ""]);
	return openPage(`${pathToFileURL(file).href}#view=${view}`);
}

export const goTo = (page, view) => page.getByRole("navigation").getByText(view).click();
