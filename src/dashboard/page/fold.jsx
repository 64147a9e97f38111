// Parts that a reader opens: a fold, and SQL to read and copy.

import { useState } from "preact/hooks";
import { CopySql } from "./parts.jsx";

/**
 * Its children exist only while it is open, so a closed one asks no query.
 *
 * @param {{summary: any, open?: boolean, children: any}} props "open" is only how it begins.
 */
export function Fold({ summary, open = false, children }) {
	const [isOpen, setOpen] = useState(open);
	return (
		<details class="fold" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
			<summary>{summary}</summary>
			{isOpen && <div class="folded">{children}</div>}
		</details>
	);
}

/** @param {{text: string}} props */
export const Sql = ({ text }) => (
	<div class="sql">
		<pre>{text}</pre>
		<CopySql sql={text}>Copy</CopySql>
	</div>
);
