// The rules that a monitor checks, and their verdicts.

import { useState } from "preact/hooks";
import { moment, percent, sentence } from "../format.js";
import { Verdict } from "../health/rules.jsx";
import { Answer, Panel } from "../parts.jsx";
import { Evidence, kindOf } from "./evidence.jsx";

/** @type {(rule: string) => boolean} */
export const blamesRows = (rule) => !["schema", "row_count", "fresh"].includes(kindOf(rule));

function Watch({ of: watch, monitor, onChoose }) {
	const [isOpen, setOpen] = useState(false);
	const { rule, filter, nulls } = watch;
	const facts = [
		filter && `where ${filter}`,
		watch.max_error > 0 && `allows ${percent(watch.max_error)}`,
		watch.error > 0 && `${percent(watch.error)} of rows`,
		watch.since && `since ${moment(watch.since)}`,
	];
	return (
		<details onToggle={(event) => setOpen(event.currentTarget.open)}>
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
			{isOpen && <Evidence of={watch} monitor={monitor} />}
		</details>
	);
}

export function Watches({ of: watches, monitor, onChoose }) {
	return (
		<Panel name="watches" title="Watches">
			<Answer of={watches} empty="This monitor watches no rule. cod3_watch() adds one.">
				{(list) =>
					list.map((watch) => (
						<Watch key={watch.name} of={watch} monitor={monitor} onChoose={onChoose} />
					))
				}
			</Answer>
		</Panel>
	);
}
