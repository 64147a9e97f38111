// The Dependencies view.

import { useState } from "preact/hooks";
import { useQuery } from "../hooks.js";
import { Empty, Panel } from "../parts.jsx";
import { Breaks, Counts } from "./history.jsx";
import { List } from "./list.jsx";
import { Rules } from "./rules.jsx";
import { Watches } from "./watches.jsx";

function Discovered({ subject, monitor, now }) {
	const props = { subject, revision: monitor.published_at };
	if (monitor.settings.fds && monitor.published_at)
		return (
			<>
				<Counts {...props} monitor={monitor} now={now} />
				<List {...props} />
				<Breaks {...props} />
			</>
		);
	return (
		<Panel name="counts" title="All dependencies">
			<Empty>
				{monitor.settings.fds
					? "They will appear when the monitor has been built."
					: "This monitor keeps none. To turn discovery on, call cod3_alter() with fds => true."}
			</Empty>
		</Panel>
	);
}

export function Dependencies({ status, monitor }) {
	const subject = { rel: monitor.rel, monitor: monitor.monitor };
	const [chosen, setChosen] = useState(null);
	const watches = useQuery("watches", subject, { every: 2000 });
	return (
		<>
			<Watches of={watches} monitor={monitor} onChoose={setChosen} />
			<Rules
				subject={subject}
				monitor={monitor}
				watches={watches}
				chosen={chosen}
				onChoose={setChosen}
			/>
			<Discovered subject={subject} monitor={monitor} now={status.data.now} />
		</>
	);
}
