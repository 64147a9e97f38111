// How the dependencies have changed: their count, and the rows that broke some.

import { axis, Chart, tooltip } from "../chart.jsx";
import { count, counted, dateTime, moment } from "../format.js";
import { useColours, useQuery } from "../hooks.js";
import { Answer, Dependency, Panel } from "../parts.jsx";
import { RowPair } from "./evidence.jsx";

// The last count lasts until now.
function CountChart({ points, now }) {
	const colour = useColours();
	const data = [...points, [now, ...points.at(-1).slice(1)]].map(([time, ...rest]) => [
		Date.parse(time),
		...rest,
	]);
	const describe = ([{ value }]) =>
		`${dateTime(value[0])}: ${counted(value[1], "dependency", "dependencies")} in ${counted(value[2], "row")}`;
	const option = {
		grid: { left: 4, right: 16, top: 10, bottom: 4 },
		tooltip: tooltip(colour, "axis", describe),
		xAxis: axis(colour, { type: "time", splitNumber: 4, minInterval: 1000 }),
		yAxis: axis(colour, { type: "value", minInterval: 1, splitNumber: 3 }),
		series: {
			type: "line",
			step: "end",
			showSymbol: false,
			color: colour("accent"),
			areaStyle: { opacity: 0.12 },
			data: data.sort((a, b) => a[0] - b[0]),
		},
	};
	return <Chart label="The number of dependencies over time" option={option} />;
}

export function Counts({ subject, revision, monitor, now }) {
	const counts = useQuery("counts", subject, { every: 2000, revision });
	return (
		<Panel
			name="counts"
			title="Dependencies over time"
			note={monitor.fds != null && `${count(monitor.fds)} now`}
		>
			<Answer of={counts} empty="Nothing is recorded yet.">
				{(points) => <CountChart points={points} now={now} />}
			</Answer>
		</Panel>
	);
}

function Break({ of: { changed_at: time, evidence, total, broken, key }, open }) {
	const show = (fields) => <Dependency lhs={fields.slice(0, -1)} rhs={fields.at(-1)} />;
	const [smallest, ...others] = broken;
	return (
		<details open={open}>
			<summary>
				<time>{moment(time)}</time> {show(smallest)}{" "}
				{total > 1 && <span class="note">and {count(total - 1)} more</span>}
			</summary>
			{evidence && (
				<RowPair
					rows={evidence}
					keyFields={key}
					first={smallest}
					culprit={smallest.at(-1)}
				/>
			)}
			{others.length > 0 && (
				<p class="note">
					These two rows also broke{total > broken.length && ", among others"}:
				</p>
			)}
			{others.map((fields) => (
				<div key={fields}>{show(fields)}</div>
			))}
		</details>
	);
}

export function Breaks({ subject, revision }) {
	const breaks = useQuery("breaks", subject, { every: 3000, revision });
	return (
		<Panel name="breaks" title="Recent breaks" note="with the two rows that disagree">
			<Answer of={breaks} empty="No dependency has been broken lately.">
				{(list) =>
					list.map((each, i) => (
						<Break key={`${each.changed_at} ${each.broken}`} of={each} open={i === 0} />
					))
				}
			</Answer>
		</Panel>
	);
}
