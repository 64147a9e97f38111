// The diagram of tables: each with its identifier and the fields that references join.

import { Diagram, LETTER } from "../diagram.jsx";
import { shorten, tableName } from "../format.js";
import { useQuery } from "../hooks.js";

const HEAD = 26;
const LINE = 20;
const LEAST_LETTERS = 18;
const MOST_LETTERS = 28;

// The best identifier of the table's rows, and not of an array's elements.
export function useIdentifier(rel) {
	const query = useQuery("identifiers", { rel }, { scan: true });
	return { ...query, best: query.data?.find(({ features }) => !features.identifies) };
}

function identifierText({ best, data, error }) {
	if (best) return best.fields.join(", ");
	return error ? "not known" : data ? "none found" : "…";
}

// The identifier has the first line whether it is known yet or not, so that nothing moves.
function TableBox({ rel, lines, letters, width, height, chosen, onChoose }) {
	const identifier = identifierText(useIdentifier(rel));
	const text = (content, y, kind, indent = 0) => (
		<text key={`${kind} ${y}`} class={kind} x={8 + indent * LETTER} y={y}>
			<title>{content}</title>
			{shorten(content, letters - indent)}
		</text>
	);
	return (
		// biome-ignore lint/a11y/noStaticElementInteractions: the list of tables does the same
		<g class={chosen ? "table chosen" : "table"} onClick={onChoose}>
			<rect width={width} height={height} rx="5" />
			<rect class="head" x="1" y="1" width={width - 2} height={HEAD - 1} rx="4" />
			{text(tableName(rel), 18, "name")}
			{text("ID", HEAD + 15, "mark")}
			{text(identifier, HEAD + 15, "identifier", 3)}
			{lines.map((line, i) => text(line, HEAD + 15 + (i + 1) * LINE))}
		</g>
	);
}

export function Tables({ tables, references, chosen, onChoose }) {
	const lines = new Map(tables.map((rel) => [rel, []]));
	function heightOf(rel, fields) {
		const own = lines.get(rel);
		const line = fields.join(", ");
		if (!own.includes(line)) own.push(line);
		return HEAD + (own.indexOf(line) + 1.5) * LINE;
	}

	const arrows = references.map((reference) => ({
		from: tables.indexOf(reference.from_rel),
		to: tables.indexOf(reference.to_rel),
		fromY: heightOf(reference.from_rel, reference.from_fields),
		toY: HEAD / 2,
		class: `${reference.declared ? "" : "dashed"} ${reference === chosen ? "chosen" : ""}`,
		title: `${reference.from_fields.join(", ")} → ${reference.to_fields.join(", ")}`,
		onClick: () => onChoose(reference),
	}));
	const boxes = tables.map((rel) => {
		const longest = Math.max(
			...[tableName(rel), ...lines.get(rel)].map(({ length }) => length),
		);
		const letters = Math.min(MOST_LETTERS, Math.max(LEAST_LETTERS, longest));
		const size = {
			width: letters * LETTER + 16,
			height: HEAD + (lines.get(rel).length + 1) * LINE + 3,
		};
		const props = { rel, lines: lines.get(rel), letters, chosen: rel === chosen, ...size };
		return {
			...size,
			content: <TableBox key={rel} {...props} onChoose={() => onChoose(rel)} />,
		};
	});
	return (
		<Diagram
			label="Tables and references"
			boxes={boxes}
			arrows={arrows}
			spacing={{ nodesep: 16, ranksep: 56 }}
		/>
	);
}
