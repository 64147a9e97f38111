// The rules that a monitor checks, and their verdicts.

import { moment, percent, sentence } from "../format.js";
import { useQuery } from "../hooks.js";
import { Answer, Panel, Tag } from "../parts.jsx";
import { RowPair } from "./history.jsx";

function Watch({ of: watch, onChoose }) {
	const { rule, filter, nulls, holds, evidence } = watch;
	const [tone, verdict] =
		holds === null ? ["plain", "unknown"] : holds ? ["good", "holds"] : ["bad", "broken"];
	const facts = [
		watch.error > 0 && `${percent(watch.error)} of rows`,
		watch.since && `since ${moment(watch.since)}`,
	];
	return (
		<details>
			<summary>
				<Tag tone={tone}>{verdict}</Tag> <strong>{watch.name}</strong> <code>{rule}</code>{" "}
				<span class="note">{facts.filter(Boolean).join(", ")}</span>{" "}
				{holds === false && rule !== "schema" && (
					<button
						type="button"
						class="small"
						onClick={() => onChoose({ rule, filter, nulls })}
					>
						Violations
					</button>
				)}
			</summary>
			<p class="note">
				{watch.reason && sentence(watch.reason)} It covers{" "}
				{filter ? `the rows where ${filter}` : "all rows"}, and allows{" "}
				{watch.max_error > 0
					? `${percent(watch.max_error)} of them to break it`
					: "no exception"}
				.
			</p>
			{Array.isArray(evidence) && evidence.length === 2 && <RowPair rows={evidence} />}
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
