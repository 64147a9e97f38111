// The kinds of document in the window, and how alike they are.

import { Chart, tooltip } from "../chart.jsx";
import { counted, percent, steps } from "../format.js";
import { useColours } from "../hooks.js";
import { Answer, Panel, Tag } from "../parts.jsx";

const COLOURS = 8;

// Lines for less than this would only hide the others.
const LEAST_SIMILARITY = 0.1;

export const clusterColour = ({ cluster }) => `cluster-${cluster % COLOURS}`;

// The fields that most set a cluster apart from the others, shallow ones first.  A deep one is
// named by the object that it is in.
function hallmarks(cluster, clusters) {
	const others = clusters.filter((other) => other !== cluster);
	const elsewhere = (field) =>
		others.map(({ fields }) => (Object.hasOwn(fields, field) ? fields[field] : 0));
	const scored = Object.entries(cluster.fields).map(([field, support]) => {
		const shares = elsewhere(field);
		const mean = shares.reduce((sum, share) => sum + share, 0) / Math.max(1, shares.length);
		return {
			field,
			lead: Math.round(5 * (2 * support - Math.max(0, ...shares) - mean)),
			depth: steps(field).length,
		};
	});
	scored.sort((a, b) => b.lead - a.lead || a.depth - b.depth || a.field.localeCompare(b.field));
	const names = scored
		.filter(({ lead }) => lead >= scored[0].lead / 3)
		.map(({ field }) => steps(field))
		.map((path) => (path.length > 3 ? `${path[2]}.*` : path.at(-1)));
	return [...new Set(names)].slice(0, 4);
}

function Similarities({ clusters, chosen, onChoose }) {
	const colour = useColours();
	const largest = Math.min(44, 300 / clusters.length + 4);
	const links = clusters.flatMap(({ cluster, similarity }) =>
		Object.entries(similarity ?? {})
			.filter(([other, value]) => Number(other) > cluster && value >= LEAST_SIMILARITY)
			.filter(([other]) => !chosen || [cluster, Number(other)].includes(chosen.cluster))
			.map(([other, value]) => ({
				source: `${cluster}`,
				target: other,
				value,
				lineStyle: { width: 7 * value ** 1.5 + 0.2 },
			})),
	);
	const describe = ({ dataType, data }) =>
		dataType === "edge"
			? `Clusters ${data.source} and ${data.target} are ${percent(data.value)} alike`
			: `Cluster ${data.name}: ${counted(data.value, "row")}`;

	// A lone cluster is on a circle so small that it stands in the middle.
	const margin = clusters.length > 1 ? 24 : "49%";
	const option = {
		tooltip: tooltip(colour, "item", describe),
		series: {
			type: "graph",
			layout: "circular",
			left: margin,
			right: margin,
			top: margin,
			bottom: margin,
			emphasis: { disabled: true },
			label: { show: true, color: colour("surface"), fontWeight: "bold", fontSize: 11 },
			lineStyle: { color: colour("dormant"), opacity: 1 },
			edgeLabel: {
				show: links.length <= 4,
				color: colour("muted"),
				fontSize: 11,
				formatter: ({ value }) => percent(value),
			},
			links,
			data: clusters.map((each) => ({
				name: `${each.cluster}`,
				value: each.rows,
				symbolSize: 17 + (largest - 12) * Math.sqrt(each.share),
				itemStyle: {
					color: colour(!chosen || each === chosen ? clusterColour(each) : "muted"),
				},
			})),
		},
	};
	const onItem = ({ dataType, name }) => dataType === "node" && onChoose(Number(name));
	return <Chart label="The similarity of the clusters" option={option} onItem={onItem} />;
}

function Cluster({ of: each, clusters, chosen, onChoose }) {
	const fields = hallmarks(each, clusters);
	const note =
		chosen && chosen !== each
			? `${percent(chosen.similarity[each.cluster])} alike`
			: counted(Object.keys(each.fields).length, "field");
	return (
		<li>
			<button
				type="button"
				class="bare choice"
				aria-label={`Cluster ${each.cluster}`}
				title="Show its fields"
				aria-current={each === chosen}
				onClick={() => onChoose(each.cluster)}
			>
				<span class="badge" style={{ background: `var(--${clusterColour(each)})` }}>
					{each.cluster}
				</span>
				<span>
					<strong>{percent(each.share)}</strong> <span class="note">· {note}</span>{" "}
					{each.change && <Tag tone="warning">{each.change}</Tag>}
				</span>
				<span class="hallmarks" title={fields.join(", ")}>
					{fields.join(", ")}
				</span>
			</button>
		</li>
	);
}

export function Clusters({ profile, chosen, onChoose }) {
	const toggle = (number) => onChoose(number === chosen?.cluster ? null : number);
	return (
		<Panel
			name="clusters"
			title="Clusters"
			note="joined by similarity; click one for its fields"
			stale={profile.stale}
		>
			<Answer of={profile} empty="The window has no rows.">
				{(clusters) => (
					<div class="beside">
						<Similarities clusters={clusters} chosen={chosen} onChoose={toggle} />
						<ul>
							{clusters.map((each) => (
								<Cluster
									key={each.cluster}
									of={each}
									clusters={clusters}
									chosen={chosen}
									onChoose={toggle}
								/>
							))}
						</ul>
					</div>
				)}
			</Answer>
		</Panel>
	);
}
