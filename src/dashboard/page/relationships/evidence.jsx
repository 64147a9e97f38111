// Why cod3 believes in a reference or an identifier.

import { count, counted, percent, score, tableName } from "../format.js";
import { useQuery } from "../hooks.js";
import { Answer, Bar, CopySql, Fields, Panel, Tag } from "../parts.jsx";
import { TableLink } from "../tables/catalog.jsx";

const referenceFeatures = {
	name: "The names match",
	containment: "Distinct values that the key has",
	coverage: "Keys that are referred to",
	surprise: "Matches beyond chance",
	key_quality: "Quality of the key",
};

const identifierFeatures = {
	name: "Named like an identifier",
	cardinality: "Few fields",
	type: "A fitting type",
	depth: "Near the top of the document",
	length: "Short values",
};

function Features({ labels, features }) {
	const known = Object.entries(labels).filter(([name]) => features[name] != null);
	return (
		<dl class="features">
			{known.map(([name, label]) => (
				<div key={name}>
					<dt>{label}</dt>
					<dd>
						<Bar share={features[name]} /> {score(features[name])}
					</dd>
				</div>
			))}
		</dl>
	);
}

function End({ rel, fields, children = null }) {
	return (
		<span class="end">
			{children}
			<strong>{tableName(rel)}</strong>
			<span class="of">
				(<Fields names={fields} />)
			</span>
		</span>
	);
}

/** @param {{of: import("./merge.js").Reference}} props */
export function Ends({ of: reference }) {
	return (
		<span class="dependency">
			<End rel={reference.from_rel} fields={reference.from_fields} />
			<End rel={reference.to_rel} fields={reference.to_fields}>
				<span class="arrow"> → </span>
			</End>
		</span>
	);
}

/** @param {{of: import("./merge.js").Reference, tools: any}} props */
export function ReferenceEvidence({ of: reference, tools }) {
	const { orphans, features = {}, origin } = reference;
	return (
		<Panel
			name="evidence"
			title="Evidence"
			note={<Tag>{reference.declared ? "declared" : "discovered"}</Tag>}
			tools={tools}
		>
			<p>
				<Ends of={reference} />
			</p>
			{reference.from_filter && (
				<p class="note scope">
					Only rows where <code>{reference.from_filter}</code>
				</p>
			)}
			<p>
				{reference.overlap != null &&
					`${percent(reference.overlap)} of the referring values find their key. `}
				{orphans > 0 && (
					<span class="flawed">{counted(orphans, "is an orphan", "are orphans")}. </span>
				)}
				{features.demoted && `The score was lowered: ${features.demoted}. `}
				{origin === "kept" && "Monitors keep these figures current."}
				{origin === "catalog" && "This is from the catalog. Its rows were not compared."}
			</p>
			<Features labels={referenceFeatures} features={features} />
			<p class="buttons">
				<CopySql sql={reference.join_sql}>Copy JOIN</CopySql>
				{orphans > 0 && (
					<CopySql sql={reference.orphans_sql}>Copy query for orphans</CopySql>
				)}
			</p>
			<pre>{reference.join_sql}</pre>
		</Panel>
	);
}

/** @param {{of: {rel: string, primary?: string[], mayRead: boolean, isListed: boolean, changes?: unknown}, tools: any}} props */
export function IdentifierEvidence({ of: { rel, primary, mayRead, isListed, changes }, tools }) {
	const identifiers = useQuery("identifiers", { rel }, { scan: true, enabled: mayRead, changes });
	const none = "No combination of up to three fields tells its rows apart.";
	return (
		<Panel
			name="evidence"
			title="Evidence"
			note={`identifiers of ${tableName(rel)}`}
			tools={tools}
		>
			{primary && (
				<p>
					Its primary key is <Fields names={primary} />.
				</p>
			)}
			{!mayRead && <p class="note">Its rows were not read.</p>}
			{mayRead && (
				<Answer of={identifiers} empty={!primary && none}>
					{({ page }) =>
						page.map(({ fields, features, ...identifier }) => (
							<div key={fields}>
								<p>
									<Fields names={fields} />{" "}
									<span class="note">
										scores {score(identifier.score)}, with{" "}
										{counted(features.duplicates, "duplicate")} in{" "}
										{count(features.rows)}{" "}
										{features.identifies
											? `elements of ${features.identifies}`
											: "rows"}
									</span>
								</p>
								<Features labels={identifierFeatures} features={features} />
							</div>
						))
					}
				</Answer>
			)}
			{isListed && (
				<p>
					<TableLink rel={rel}>All about this table</TableLink>
				</p>
			)}
		</Panel>
	);
}
