/** The graph of one moment: in 3D, as a list, and one node of it in detail. */
import { X } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Button } from "../parts/controls";
import { Badge } from "../parts/layout";
import { themedColourOf } from "./colours";
import { type GraphNode, LAYERS, layerOf } from "./lines";
import type { Player } from "./player";
import type { GraphScene } from "./scene";

const MOST_ROWS = 200;

export interface GraphProps {
  player: Player;
  focus: number | null;
  selected: string | null;
  onSelect: (id: string | null) => void;
}

export function Dot({ kind }: { kind: string }) {
  return <i class="timeline-dot" style={{ background: themedColourOf(kind) }} />;
}

export function Space({ player, focus, selected, onSelect, onFail }: GraphProps & { onFail: () => void }) {
  const host = useRef<HTMLDivElement>(null);
  const [scene, setScene] = useState<GraphScene>();
  useEffect(() => {
    let made: GraphScene | undefined;
    let isWanted = true;
    import("./scene")
      .then(({ GraphScene }) => {
        if (isWanted && host.current) made = new GraphScene(host.current, player, onSelect);
        setScene(made);
      })
      .catch(onFail);
    return () => {
      isWanted = false;
      made?.close();
    };
  }, [player]);
  useEffect(() => scene?.show(focus, selected), [scene, focus, selected]);
  return <div class="timeline-space" ref={host} role="img" aria-label="The graph in 3D" />;
}

export function List({ player, focus, selected, onSelect }: GraphProps) {
  const nodes = [...player.nodes.values()];
  return (
    <section class="timeline-list" aria-label="Nodes">
      {LAYERS.map((name, layer) => {
        const own = nodes.filter((node) => layerOf(node) === layer && (focus ?? layer) === layer);
        if (!own.length) return null;
        return (
          <div key={name}>
            <h3>
              {name} {own.length > MOST_ROWS && <small>the latest {MOST_ROWS}</small>}
            </h3>
            {own.slice(-MOST_ROWS).map((node) => (
              <Row key={node.id} node={node} pressed={node.id === selected} onSelect={onSelect} />
            ))}
          </div>
        );
      })}
    </section>
  );
}

export function Detail({
  player,
  node,
  onSelect,
}: Pick<GraphProps, "player" | "onSelect"> & { node: GraphNode }) {
  const edges = [...player.edges].filter(([, edge]) => [edge.source, edge.target].includes(node.id));
  return (
    <section class="timeline-detail stack" aria-label="Node">
      <header class="row">
        <Dot kind={node.kind} />
        <h3 class="grow">
          {node.kind} <small>in {node.layer}</small>
        </h3>
        {node.earlier && <Badge>from earlier</Badge>}
        {node.revoked && <Badge tone="warn">revoked</Badge>}
        <Button icon={X} label="Close" tone="quiet" onClick={() => onSelect(null)} />
      </header>
      <p>{node.label}</p>
      <div>
        {edges.slice(-MOST_ROWS).map(([key, { source, target, kind, revoked }]) => {
          const other = player.nodes.get(source === node.id ? target : source) as GraphNode;
          const role = `${source === node.id ? "→" : "←"} ${kind.replaceAll("_", " ")}`;
          return (
            <Row key={key} node={other} note={role + (revoked ? ", revoked" : "")} onSelect={onSelect} />
          );
        })}
      </div>
    </section>
  );
}

function Row(props: { node: GraphNode; note?: string; pressed?: boolean; onSelect: (id: string) => void }) {
  const { node } = props;
  return (
    <button
      type="button"
      class="timeline-row"
      aria-pressed={props.pressed}
      onClick={() => props.onSelect(node.id)}
    >
      <Dot kind={node.kind} />
      <span class="grow clip">{node.revoked ? <s>{node.label}</s> : node.label}</span>
      <small class="nowrap">{props.note ?? (node.revoked ? `${node.kind}, revoked` : node.kind)}</small>
    </button>
  );
}
