// The diagram of 33 tables: that it can be read, moved about in and chosen from.

import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, eventually, finish, openView, panel, shows } from "./harness.js";

let page;

const LONG = "of_the_quarterly_regional_sales_summary_by_store";
const twins = [`north_${LONG}`, `south_${LONG}`, `${LONG}_a_archive`, `${LONG}_b_archive`];
const names = [...Array(28).keys()]
	.map((n) => `t${n}`)
	.concat(twins, "東京都の倉庫と在庫の一覧表の控えの写し");

// Each table refers to two earlier ones, by fields that are named after them.
const tables = names.map((name, n) => {
	const targets = n === 0 ? [] : new Set([Math.floor((n - 1) / 2), Math.floor((n - 1) / 5)]);
	const fields = [...targets].map((target) => `, to_t${target} int REFERENCES t${target}`);
	return `CREATE TABLE "${name}" (id int PRIMARY KEY ${fields.join("")});`;
});

const frame = () => page.locator(".diagram figure");
const box = (name) => frame().getByRole("button", { name, exact: true });
const scroll = () => frame().evaluate((it) => [it.scrollLeft, it.scrollTop]);
const chosen = () => page.locator(".diagram .chosen").count();
const textSize = () => page.locator(".diagram svg").evaluate((svg) => 12 * svg.getScreenCTM().a);

async function scales(change, action) {
	const before = await textSize();
	await action();
	await eventually(async () => assert.equal(Math.sign((await textSize()) - before), change));
}

test("opens with text that can be read", async () => {
	page = await openView("relationships", tables.join(""));
	await becomes(() => page.locator(".diagram .table").count(), 33);
	assert.ok((await textSize()) >= 11);
});

test("each arrow leaves from the line of its field", async () => {
	const starts = await page.locator(".diagram .link").evaluateAll((links) => {
		const lines = [...document.querySelectorAll(".diagram text")];
		return links.map((link) => {
			const path = link.querySelector("path");
			const { x, y } = path.getPointAtLength(0);
			const start = new DOMPoint(x, y).matrixTransform(path.getScreenCTM());
			const line = lines.find((text) => {
				const { top, bottom } = text.getBoundingClientRect();
				const { left, right } = text.parentElement.firstChild.getBoundingClientRect();
				return (
					top < start.y && start.y < bottom && left - 2 < start.x && start.x < right + 2
				);
			});
			return [link.firstChild.textContent.split(" ")[0], line?.lastChild.textContent];
		});
	});
	assert.ok(starts.length > 50);
	for (const [field, line] of starts) assert.equal(line, field);
});

test("long names stay apart, and within their boxes", async () => {
	const drawn = await page
		.locator(".diagram .name")
		.evaluateAll((all) =>
			all.map((name) => [
				name.lastChild.textContent,
				name.getBoundingClientRect().right <
					name.parentElement.firstChild.getBoundingClientRect().right,
			]),
		);
	assert.equal(new Set(drawn.map(([text]) => text)).size, 33);
	assert.deepEqual(
		drawn.filter(([, fits]) => !fits),
		[],
	);
});

test("zooms by its buttons, and can show all", async () => {
	await scales(-1, () => page.getByLabel("Show all").click());
	const overflow = (it) => it.scrollWidth - it.clientWidth + it.scrollHeight - it.clientHeight;
	assert.equal(await frame().evaluate(overflow), 0);
	await scales(1, () => page.getByLabel("Zoom in").click());
	await scales(-1, () => page.getByLabel("Zoom out").click());
});

test("zooms and pans by keys", async () => {
	await frame().focus();
	while ((await textSize()) < 16) await scales(1, () => page.keyboard.press("+"));
	await scales(-1, () => page.keyboard.press("-"));
	const [, top] = await scroll();
	await page.keyboard.press("ArrowUp");
	await eventually(async () => assert.ok((await scroll())[1] < top));
});

test("zooms about the pointer, and a drag pans and chooses nothing", async () => {
	const middle = async () => {
		const { x, y, width, height } = await box("t2").boundingBox();
		return [x + width / 2, y + height / 2];
	};
	const isAt = (x, y) =>
		eventually(async () => {
			const now = await middle();
			assert.ok(Math.hypot(now[0] - x, now[1] - y) < 4, `${now} is not ${[x, y]}`);
		});
	await box("t2").evaluate((it) => it.scrollIntoView({ block: "center", inline: "center" }));
	await box("t2").hover();
	const [x, y] = await middle();
	await page.keyboard.down("Control");
	await scales(1, () => page.mouse.wheel(0, -100));
	await page.keyboard.up("Control");
	await isAt(x, y);

	await page.mouse.down();
	await page.mouse.move(x + 40, y + 30, { steps: 3 });
	await page.mouse.up();
	await isAt(x + 40, y + 30);
	assert.equal(await chosen(), 0);
});

// Only Chromium's own protocol can press two fingers, so these events are made in the page.
test("zooms by a pinch", async () => {
	const touch = (type, span) =>
		frame().evaluate(
			(it, [type, span]) => {
				const touches = [-span, span].map((shift) => ({
					clientX: 400 + shift,
					clientY: 400,
				}));
				it.dispatchEvent(Object.assign(new Event(type), { touches }));
			},
			[type, span],
		);
	await touch("touchstart", 100);
	await scales(-1, () => touch("touchmove", 50));
	await scales(1, () => touch("touchmove", 60));
});

test("a choice is undone by a second click, Escape, Clear or a click on nothing", async () => {
	await page.getByLabel("Show all").click();
	for (const undo of [
		() => box("t2").click(),
		() => page.keyboard.press("Escape"),
		() => page.getByRole("button", { name: "Clear" }).click(),
		() => frame().click({ position: { x: 3, y: 3 } }),
	]) {
		await box("t2").press("Enter");
		await shows(panel(page, "Evidence"), /identifiers of t2/);
		await undo();
		await becomes(chosen, 0);
		await shows(panel(page, "Evidence"), /Choose a table/);
	}
});

finish();
