// The command line, and which requests the program answers.

import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import {
	createDatabase,
	database,
	finish,
	openPage,
	runDashboard,
	shows,
	sql,
	startDashboard,
} from "./harness.js";

let address;

// Always goes to our own program, whatever the headers say.
async function send(path, { method = "POST", body, ...headers } = {}) {
	const Authorization = `Bearer ${address.searchParams.get("token")}`;
	const sent = request(new URL(path, address), {
		method,
		agent: false,
		headers: { Authorization, ...headers },
	});
	const [response] = await once(sent.end(body), "response");
	return { status: response.statusCode, body: await text(response) };
}

const statusOf = async (path, options) => (await send(path, options)).status;

function assertFails(args, status, message) {
	const result = runDashboard(args);
	assert.match(result.stderr, message);
	assert.equal(result.status, status);
}

test("prints an address on loopback, with a new token each run", async () => {
	createDatabase(`CREATE SCHEMA "odd ' schema"; CREATE EXTENSION cod3 SCHEMA "odd ' schema"`);
	const runs = [await startDashboard(), await startDashboard()];
	for (const run of runs)
		assert.match(run.address, /^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{32}$/);
	assert.notEqual(runs[0].address.slice(-32), runs[1].address.slice(-32));
	address = new URL(runs[0].address);
});

test("has --help and --version", () => {
	const version = sql("SELECT extversion FROM pg_extension WHERE extname = 'cod3'");
	assert.equal(runDashboard(["--version"]).stdout, `cod3-dashboard ${version}\n`);
	assert.match(runDashboard(["--help"]).stdout, /--export=FILE/);
});

test("takes psql's options, connection strings and variables", () => {
	const { PGHOST, PGPORT } = process.env;
	const ways = [
		[
			["-h", PGHOST, "-p", PGPORT, "-U", "postgres", "-w", "-d", database],
			{ PGHOST: "/nonexistent", PGUSER: "nobody" },
		],
		[[database, "postgres"], { PGUSER: "nobody" }],
		[[`postgresql:///${database}?host=${PGHOST}`], { PGHOST: "/nonexistent" }],
		[[], { PGDATABASE: database }],
	];
	for (const [args, env] of ways) {
		const { stdout, stderr } = runDashboard(["--export=-", ...args], env);
		assert.ok(stdout.includes(`"database": "${database}"`), stderr);
	}
});

test("says what is wrong with a command line", () => {
	assertFails(["--bogus"], 1, /Try "cod3-dashboard --help"/);
	assertFails(["a", "b", "c"], 1, /too many command-line arguments \(first is "c"\)/);
	for (const listen of ["", "localhost", ":80", "65536", "::1", "localhost:8o"])
		assertFails(["--listen", listen], 1, /--listen takes a port/);
	assertFails(["--listen", address.host, database], 1, /could not listen on port \d+ .* in use/);
	assertFails(["--sources", "nothing", database], 1, /relation "nothing" does not exist/);
	assertFails(["--export", "/nonexistent/report.html", database], 1, /could not write file/);
	assertFails(["--export", "-", "template1"], 1, /has no extension "cod3"/);
	assertFails(["no_such_database"], 2, /database "no_such_database" does not exist/);
});

test("refuses a missing or wrong token", async () => {
	const token = address.searchParams.get("token");
	assert.equal(await statusOf("/query/monitors"), 200);
	for (const wrong of ["", token.slice(1), `${token}0`, "0".repeat(32)]) {
		assert.equal(await statusOf("/query/monitors", { Authorization: `Bearer ${wrong}` }), 403);
		assert.equal(await statusOf(`/?token=${wrong}`, { method: "GET" }), 403);
	}
	assert.equal(await statusOf(`/query/monitors?token=${token}`, { Authorization: "" }), 403);

	const page = await openPage(`${address.origin}/?token=wrong`);
	await shows(page.locator("body"), /^The token is missing or wrong/);
});

test("refuses other host names and other sites, but not a tunnel's port", async () => {
	for (const Host of ["other.invalid", "localhost.invalid", "127.0.0.1.invalid:80"])
		assert.equal(await statusOf("/query/monitors", { Host }), 403);
	for (const Origin of ["http://other.invalid", "null", "http://127.0.0.1:1"])
		assert.equal(await statusOf("/query/monitors", { Origin }), 403);
	for (const Host of ["localhost:8080", "[::1]:8080"])
		assert.equal(await statusOf("/query/monitors", { Host, Origin: `http://${Host}` }), 200);
});

test("runs only its own queries, and takes arguments as values", async () => {
	const errorOf = async (body) => JSON.parse((await send("/query/counts", { body })).body).error;
	assert.equal(await statusOf("/query/other"), 404);
	assert.equal(await statusOf("/query/alter", { method: "GET" }), 404);
	assert.equal(await statusOf("/query/counts", { body: " ".repeat(300000) }), 413);
	assert.equal((await errorOf("not json")).code, "22P02");
	assert.equal((await errorOf(Buffer.from([0x22, 0xff, 0x22]))).code, "22021");

	sql("CREATE TABLE t (a int)");
	const { message } = await errorOf(
		JSON.stringify({ rel: "public.t", monitor: "it's; \\ @extschema@" }),
	);
	assert.match(message, /no monitor "it's; \\ @extschema@"/);
});

finish();
