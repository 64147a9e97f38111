// The rules that a monitor checks, and their verdicts.

import { moment, percent, sentence } from "../format.js";
import { useQuery } from "../hooks.js";
import { Answer, Field, Panel, Table, Tag, Value } from "../parts.jsx";
import { RowPair } from "./history.jsx";

// A stored rule begins with its kind, unless it is a dependency.
export const kindOf = (rule) =>
	rule === "schema" ? rule : (/^([a-z_ ]+?) ?\(/.exec(rule)?.[1] ?? "dependency");

const blamesRows = (rule) => !["schema", "row_count", "fresh"].includes(kindOf(rule));

function Verdict({ of: { holds, rule } }) {
	if (holds === null) return <Tag>unknown</Tag>;
	if (holds) return <Tag tone="good">holds</Tag>;
	return <Tag tone="bad">{kindOf(rule) === "schema" ? "changed" : "broken"}</Tag>;
}

function SchemaChanges({ of: changes }) {
	return changes.map(({ field, type, change }) => (
		<div key={`${field} ${type}`}>
			<Field name={field} /> <span class="note">{change ? `${type}, ${change}` : type}</span>
		</div>
	));
}

// A value that is too long to show is absent from its row.
function Rows({ of: rows }) {
	const fields = [...new Set(rows.flatMap(Object.keys))];
	return (
		<Table columns={fields.map((name) => <Field key={name} name={name} />)}>
			{rows.map((row) => (
				<tr key={JSON.stringify(row)}>
					{fields.map((field) => (
						<td key={field}>
							{Object.hasOwn(row, field) && <Value of={row[field]} />}
						</td>
					))}
				</tr>
			))}
		</Table>
	);
}

function Evidence({ of: { rule, evidence } }) {
	const kind = kindOf(rule);
	if (!evidence || kind === "row_count") return null;
	if (kind === "schema") return <SchemaChanges of={evidence} />;
	if (kind === "dependency" || kind === "unique") return <RowPair rows={evidence} />;
	return <Rows of={evidence} />;
}

function Watch({ of: watch, onChoose }) {
	const { rule, filter, nulls } = watch;
	const facts = [
		filter && `where ${filter}`,
		watch.max_error > 0 && `allows ${percent(watch.max_error)}`,
		watch.error > 0 && `${percent(watch.error)} of rows`,
		watch.since && `since ${moment(watch.since)}`,
	];
	return (
		<details>
			<summary>
				<Verdict of={watch} /> <strong>{watch.name}</strong> <code>{rule}</code>{" "}
				<span class="note">{facts.filter(Boolean).join(", ")}</span>{" "}
				{watch.holds === false && blamesRows(rule) && (
					<button
						type="button"
						class="small"
						onClick={() => onChoose({ watch: watch.name, rule, nulls })}
					>
						Violations
					</button>
				)}
			</summary>
			<p class="note">{sentence(watch.reason ?? "nothing breaks it")}</p>
			<Evidence of={watch} />
		</details>
	);
}

export function Watches({ subject, onChoose }) {
	const watches = useQuery("watches", subject, { every: 2000 });
	return (
		<Panel name="watches" title="Watches">
			<Answer of={watches} empty="This monitor watches no rule. cod3_watch() adds one.">
				{(list) =>
					list.map((watch) => <Watch key={watch.name} of={watch} onChoose={onChoose} />)
				}
			</Answer>
		</Panel>
	);
}
