// The Stream view: the profiler on the left, the analyzer on the right, and the timeline above.

import { useState } from "preact/hooks";
import { steps } from "../format.js";
import { whyNotCurrent } from "../freshness.js";
import { useChange, useChoice, useQuery } from "../hooks.js";
import { Failure } from "../monitors.jsx";
import { Empty } from "../parts.jsx";
import { Clusters } from "./clusters.jsx";
import { Controls, Sources } from "./controls.jsx";
import { Support } from "./fields.jsx";
import { Graph } from "./graph.jsx";
import { spanOf } from "./panes.js";
import { Query } from "./query.jsx";
import { Timeline } from "./timeline.jsx";

// A window would hide the older rows from a monitor's watches, so one with none is left as it is.
function NoPanes({ monitor: { rel, monitor, settings } }) {
	const literal = (text) => `'${text.replaceAll("'", "''")}'`;
	const by = settings.window_by;
	const call = by
		? `cod3_alter(${literal(rel)}, ${literal(monitor)}`
		: `cod3_attach(${literal(rel)}, ${literal(monitor === "stream" ? "panes" : "stream")}`;
	return (
		<Empty>
			<h2>This monitor has no panes</h2>
			<p>
				Give {by ? "it" : "another"} a window of time and a slide, and cod3 will profile the
				rows as a stream:
			</p>
			<pre>
				SELECT {call}, window_by =&gt; {literal(by ?? "a time field")},{"\n"}
				{"                  "}window_size =&gt; '10 min', slide =&gt; '1 min');
			</pre>
		</Empty>
	);
}

function Overseen({ monitor, alter, asOf, onAsOf }) {
	const subject = { rel: monitor.rel, monitor: monitor.monitor };
	const [clusterNumber, setClusterNumber] = useState(null);

	// A monitor that is being built would keep its readers waiting.
	const enabled = monitor.state !== "building";
	const args = { ...subject, as_of: asOf };
	const panes = useQuery("panes", subject, { enabled, every: 1000 });
	const open = panes.data?.findLast((pane) => pane.in_window);
	const slides = useQuery("slides", args, { enabled, revision: open ? spanOf(open) : null });

	// This is the slide that as_of picks.  Its record is final once a later one stands beside it.
	const slide = asOf && slides.data?.findLast((each) => spanOf(each).start <= Date.parse(asOf));
	const isFinal = Boolean(slide) && slide !== slides.data.at(-1);
	const options = { enabled, every: 1500, revision: isFinal ? slide : undefined };
	const support = useQuery("support", args, options);
	const profile = useQuery("clusters", args, options);
	const afds = useQuery("afds", args, options);
	const queries = useQuery("queries", args, options);
	const summary = useQuery("summary", args, options);

	const cluster = profile.data?.find((each) => each.cluster === clusterNumber);
	const columns = new Set(support.data?.map(({ field }) => steps(field)[0]));
	const groupBy = queries.data?.find(({ chosen }) => chosen)?.group_by ?? [];

	return (
		<div class={columns.size === 1 ? "overseen one-column" : "overseen"}>
			<div class="pace">
				<Timeline
					isBehind={whyNotCurrent(monitor) !== null}
					panes={panes}
					slides={slides.data ?? []}
					open={open}
					past={asOf && { asOf, slide, isFinal }}
					onAsOf={onAsOf}
				/>
				<Sources />
			</div>
			<Support
				support={support}
				cluster={cluster}
				settings={monitor.settings}
				alter={alter}
				onAll={() => setClusterNumber(null)}
			/>
			<Clusters profile={profile} chosen={cluster} onChoose={setClusterNumber} />
			<Graph afds={afds} support={support.data} cluster={cluster} groupBy={groupBy} />
			<Query queries={queries} summary={summary} />
		</div>
	);
}

export function Stream({ status, monitor }) {
	const [asOf, setAsOf] = useChoice("as_of");
	const change = useChange(() => {
		setAsOf(null);
		status.refresh();
	});

	// A change goes by the table's number, since its name may have passed to another by now.
	const target = { rel: `${monitor.oid}`, monitor: monitor.monitor };
	const alter = { ...change, send: (query, args) => change.send(query, { ...target, ...args }) };
	const failure = monitor.state === "failed" && <Failure of={monitor} />;

	if (!monitor.settings.slide) return failure || <NoPanes monitor={monitor} />;
	return (
		<>
			<Controls settings={monitor.settings} alter={alter} />
			{failure || <Overseen monitor={monitor} alter={alter} asOf={asOf} onAsOf={setAsOf} />}
		</>
	);
}
