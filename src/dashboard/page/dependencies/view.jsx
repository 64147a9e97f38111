// The Dependencies view.

import { useState } from "preact/hooks";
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
	return (
		<>
			<Watches subject={subject} onChoose={setChosen} />
			<Rules subject={subject} monitor={monitor} chosen={chosen} onChoose={setChosen} />
			<Discovered subject={subject} monitor={monitor} now={status.data.now} />
		</>
	);
}
