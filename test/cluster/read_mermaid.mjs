// Prints as JSON what Mermaid's parser finds in the diagram on standard input.
// The argument is a folder in which npm has installed mermaid and jsdom.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const require = createRequire(resolve(process.argv[2], "package.json"));

// Mermaid looks for a document as it is loaded.
globalThis.window = new (require("jsdom").JSDOM)().window;
globalThis.document = window.document;
const { default: mermaid } = await import(require.resolve("mermaid"));

// Until it draws a diagram, Mermaid keeps each "#code;" in a form of its own.
const decoded = (text) => text.replace(/\uFB02\xB0\xB0(\d+)\xB6\xDF/g, (_, code) => String.fromCodePoint(code));

mermaid.initialize({});
const { db } = await mermaid.mermaidAPI.getDiagramFromText(readFileSync(0, "utf8"));
const entities = [...db.getEntities().values()];
const labels = new Map(entities.map(({ id, label }) => [id, decoded(label)]));

console.log(
	JSON.stringify({
		entities: entities.map(({ id, attributes }) => [
			labels.get(id),
			...attributes.map(({ name, comment }) => decoded(comment || name)),
		]),
		links: db.getRelationships().map(({ entityA, entityB }) => [labels.get(entityA), labels.get(entityB)]),
	}),
);
