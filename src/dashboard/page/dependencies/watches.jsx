// The rules that a monitor checks, and their verdicts.

import { moment, percent, sentence } from "../format.js";
import { useQuery } from "../hooks.js";
import { Answer, Field, Panel, Tag } from "../parts.jsx";
import { RowPair } from "./history.jsx";

function Verdict({ of: { holds, rule } }) {
	if (holds === null) return <Tag>unknown</Tag>;
	if (holds) return <Tag tone="good">holds</Tag>;
	return <Tag tone="bad">{rule === "schema" ? "changed" : "broken"}</Tag>;
}

function Evidence({ of: { rule, evidence } }) {
	if (!evidence) return null;
	if (rule !== "schema") return <RowPair rows={evidence} />;
	return evidence.map(({ field, type }) => (
		<div key={`${field} ${type}`}>
			<Field name={field} /> <span class="note">{type}</span>
		</div>
	));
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
				{watch.holds === false && rule !== "schema" && (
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
