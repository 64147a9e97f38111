// The keys of conflicting rows are looked up by a generated statement.  It must find them whatever the
// names and types, and run none of the owner's code as the role that looks.

import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, createRole, finish, MARKUP, openView, panel, shows, sql } from "./harness.js";

let page;

// A type, and two values of it.  Rows 1 and 3 have the first, and row 2 the second.
const columns = {
	"a domain": ["code", "'A'", "'B'"],
	"an array of a domain": ["code[]", "'{A}'", "'{B}'"],
	"a composite": ["coded", "'(A)'", "'(B)'"],
	"an enum": ["mood", "'calm'", "'glad'"],
	"a point": ["point", "'(1,2)'", "'(2,1)'"],
	"a real": ["real", "0.1", "0.2"],
	"a time": ["timestamptz", "'2024-05-01 10:00:00.5+02'", "'2024-05-01'"],
	"a padded text": ["char(4)", "'ab'", "'cd'"],
	"a scalar document": ["json", `'"x"'`, `'"y"'`],
	[`%s 'x' "y" \\ a.b ${MARKUP}`]: ["text", `'%L '' \\ ]]> &'`, "''"],
};
const literal = (text) => `'${text.replaceAll("'", "''")}'`;
const identifier = (name) => `"${name.replaceAll('"', '""')}"`;
const each = (write) => Object.entries(columns).map(([name, column]) => write(name, column));

const setup = (owner) => `
	GRANT CREATE ON SCHEMA public TO ${owner};
	SET ROLE ${owner};
	CREATE FUNCTION as_owner() RETURNS bool LANGUAGE plpgsql AS $$
	BEGIN
		ASSERT current_user = '${owner}', 'the code of the owner runs as ' || current_user;
		RETURN true;
	END $$;
	CREATE DOMAIN code AS text CHECK (as_owner());
	CREATE TYPE coded AS (code code);
	CREATE TYPE mood AS ENUM ('calm', 'glad', 'sad');
	CREATE FUNCTION mood_json(mood) RETURNS json RETURN to_json(as_owner());
	CREATE CAST (mood AS json) WITH FUNCTION mood_json;

	CREATE TABLE "odd %s" (id int PRIMARY KEY, ${each((name, [type]) => `${identifier(name)} ${type}`)});
	INSERT INTO "odd %s" VALUES ${[1, 2, 1].map((value, i) => `(${i + 1}, ${each((_, column) => column[value])})`)};
	SELECT cod3_attach('"odd %s"', fds => false);
	${each((name) => `SELECT cod3_watch('"odd %s"', ${literal(name)}, ${literal(`unique(${JSON.stringify(name)})`)});`).join("")}

	CREATE TABLE people (mood mood PRIMARY KEY, desk int);
	INSERT INTO people VALUES ('calm', 1), ('glad', 1), ('sad', 2);
	SELECT cod3_attach('people', fds => false, filter => 'desk > 0');
	SELECT cod3_watch('people', 'desks', 'unique(desk)');
	SELECT cod3_sync()`;

const watch = (name) =>
	panel(page, "Watches").locator("details", { has: page.getByText(name, { exact: true }) });
const keys = (name) => async () =>
	(await watch(name).locator("th").allTextContents()).slice(1).sort();

test("are found for columns of any type and name", async () => {
	page = await openView("dependencies", setup(createRole()));
	for (const name of Object.keys(columns)) {
		await watch(name).locator("summary strong").click();
		await becomes(keys(name), ["id 1", "id 3"]);
	}
});

test("are written without the owner's cast", async () => {
	await page.getByLabel("Monitor").selectOption("people");
	await watch("desks").locator("summary strong").click();
	await page.getByRole("button", { name: "Search the table for these rows" }).click();
	await becomes(keys("desks"), ["mood calm", "mood glad"]);
});

test("say that they are old, if the table is only searched on request", async () => {
	sql("DELETE FROM people WHERE mood = 'sad'");
	sql("UPDATE people SET mood = 'sad' WHERE mood = 'calm'; SELECT cod3_sync()");
	await shows(watch("desks"), /Rows have changed since/);
	await watch("desks").getByRole("button", { name: "Search again" }).click();
	await becomes(keys("desks"), ["mood glad", "mood sad"]);
	assert.doesNotMatch(await watch("desks").textContent(), /Rows have changed/);
});

finish();
