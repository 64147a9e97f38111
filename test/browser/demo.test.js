// scripts/demo --dashboard, which has a server of its own.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { becomes, cleanUp, eventually, finish, openPage, panel } from "./harness.js";

async function find(stream, pattern) {
	const lines = [];
	for await (const line of createInterface(stream)) {
		if (pattern.test(line)) {
			stream.resume();
			return line.match(pattern)[1];
		}
		lines.push(line);
	}
	assert.fail(`the demo ended:\n${lines.join("\n")}`);
}

test("the demo goes on after its server restarts", async () => {
	const demo = spawn("scripts/demo", ["--dashboard"]);
	const ended = once(demo, "exit");
	cleanUp(() => demo.kill() && ended);
	const [address, folder] = await Promise.all([
		find(demo.stdout, /^(http:.*)/),
		find(demo.stderr, /psql -h (\S+)/),
	]);
	const ask = (query) =>
		execFileSync("psql", ["-XAt", "-h", folder, "-d", "postgres", "-c", query], {
			encoding: "utf8",
			stdio: "pipe",
		}).trim();
	const page = await openPage(`${address}#view=stream`);
	const edge = async () =>
		(await panel(page, "Rows a pane").textContent()).match(/ to ([\d: -]+)/)[1];
	await eventually(edge);

	// A server is restarted by its own user.
	const { uid, gid } = statSync(folder);
	const restart = ["restart", "-D", "data", "-l", "log", "-m", "fast"];
	execFileSync("pg_ctl", restart, { cwd: folder, uid, gid, stdio: "ignore" });

	const rowsSinceRestart = `SELECT count(*) > 0 FROM orchard
		WHERE cod3_time(doc->'at') > pg_postmaster_start_time()`;
	await becomes(() => ask(rowsSinceRestart), "t");
	const before = await edge();
	await eventually(async () => assert.notEqual(await edge(), before));
});

finish();
