// The Stream view's slides and controls, west of UTC and over a slow network.

import assert from "node:assert/strict";
import { test } from "node:test";
import { events, minuteOfEvents } from "./data.js";
import {
	becomes,
	createDatabase,
	eventually,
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
const back = () => page.getByLabel("Previous slide").click();
const toLive = () => page.getByRole("button", { name: "Back to live" }).click();
const asOf = async () => (await timeline().locator(".tag").textContent()).replace("as of ", "");
const setting = (name) =>
	sql(`SELECT settings ->> '${name}' FROM cod3_monitors WHERE rel = 'events'::regclass`);

async function apply(label, value) {
	await page.getByLabel(label, { exact: true }).fill(value);
	await page.getByRole("button", { name: "Apply" }).click();
	const form = page.getByRole("form", { name: "Settings" });
	await eventually(async () => assert.doesNotMatch(await form.textContent(), /Undo/));
}

// The heights of the bars that are not empty, as shares of the tallest.
const bars = () =>
	timeline()
		.locator(".chart path:not([fill=none], [fill-opacity], clipPath *)")
		.evaluateAll((all) => {
			const heights = all.map((bar) => bar.getBBox().height).filter((height) => height > 0);
			return heights.map((height) => Number((height / Math.max(...heights)).toFixed(1)));
		});

test("the time of a slide names it to as_of, and survives a reload", async () => {
	createDatabase(`CREATE EXTENSION cod3; ${events}`);
	proxy = await startProxy((await startDashboard()).address);
	page = await openPage(`${proxy.address}#view=stream`, { timezoneId: "America/St_Johns" });
	await back();
	await becomes(asOf, "2024-05-01 07:33:00-02:30");
	const coupons = `SELECT count(*) FROM cod3_support('events', as_of => '${await asOf()}')
		WHERE field = 'doc.coupon' AND support > 0`;
	assert.equal(sql(coupons), "0");

	await page.reload();
	await becomes(asOf, "2024-05-01 07:33:00-02:30");
	await shows(panel(page, "Fields"), /doc\.city/);
	assert.doesNotMatch(await panel(page, "Fields").textContent(), /coupon/);
	await toLive();
});

test("a slide that is chosen just as it closes gets its final count", async () => {
	await shows(timeline(), /600 rows.*live/);
	proxy.hold("slides");
	sql(`${minuteOfEvents(4)} ${minuteOfEvents(5)}`);
	await shows(timeline(), /900 rows from 2024-05-01 07:34:00/);
	await back();
	await becomes(asOf, "2024-05-01 07:34:00-02:30");
	assert.doesNotMatch(await timeline().textContent(), /600 rows/);
	proxy.mend();
	await shows(timeline(), /900 rows from 2024-05-01 07:33:00/);
	await toLive();
});

test("a quick second hide is not lost", async () => {
	// Playwright's own click would wait for a disabled button, as a person does not.
	const hide = (field) =>
		page.getByLabel(`Make ${field} hidden`).evaluate((button) => button.click());
	proxy.delay(150);
	proxy.hold("mark");
	await hide("doc.tax");
	await becomes(() => setting("hidden"), '["doc.tax"]');
	await hide("doc.items");
	proxy.mend();
	await becomes(() => JSON.parse(setting("hidden")).sort(), ["doc.items", "doc.tax"]);
	await becomes(() => page.locator(".mark[aria-pressed=true]").count(), 2);
});

test("a window that fails the monitor is explained, and can be undone", async () => {
	sql(`INSERT INTO events SELECT jsonb_build_object('at', '2024-05-01 09:10Z',
		'extra', jsonb_object_agg('k' || n, n)) FROM generate_series(1, 2000) n;
		SELECT cod3_alter('events', fds => true, max_lhs => 1)`);
	await apply("Window", "1 h");
	await shows(
		page.getByRole("alert"),
		/This monitor has failed\..*1600.*paths lie in doc\.extra.*with exclude/,
	);
	await apply("Window", "2 min");
	await shows(timeline(), /900 rows/);
});

test("a setting does not show its old value again once it is applied", async () => {
	const shown = () => page.getByLabel("Window", { exact: true }).inputValue();
	proxy.hold("monitors");
	await apply("Window", "3 min");
	const whileUnread = await shown();
	sql("SELECT cod3_alter('events', window_size => '2 min')");
	proxy.mend();
	assert.equal(whileUnread, "3 min");
	await becomes(shown, "2 min");
});

test("bars of two lengths are never drawn together", async () => {
	const steadily = (minutes) =>
		sql(`SELECT cod3_sync(); ${minutes.map(minuteOfEvents).join("")}`);
	steadily([6]);
	await apply("Slide", "2 min");
	steadily([7, 8]);
	await apply("Slide", "1 min");
	steadily([9]);
	await shows(timeline(), /600 rows from 2024-05-01 07:38:00.*length changed/);
	await becomes(bars, [1, 1, 1, 1]);

	for (const time of ["07:38", "07:36"]) {
		await back();
		await becomes(asOf, `2024-05-01 ${time}:00-02:30`);
	}
	await becomes(bars, [1]);
});

test("a daily pane is called by its day in UTC", async () => {
	sql(`CREATE TABLE days (day date, kind int);
		SELECT cod3_attach('days', window_by => 'day', window_size => '2 days', slide => '1 day',
			window_end => 'latest', fds => false);
		INSERT INTO days VALUES ('2024-05-01', 1); SELECT cod3_sync('days');
		INSERT INTO days VALUES ('2024-05-02', 1); SELECT cod3_sync('days')`);
	await page.getByLabel("Monitor", { exact: true }).selectOption("days");
	await shows(timeline(), /2 rows from 2024-05-01 UTC/);
	const days = timeline().locator(".chart text", { hasText: "2024" });
	await becomes(() => days.allTextContents(), ["2024-05-01", "2024-05-02"]);
	await back();
	await becomes(asOf, "2024-05-01 00:00:00+00");
});

test("no controls overlap or leave the screen of a phone", async () => {
	await page.setViewportSize({ width: 390, height: 800 });
	await becomes(
		() =>
			page
				.locator(":is(header, form) :is(a, button, input, select, h2, .tag)")
				.evaluateAll((all) => {
					const boxes = all.map((each) => each.getBoundingClientRect());
					const meet = (a, b) =>
						Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
						Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
					const isAmiss = (box) =>
						box.right > innerWidth ||
						boxes.some((other) => other !== box && meet(box, other));
					return [
						all.length > 20,
						...all.filter((_, i) => isAmiss(boxes[i])).map((each) => each.outerHTML),
					];
				}),
		[true],
	);
});

finish();
