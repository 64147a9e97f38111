// The page's modules that need no browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { interval, measure, percent, steps } from "../../src/dashboard/page/format.js";
import { whyNotCurrent } from "../../src/dashboard/page/freshness.js";
import { parse } from "../../src/dashboard/page/json.js";
import { mergeReferences } from "../../src/dashboard/page/relationships/merge.js";
import { restAfter } from "../../src/dashboard/page/schedule.js";
import { simplify } from "../../src/dashboard/page/stream/simplify.js";
import { abridge, valueText } from "../../src/dashboard/page/values.js";

// Pairs that are not listed have a strength of 0.1, and fields a support of 1.
function draw(fields, strengths, supports = {}) {
	const { settled, groups, arrows } = simplify([...fields], {
		strengthOf: (a, b) => (a === b ? undefined : (strengths[a + b] ?? 0.1)),
		supportOf: (field) => supports[field] ?? 1,
		least: 0.9,
	});
	const name = (position) => groups[position].join("");
	return [...arrows.map(({ from, to }) => `${name(from)}>${name(to)}`), ...settled];
}

test("the graph joins equivalent fields, and leaves out what is implied", () => {
	assert.deepEqual(draw("abc", { ab: 1, bc: 0.95, ac: 1 }), ["a>b", "b>c"]);
	assert.deepEqual(draw("abc", { ab: 1, ba: 1, ac: 1, bc: 1 }), ["ab>c"]);
	assert.deepEqual(draw("abcde", { ab: 1, ae: 1, be: 1, ce: 1, de: 1 }), ["a>b", "e"]);
});

test("a rare field does not speak for common ones", () => {
	assert.deepEqual(draw("abc", { ab: 1, bc: 1, ac: 1 }, { b: 0.1 }), ["a>b", "a>c", "b>c"]);
	assert.deepEqual(draw("ab", { ab: 1, ba: 1 }, { b: 0.1 }), ["a>b", "b>a"]);
});

test("only none is 0% and only all is 100%", () => {
	assert.deepEqual([0, 1e-9, 0.0123, 0.5, 0.9951, 1 - 1e-9, 1].map(percent), [
		"0%",
		"<0.1%",
		"1.2%",
		"50%",
		"99.5%",
		">99.9%",
		"100%",
	]);
});

test("intervals and names are taken apart as the server writes them", () => {
	assert.deepEqual(["00:00:00.5", "01:30:00", "2 days", "1 day 100:00:05"].map(interval), [
		"0.5 s",
		"1 h 30 min",
		"2 days",
		"1 day 100 h 5 s",
	]);
	assert.deepEqual(steps('doc."a.\\"b"[*].c'), ["doc", '"a.\\"b"[*]', "c"]);
});

test("numbers keep every digit, and still compute", () => {
	const json = `[9007199254740993, -0.12345678901234567891, {"a": "\\" 9007199254740993"}]`;
	assert.equal(valueText(parse(json)), json);
	assert.equal(parse("[0.33333333333333333333]")[0] + 1, 4 / 3);
	assert.deepEqual(parse("[0.30000000000000004,1.0000000000000000]"), [0.1 + 0.2, 1]);
	assert.deepEqual(parse("[1,9007199254740993,319.2105263157894737,1e+300,2e-30]").map(measure), [
		"1",
		"9,007,199,254,740,993",
		"319.2",
		"1.000e+300",
		"2.000e-30",
	]);
});

test("text has quotes where some of it could not be seen", () => {
	assert.deepEqual(
		["New York", "東京", "", "Rome ", "a\nb", "a\u00a0b"].map((text) => valueText(text)),
		["New York", "東京", '""', '"Rome "', '"a\\nb"', '"a\\u00a0b"'],
	);
});

test("values that differ have different texts", () => {
	const values = [
		null,
		"null",
		"NULL",
		1,
		"1",
		'"1"',
		true,
		"true",
		[],
		"[]",
		"\u00e9",
		"e\u0301",
	];
	values.push("a b", "a\u2009b", "ab", "a\u200db", "a\\u200db");
	const texts = values.map((value) => valueText(value).normalize());
	assert.equal(new Set(texts).size, values.length);
	assert.ok(texts.every((text) => !/[\u2009\u200d]/.test(text)));
	assert.deepEqual([valueText("00184"), valueText("12", true)], ["00184", "12"]);
});

test("long texts stay different, and become short, wherever they differ", () => {
	for (const letter of ["a", "😀"]) {
		const base = letter.repeat(120);
		for (let at = 0; at <= base.length; at += letter.length) {
			const texts = ["😁", "😂", "😂x"].map(
				(odd) => base.slice(0, at) + odd + base.slice(at),
			);
			texts.push(base, `${base}!`);
			const cut = texts.map((text) => abridge(text, texts, 48));
			assert.equal(new Set(cut).size, texts.length, `${cut}`);
			assert.ok(
				cut.every((text) => text.length < 100 && text.isWellFormed()),
				`${cut}`,
			);
		}
	}
});

test("a kept reference replaces one that was read, but not one to a table that is not kept", () => {
	const pair = (field, to_rel) => ({
		from_rel: "a",
		from_fields: [field],
		to_rel,
		to_fields: ["id"],
	});
	const merged = mergeReferences({
		keptTables: ["a", "b"],
		kept: [pair("same", "b"), pair("gained", "b"), pair("outdone", "b")],
		read: [pair("same", "b"), pair("lost", "b"), pair("outdone", "c")],
		declared: [pair("same", "b"), pair("unread", "d")],
	});
	assert.deepEqual(
		merged.map(({ from_fields, to_rel, origin }) => `${from_fields} ${to_rel} ${origin}`),
		["same b kept", "gained b kept", "outdone c read", "unread d catalog"],
	);
});

test("a slow query rests, but not for a stall or a lock, and not without end", () => {
	const rest = (durations, error) => restAfter({ error }, durations, { every: 1500 });
	assert.deepEqual(
		[rest([9, 9]), rest([900, 800]), rest([9, 35000]), rest([35000, 35000])],
		[1500, 3200, 1500, 10000],
	);
	assert.equal(rest([5000, 5000], { code: "55P03" }), 1000);
});

test("a monitor is current only if it is live, has a worker and keeps up", () => {
	const why = (state, lag) => whyNotCurrent({ state, lag });
	assert.deepEqual(
		[why("live", 0), why("live", 9), why("live", 30), why("live", null), why("building", 0)],
		[null, null, "30.0 s behind", "has no worker", "building"],
	);
});
