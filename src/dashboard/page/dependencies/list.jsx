// Every minimal dependency, a page at a time.

import { useEffect, useState } from "preact/hooks";
import { count } from "../format.js";
import { useQuery } from "../hooks.js";
import { Answer, Dependency, Panel, Search } from "../parts.jsx";
import { parseSearch } from "./search.js";

const PAGE = 50;
const TYPING_MS = 200;

function Pager({ page, total, onPage }) {
	const last = Math.ceil(total / PAGE) - 1;
	const button = (label, sign, target) => (
		<button
			type="button"
			class="small"
			aria-label={label}
			disabled={target === page || target < 0 || target > last}
			onClick={() => onPage(target)}
		>
			{sign}
		</button>
	);
	return (
		<footer class="pager">
			<span class="note">
				{count(page * PAGE + 1)}–{count(Math.min(total, (page + 1) * PAGE))} of{" "}
				{count(total)}
			</span>
			{button("First page", "«", 0)}
			{button("Previous page", "‹", page - 1)}
			{button("Next page", "›", page + 1)}
			{button("Last page", "»", last)}
		</footer>
	);
}

function nothingFound(search, omitted) {
	if (omitted > 0)
		return `None in this snapshot has those fields. It leaves out the ${count(omitted)} largest, which may.`;
	return search ? "No dependency has those fields." : "No dependency holds exactly.";
}

export function List({ subject, revision }) {
	const [typed, setTyped] = useState("");
	const [{ search, page }, setPlace] = useState({ search: "", page: 0 });
	const args = { ...subject, words: parseSearch(search), skip: page * PAGE, take: PAGE };
	const list = useQuery("dependencies", args, { every: 2000, revision });
	const isPastEnd = !list.stale && page > 0 && list.data?.page.length === 0;

	useEffect(() => {
		if (typed === search) return;
		const timer = setTimeout(() => setPlace({ search: typed, page: 0 }), TYPING_MS);
		return () => clearTimeout(timer);
	}, [typed, search]);

	useEffect(() => {
		if (isPastEnd) setPlace({ search, page: 0 });
	}, [isPastEnd, search]);

	return (
		<Panel
			name="list"
			title="All dependencies"
			note="exact and minimal, smallest first"
			stale={list.stale}
			tools={
				<Search
					label="Search dependencies"
					placeholder="Search: zip -> city"
					value={typed}
					onChange={setTyped}
				/>
			}
		>
			<Answer of={list} empty={nothingFound(search, list.data?.omitted)}>
				{(data) => (
					<>
						{data.omitted > 0 && (
							<p class="notice">
								This snapshot leaves out the {count(data.omitted)} largest.
							</p>
						)}
						<ul class="rows" key={list.key}>
							{data.page.map((fields) => (
								<li key={fields}>
									<Dependency lhs={fields.slice(0, -1)} rhs={fields.at(-1)} />
								</li>
							))}
						</ul>
						<Pager
							page={page}
							total={data.total}
							onPage={(next) => setPlace({ search, page: next })}
						/>
					</>
				)}
			</Answer>
		</Panel>
	);
}
