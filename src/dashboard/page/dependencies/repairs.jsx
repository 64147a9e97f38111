// The repairs that cod3 suggests, by kind.

import { count, percent } from "../format.js";
import { CopySql, Field, RowKey, Table, Value } from "../parts.jsx";

// Those that are least likely to change a meaning come first.
const kinds = {
	format: ["Formats", "the right value, written unlike its field"],
	placeholder: ["Placeholders", "a stand-in for no value"],
	spelling: ["Spellings", "another spelling of its group's value"],
	missing: ["Missing values", "no value, though its group has one"],
	value: ["Other values", "read these first, since a rare true value can look like a mistake"],
};

function Repair({ of: repair, keys }) {
	const pair = [repair.found, repair.suggested];
	return (
		<tr title={repair.rule == null ? undefined : `By the rule ${repair.rule}`}>
			<td>
				<RowKey of={repair.row_key} among={keys} />
			</td>
			<td>
				<Field name={repair.field} />
			</td>
			<td class="flawed">
				<Value of={repair.found} among={pair} written />
			</td>
			<td class="mended">
				<Value of={repair.suggested} among={pair} written />
			</td>
			<td class="number">{percent(repair.confidence)}</td>
			<td class="number">
				<CopySql sql={repair.statement}>Copy UPDATE</CopySql>
			</td>
		</tr>
	);
}

function Kind({ kind, total, repairs }) {
	const [title, meaning] = kinds[kind] ?? [kind, ""];
	const statements = [...new Set(repairs.flatMap(({ statement }) => statement ?? []))];
	const keys = repairs.map(({ row_key }) => row_key);
	return (
		<>
			<tr class="kind" data-kind={kind}>
				<th colSpan={6}>
					{statements.length > 1 && (
						<CopySql sql={statements.join(";\n")}>
							Copy these {count(statements.length)}
						</CopySql>
					)}
					<strong>{title}</strong>{" "}
					{total > repairs.length && `the ${count(repairs.length)} surest of `}
					{count(total)} <span class="note">· {meaning}</span>
				</th>
			</tr>
			{repairs.map((repair, i) => (
				<Repair key={i} of={repair} keys={keys} />
			))}
		</>
	);
}

/** @param {{of: {kinds: Record<string, number>, page: any[]}}} props */
export function Repairs({ of: { kinds: totals, page } }) {
	const present = [...new Set([...Object.keys(kinds), ...Object.keys(totals)])].filter(
		(kind) => totals[kind] > 0,
	);
	function jumpTo(kind, { currentTarget }) {
		const content = currentTarget.closest(".content");
		const heading = content.querySelector(`[data-kind="${kind}"]`);
		const covered = content.querySelector("th").offsetHeight;
		content.scrollBy(
			0,
			heading.getBoundingClientRect().top - content.getBoundingClientRect().top - covered,
		);
	}
	return (
		<>
			{present.length > 1 && (
				<p class="buttons">
					{present.map((kind) => (
						<button
							key={kind}
							type="button"
							class="small"
							onClick={(event) => jumpTo(kind, event)}
						>
							{kinds[kind]?.[0] ?? kind} ({count(totals[kind])})
						</button>
					))}
				</p>
			)}
			<Table columns={["Row", "Field", "Found", "Suggested", ["Confidence", "number"], ""]}>
				{present.map((kind) => (
					<Kind
						key={kind}
						kind={kind}
						total={totals[kind]}
						repairs={page.filter((repair) => repair.kind === kind)}
					/>
				))}
			</Table>
		</>
	);
}
