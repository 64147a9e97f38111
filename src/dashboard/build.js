// Usage: node build.js OUTPUT.c
//
// Bundles the page with its libraries into one HTML document, and writes it and the queries as C.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const read = (path) => readFileSync(path, "utf8");

function bundle(entry) {
	const { outputFiles, metafile } = buildSync({
		entryPoints: [entry],
		bundle: true,
		minify: true,
		write: false,
		metafile: true,
		legalComments: "none",
		jsx: "automatic",
		jsxImportSource: "preact",
		target: ["chrome112", "firefox117", "safari16.5"],
	});
	return { text: outputFiles[0].text, inputs: Object.keys(metafile.inputs) };
}

// Every copy of the page carries the libraries, and so their licences too.
function licences(inputs) {
	const folders = inputs.map((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0]);
	const texts = [...new Set(folders.filter(Boolean))].sort().flatMap((folder) =>
		readdirSync(folder)
			.filter((name) => /^(LICENSE|NOTICE)(\.txt|\.md)?$/.test(name))
			.map(
				(name) =>
					`${JSON.parse(read(`${folder}/package.json`)).name}: ${name}\n\n${read(`${folder}/${name}`)}`,
			),
	);
	return texts.join("\n\n").replace(/--+/g, "-");
}

// The policy lets the page run its own script and style, and reach nothing but its own server.
function page() {
	const script = bundle("page/main.jsx");
	const style = bundle("page/style/all.css");
	const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
	const parts = {
		policy:
			`default-src 'none'; script-src ${hash(script.text)}; style-src ${hash(style.text)}; ` +
			"connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'",
		style: `<style>${style.text}</style>`,
		script: `<script>${script.text}</script>\n<!--\n${licences(script.inputs)}-->`,
	};
	return read("page/index.html")
		.split("<!-- snapshot -->")
		.map((half) =>
			half.replace(/<!-- (style|script) -->|@(policy)@/g, (_, a, b) => parts[a ?? b]),
		);
}

// A statement begins with "-- query: NAME" or "-- followup: NAME", and ends at the next one.
// It keeps that line, by which the query "progress" finds it in pg_stat_activity.
function queries() {
	const found = {};
	for (const file of readdirSync("queries").sort()) {
		const [, ...parts] = read(`queries/${file}`).split(/^-- (query|followup): (\w+)\n/m);
		for (let i = 0; i < parts.length; i += 3) {
			const [kind, name, sql] = parts.slice(i, i + 3);
			if (found[name]?.[kind]) throw new Error(`${file} has a second ${kind} "${name}"`);
			found[name] = { ...found[name], [kind]: `-- ${kind}: ${name}\n${sql.trim()}` };
		}
	}
	return Object.entries(found);
}

// Bytes, since a compiler need not accept long string literals.
const initializer = (text) => `{${[...new Int8Array(Buffer.from(text)), 0].join(",")}}`;
const literal = (text) => (text === undefined ? "0" : `(const char[])${initializer(text)}`);

const [head, tail] = page();
const rows = queries().map(
	([name, { query, followup }]) => `{"${name}", ${literal(query)}, ${literal(followup)}},`,
);
writeFileSync(
	process.argv[2],
	`#include "assets.h"
const char page_head[] = ${initializer(head)};
const char page_tail[] = ${initializer(tail)};
const Query queries[] = {\n${rows.join("\n")}\n{0}};
`,
);
