// The diagram of tables: each with its identifier and the fields that refer to others.

import { Diagram, textWidth, useLayout } from "../diagram.jsx";
import { tableName } from "../format.js";
import { abridge } from "../values.js";
import { useIdentifier } from "./identifier.js";

const HEAD = 24;
const LINE = 18;
const MARGIN = 8;
const INDENT = 22;
const MOST_LETTERS = 44;

// The room for an identifier that is yet to be found.
const UNKNOWN_KEY = "x".repeat(18);

// The middle of a line.  The identifier's is line 0.
const lineY = (line) => HEAD + 2 + (line + 0.5) * LINE;

const lineOf = (reference) => reference.from_fields.join(", ");

// A box is sized before its identifier is found, so that nothing moves when it is.
function fitted(fields, width) {
	const whole = fields.join(", ");
	const rest = textWidth(whole) > width && fields.length > 1 ? ` +${fields.length - 1}` : "";
	let text = rest ? fields[0] : whole;
	for (let most = text.length; most > 4 && textWidth(text + rest) > width; most--)
		text = abridge(rest ? fields[0] : whole, [], most);
	return text + rest;
}

function TableBox({ table, name, lines, width, height, isChosen, onChoose }) {
	const { fields, lack } = useIdentifier(table.rel, table);
	const text = (whole, shown, y, kind, x = MARGIN) => (
		<text key={`${x} ${y}`} class={kind} x={x} y={y} dy="0.35em">
			<title>{whole}</title>
			{shown}
		</text>
	);
	function onKeyDown(event) {
		if (event.key !== "Enter" && event.key !== " ") return;
		event.preventDefault();
		onChoose();
	}
	return (
		// biome-ignore lint/a11y/useSemanticElements: SVG has no button
		<g
			class={`table ${isChosen ? "chosen" : ""} ${table.isOutside ? "outside" : ""}`}
			role="button"
			tabindex={0}
			aria-label={tableName(table.rel)}
			aria-pressed={isChosen}
			onClick={onChoose}
			onKeyDown={onKeyDown}
		>
			<rect width={width} height={height} rx="5" />
			<rect class="head" x="1" y="1" width={width - 2} height={HEAD - 1} rx="4" />
			{text(tableName(table.rel), name, HEAD / 2 + 1, "name")}
			{text("The identifier", "ID", lineY(0), "mark")}
			{text(
				lack ?? fields.join(", "),
				lack ?? fitted(fields, width - INDENT - 2 * MARGIN),
				lineY(0),
				lack ? "identifier unknown" : "identifier",
				MARGIN + INDENT,
			)}
			{lines.map((line, i) =>
				text(line, abridge(line, lines, MOST_LETTERS), lineY(i + 1), "referring"),
			)}
		</g>
	);
}

function sizeOf({ primary = [UNKNOWN_KEY] }, name, lines) {
	const texts = [name, ...lines.map((line) => abridge(line, lines, MOST_LETTERS))];
	const key = INDENT + textWidth(abridge(primary.join(", "), [], MOST_LETTERS));
	const width = Math.max(key, ...texts.map(textWidth)) + 2 * MARGIN;
	return { width, height: HEAD + (lines.length + 1) * LINE + 5 };
}

/**
 * Each arrow leaves from the line of its field.  "chosen" is a table's name or a reference's id.
 * @param {{tables: any[], references: import("./merge.js").Reference[], chosen: string | null,
 *   onChoose: (choice: string | null) => void}} props
 */
export function Tables({ tables, references, chosen, onChoose }) {
	const rels = tables.map(({ rel }) => rel);
	const wholeNames = rels.map(tableName);
	const names = wholeNames.map((name) => abridge(name, wholeNames, MOST_LETTERS));
	const linesOf = (rel, list) => [
		...new Set(list.filter((each) => each.from_rel === rel).map(lineOf)),
	];
	const endsOf = ({ from_rel, to_rel }) => ({
		from: rels.indexOf(from_rel),
		to: rels.indexOf(to_rel),
	});

	// Scores change as rows do, and the layout must not follow their order.
	const steady = [...references].sort((a, b) => a.id.localeCompare(b.id));
	const sizes = tables.map((table, i) => sizeOf(table, names[i], linesOf(table.rel, steady)));
	const layout = useLayout(sizes, steady.map(endsOf), { nodesep: 14, ranksep: 70 });

	// Fields are in the order of their targets, so that fewer arrows cross.
	const targetY = (reference) => layout.boxes[endsOf(reference).to].y;
	const ordered = [...steady].sort((a, b) => targetY(a) - targetY(b));
	const lines = rels.map((rel) => linesOf(rel, ordered));
	const arrows = steady.map((each) => {
		const ends = endsOf(each);
		const isChosen = [each.id, each.from_rel, each.to_rel].includes(chosen);
		return {
			...ends,
			fromY: lineY(lines[ends.from].indexOf(lineOf(each)) + 1),
			toY: HEAD / 2,
			class: `${each.declared ? "" : "dashed"} ${isChosen ? "chosen" : chosen ? "faded" : ""}`,
			title: `${lineOf(each)} → ${each.to_fields.join(", ")}`,
			onClick: () => onChoose(each.id),
		};
	});
	const wanted = references.find(({ id }) => id === chosen)?.from_rel ?? chosen;

	return (
		<Diagram
			label="Tables and references"
			layout={layout}
			arrows={arrows}
			greatestScale={1.25}
			inSight={chosen ? rels.indexOf(wanted) : undefined}
			onDismiss={() => onChoose(null)}
		>
			{tables.map((table, i) => (
				<TableBox
					key={table.rel}
					table={table}
					name={names[i]}
					lines={lines[i]}
					{...sizes[i]}
					isChosen={table.rel === chosen}
					onChoose={() => onChoose(table.rel)}
				/>
			))}
		</Diagram>
	);
}
