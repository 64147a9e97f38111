// The diagram of tables: each with its identifier and the fields that references join.

import { useEffect } from "preact/hooks";
import { Diagram, LETTER, useLayout } from "../diagram.jsx";
import { tableName } from "../format.js";
import { useQuery } from "../hooks.js";
import { abridge } from "../values.js";

const HEAD = 26;
const LINE = 20;
const MOST_LETTERS = 28;
const MOST_DETAILED = 24;

// The best identifier of the table's rows, and not of an array's elements.
export function useIdentifier(rel) {
	const query = useQuery("identifiers", { rel }, { scan: true });
	return { ...query, best: query.data?.page.find(({ features }) => !features.identifies) };
}

function identifierText({ best, data = null, error = null }, letters) {
	if (best) {
		const whole = best.fields.join(", ");
		const fits = best.fields.length === 1 || whole.length <= letters;
		return fits ? whole : `${best.fields[0]} +${best.fields.length - 1}`;
	}
	return error ? "not known" : data ? "none found" : "…";
}

// The identifier has the first line whether it is known yet or not, so that nothing moves.
function TableBox({ rel, lines, letters, width, height, chosen, onChoose }) {
	const identifier = identifierText(useIdentifier(rel), letters - 3);
	const text = (content, y, kind, indent = 0) => (
		<text key={`${kind} ${y}`} class={kind} x={8 + indent * LETTER} y={y}>
			<title>{content}</title>
			{abridge(content, [], letters - indent)}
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

function groupBy(list, keyOf) {
	const groups = new Map();
	for (const item of list) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
	return [...groups.values()];
}

const lineOf = (reference) => reference.from_fields.join(", ");

function sizeOf(rel, lines, least) {
	const longest = Math.max(...[tableName(rel), ...lines].map(({ length }) => length));
	const letters = Math.min(MOST_LETTERS, Math.max(least, longest));
	return { letters, width: letters * LETTER + 16, height: HEAD + (lines.length + 1) * LINE + 3 };
}

// With many references, boxes list no fields, and one arrow stands for all between two tables.
export function Tables({ tables, references, chosen, onChoose }) {
	const detailed = references.length <= MOST_DETAILED;
	const bundles = groupBy(references, (each) =>
		detailed ? each : `${each.from_rel} ${each.to_rel}`,
	);
	const linesOf = (rel, list) => [
		...new Set(list.filter((each) => detailed && each.from_rel === rel).map(lineOf)),
	];
	const endsOf = ({ from_rel, to_rel }) => ({
		from: tables.indexOf(from_rel),
		to: tables.indexOf(to_rel),
	});
	const sizes = tables.map((rel) => sizeOf(rel, linesOf(rel, references), detailed ? 21 : 14));
	const spacing = { nodesep: detailed ? 18 : 12, ranksep: tables.length > 8 ? 52 : 110 };
	const layout = useLayout(
		sizes,
		bundles.map(([first]) => endsOf(first)),
		spacing,
	);

	// Fields are in the order of their targets, so that fewer arrows cross.
	const targetY = (reference) => layout.boxes[endsOf(reference).to].y;
	const ordered = [...references].sort((a, b) => targetY(a) - targetY(b));
	const lines = tables.map((rel) => linesOf(rel, ordered));
	const arrows = bundles.map((bundle) => {
		const [first] = bundle;
		const ends = endsOf(first);
		const isChosen = bundle.includes(chosen) || [first.from_rel, first.to_rel].includes(chosen);
		return {
			...ends,
			fromY: HEAD + (lines[ends.from].indexOf(lineOf(first)) + 1.5) * LINE,
			toY: HEAD / 2,
			class: `${bundle.some((each) => each.declared) ? "" : "dashed"} ${isChosen ? "chosen" : ""}`,
			title: bundle
				.map((each) => `${lineOf(each)} → ${each.to_fields.join(", ")}`)
				.join("\n"),
			onClick: () => onChoose(first),
		};
	});

	useEffect(() => {
		document
			.querySelector(".diagram :is(.table.chosen, .link.chosen)")
			?.scrollIntoView({ block: "nearest" });
	}, [chosen?.join_sql]);

	return (
		<Diagram label="Tables and references" layout={layout} arrows={arrows} greatestScale={1.25}>
			{tables.map((rel, i) => (
				<TableBox
					key={rel}
					rel={rel}
					lines={lines[i]}
					{...sizes[i]}
					chosen={rel === chosen}
					onChoose={() => onChoose(rel)}
				/>
			))}
		</Diagram>
	);
}
