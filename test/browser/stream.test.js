// The Stream view, with its timeline and controls.

import assert from "node:assert/strict";
import { test } from "node:test";
import { events, minuteOfEvents } from "./data.js";
import {
	becomes,
	cells,
	createRole,
	database,
	finish,
	MARKUP,
	openPage,
	openView,
	panel,
	shows,
	sql,
	startDashboard,
} from "./harness.js";

const ODD_FIELD = `doc."${MARKUP}"`;

let page;
let reader;

const fields = () => panel(page, "Fields").locator(".field").allTextContents();
const field = (name) =>
	panel(page, "Fields")
		.getByRole("listitem")
		.filter({ has: page.getByTitle(name, { exact: true }) });
const arrows = async () => (await page.locator(".diagram .link > title").allTextContents()).sort();
const chosen = () =>
	panel(page, "Query")
		.locator('[aria-current="true"] .field')
		.evaluateAll((all) => all.map(({ title }) => title));
const groups = async () => (await cells(panel(page, "Result"))).map((row) => row.slice(0, 2));
const setting = (name) => sql(`SELECT settings ->> '${name}' FROM cod3_monitors`);

// There are so many panes, and they share the width of the chart but for its axis.
async function clickPane(number, panes) {
	const chart = panel(page, "Rows a pane").locator(".chart");
	const { width, height } = await chart.boundingBox();
	await chart.click({
		position: { x: 56 + ((number + 0.5) / panes) * (width - 80), y: height / 3 },
	});
}

test("shows the support of fields, and how it changed", async () => {
	reader = createRole();
	const setup = `${events}
		CREATE TABLE taps (source text, enabled bool, rate float8);
		INSERT INTO taps VALUES ('north', true, 10), ('south', true, 10);
		GRANT SELECT ON events TO ${reader}`;
	page = await openView("stream", setup, ["--sources", "taps"]);
	await shows(field("doc.coupon"), /new33%/);
	await shows(field("doc.city"), /gone0%/);
	await shows(field(ODD_FIELD), /33%/);
	await shows(
		panel(page, "Rows a pane"),
		/600 rows from 2024-05-01 10:03:00 to 2024-05-01 10:05:00/,
	);
});

test("links a cluster to its fields", async () => {
	const visits = panel(page, "Clusters").getByRole("button").filter({ hasText: MARKUP });
	await visits.click();
	await becomes(fields, [ODD_FIELD, "doc.at", "doc.clicks", "doc.depth", "doc.seconds"]);
	await shows(panel(page, "Clusters"), /8% alike/);
	await visits.click();
	await shows(field("doc.amount"), /67%/);
});

test("shows the chosen query and its result", async () => {
	await becomes(chosen, ["doc.country"]);
	await becomes(groups, [...[0, 1, 2, 3].map((n) => [`country-${n}`, "100"]), ["NULL", "200"]]);
	await page.getByLabel("Aggregate").selectOption("sum");
	await page.getByLabel("First measure").selectOption("doc.amount");
	await becomes(async () => (await cells(panel(page, "Result")))[0][2], "15,000");
});

test("goes back to a slide on one click", async () => {
	await clickPane(1, 5);
	await shows(panel(page, "Rows a pane"), /as of 2024-05-01 10:01:00\+00/);
	await shows(field("doc.city"), /67%/);
	assert.equal(await field("doc.coupon").count(), 0);
});

test("draws the dependencies that are as strong as the slider says", async () => {
	await becomes(arrows, ["doc.city → doc.country: strength 1"]);
	await page.getByLabel("Least strength").fill("0.5");
	await becomes(arrows, []);
	await shows(page.locator(".diagram .box"), /^doc\.city.*doc\.country/);
});

test("returns to live on another click, and follows new rows", async () => {
	await clickPane(1, 5);
	await shows(field("doc.coupon"), /33%/);
	sql(minuteOfEvents(5));
	await shows(field("doc.coupon"), /▲3367%/);
	await shows(panel(page, "Rows a pane"), /to 2024-05-01 10:06:00/);
});

test("makes a field mandatory, then hidden, then neither", async () => {
	await page.getByLabel(`Make ${ODD_FIELD} mandatory`).click();
	await becomes(chosen, [ODD_FIELD]);
	await becomes(groups, [
		[`${MARKUP}0`, "100"],
		[`${MARKUP}1`, "100"],
		["NULL", "400"],
	]);
	await page
		.getByLabel(`Make ${ODD_FIELD} mandatory`)
		.and(page.locator("[aria-pressed=true]"))
		.waitFor();

	await page.getByLabel(`Make ${ODD_FIELD} hidden`).click();
	await becomes(chosen, ["doc.country"]);
	assert.deepEqual(JSON.parse(setting("hidden")), [ODD_FIELD]);

	await page
		.getByLabel(`Make ${ODD_FIELD} hidden`)
		.and(page.locator("[aria-pressed=true]"))
		.click();
	await becomes(() => setting("hidden") + setting("mandatory"), "");
});

test("says why a change is refused, and applies one that is not", async () => {
	const form = page.getByRole("form", { name: "Settings" });
	await form.getByLabel("Window").fill("150 s");
	await form.getByRole("button", { name: "Apply" }).click();
	await shows(form.getByRole("alert"), /The change was refused\..*slide/);

	const wanted = {
		Window: "3 min",
		Slide: "30 s",
		Capacity: "0.4",
		"Group size": "2",
		Alpha: "0.9",
	};
	// In Firefox, fill() adds to a number instead of replacing it.
	for (const [label, value] of Object.entries(wanted)) {
		await form.getByLabel(label).press("ControlOrMeta+a");
		await page.keyboard.type(value);
	}
	await form.getByRole("button", { name: "Apply" }).click();
	await shows(panel(page, "Rows a pane"), /900 rows from 2024-05-01 10:03:00/);
	await becomes(chosen, [ODD_FIELD, "doc.country"]);
	assert.deepEqual(["window_size", "slide", "state_capacity", "alpha"].map(setting), [
		"00:03:00",
		"00:00:30",
		"0.4",
		"0.9",
	]);
	assert.equal(await form.getByRole("alert").count(), 0);
});

test("keeps common fields in sight when one document brings hundreds", async () => {
	sql(`INSERT INTO events SELECT jsonb_build_object('at', '2024-05-01 10:06:01Z',
		'extra', jsonb_object_agg('k' || n, n)) FROM generate_series(100, 399) n`);
	await shows(field("doc.extra.k100"), /new/);
	const listed = await fields();
	const before = listed.slice(0, listed.indexOf("doc.at"));
	assert.ok(listed.includes("doc.at"));
	assert.equal(before.filter((name) => name.startsWith("doc.extra.")).length, 3);
});

test("switches sources and speeds them up", async () => {
	await page.getByLabel("Speed up north").click();
	await page.getByRole("checkbox", { name: "south" }).click();
	await becomes(() => sql("SELECT * FROM taps ORDER BY source"), "north|t|20\nsouth|f|10");
	await shows(panel(page, "Sources"), /north20 a second/);
});

test("lets a role change only what it may", async () => {
	const { address } = await startDashboard([database, reader]);
	page = await openPage(`${address}#view=stream`);
	await page.getByLabel("Make doc.country hidden").click();
	await shows(page.getByRole("alert"), /The change was refused\. Must be owner/);
	assert.equal(setting("hidden"), "");
});

finish();
