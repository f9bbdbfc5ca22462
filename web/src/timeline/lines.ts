/** The lines of a timeline, as the server sends them once it has checked them. */
export type Point = [number, number, number];

export interface GraphNode {
  id: string;
  kind: string;
  layer: string;
  label: string;
  earlier: boolean;
  revoked: boolean;
  pca: Point | null;
}

export interface GraphEdge {
  source: string;
  target: string;
  kind: string;
  revoked: boolean;
}

export type Line = { t: number } & (
  | { type: "scenario_start"; title: string; note: string; anonymized: boolean }
  | { type: "scenario_end" | "heartbeat" }
  | ({ type: "node_added" } & Omit<GraphNode, "revoked" | "pca">)
  | { type: "node_updated"; id: string; label: string; revoked: boolean }
  | { type: "node_revoked"; id: string }
  | { type: "edge_added" | "edge_revoked"; source: string; target: string; kind: string }
  | { type: "embedding_computed"; id: string; pca: Point }
  | { type: "vector_link"; source: string; target: string }
  | { type: "agent_thought"; role: string; text: string }
  | { type: "agent_tool_call"; tool: string; arguments: Record<string, unknown>; status: string }
  | { type: "checkpoint"; nodes: GraphNode[]; edges: GraphEdge[] }
);

export type LineOf<Type> = Extract<Line, { type: Type }>;
export type Moment = LineOf<"agent_thought" | "agent_tool_call">;

/** From the innermost outwards. */
export const LAYERS = ["identity", "knowledge", "concepts", "episodes", "actions", "observations"];

/** A node of an unknown layer lies in the outermost. */
export const layerOf = (node: { layer: string }) =>
  (LAYERS.indexOf(node.layer) + LAYERS.length) % LAYERS.length;
