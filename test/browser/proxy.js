// A slow or broken network between the browser and the program, alike for every browser.

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { cleanUp } from "./harness.js";

// Takes the address of a program that the test has started, and gives one that leads there.
export async function startProxy(address) {
	const target = new URL(address);
	const sockets = new Set();
	let latency = 0;
	let isCut = false;
	let held = null;

	// Each piece waits for the one before it, so a change of latency does not reorder them.
	function relay(from, to, gate) {
		let last = Promise.resolve();
		const later = (act) => {
			last = Promise.all([last, sleep(latency / 2), gate()]).then(act);
		};
		sockets.add(from);
		from.on("data", (piece) => later(() => to.write(piece)));
		from.on("error", () => to.destroy());
		from.on("close", () => sockets.delete(from) && later(() => to.end()));
	}

	const server = createServer((browser) => {
		if (isCut) return browser.resetAndDestroy();
		const program = connect(Number(target.port), target.hostname);
		let query;
		browser.on("data", (piece) => {
			query = /^POST \/query\/(\w+)/.exec(piece)?.[1] ?? query;
		});
		relay(browser, program, () => null);
		relay(program, browser, () => held?.queries.includes(query) && held.released);
	});

	function cut() {
		isCut = true;
		for (const socket of sockets) socket.destroy();
	}

	await once(server.listen(0, "127.0.0.1"), "listening");
	cleanUp(() => {
		cut();
		server.close();
	});
	return {
		address: Object.assign(new URL(address), { port: server.address().port }).href,
		cut,

		// Of a round trip, in milliseconds.
		delay(milliseconds) {
			latency = milliseconds;
		},

		// Keeps back the replies to some queries.
		hold(...queries) {
			held = { queries };
			held.released = new Promise((release) => Object.assign(held, { release }));
		},

		// Undoes all of those.
		mend() {
			held?.release();
			[latency, isCut, held] = [0, false, null];
		},
	};
}
