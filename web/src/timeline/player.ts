/** Plays a timeline: the graph at any moment, and what had been said by then. It holds no graphics. */
import {
  type GraphEdge,
  type GraphNode,
  LAYERS,
  type Line,
  type LineOf,
  layerOf,
  type Moment,
} from "./lines";

/** A session may have lain idle for days. */
const LONGEST_PAUSE = 3;

export type Landing = LineOf<"embedding_computed" | "vector_link">;
type Listener = (landed: Landing[]) => void;

export class Player {
  nodes = new Map<string, GraphNode>();
  edges = new Map<string, GraphEdge>();
  opening?: LineOf<"scenario_start">;
  /** Each node's number within its layer. It depends on the timeline alone, and not on the moment. */
  readonly seats = new Map<string, number>();
  readonly seated = LAYERS.map(() => 0);
  /** Rises whenever the graph changes. */
  version = 0;
  time = 0;
  speed = 1;
  playing = false;

  private readonly lines: Line[] = [];
  /** When each line is played, with long pauses cut short. */
  private readonly times: number[] = [];
  private readonly checkpoints: number[] = [];
  private readonly moments: number[] = [];
  private readonly listeners = new Set<Listener>();
  private played = 0;

  get duration(): number {
    return this.times.at(-1) ?? 0;
  }

  get checkpointTimes(): number[] {
    return this.checkpoints.map((at) => this.times[at] as number);
  }

  /** The last thoughts and calls up to now, each with its time. */
  latest(count: number): [number, Moment][] {
    const end = this.moments.findLastIndex((at) => at < this.played) + 1;
    const places = this.moments.slice(Math.max(end - count, 0), end);
    return places.map((at) => [this.times[at] as number, this.lines[at] as Moment]);
  }

  listen(listener: Listener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** A player that stands at the end stays at the end, which is how it follows a live session. */
  append(lines: Line[]): void {
    const follows = this.time >= this.duration;
    const isFirst = !this.lines.length;
    for (const line of lines) {
      const at = this.lines.length;
      const pause = Math.min(line.t - (this.lines.at(-1)?.t ?? 0), LONGEST_PAUSE);
      this.times.push(Math.round((this.duration + Math.max(pause, 0)) * 1e6) / 1e6);
      this.lines.push(line);
      if (line.type === "scenario_start") this.opening ??= line;
      if (line.type === "agent_thought" || line.type === "agent_tool_call") this.moments.push(at);
      if (line.type === "node_added") this.seat(line);
      if (line.type === "checkpoint") {
        this.checkpoints.push(at);
        for (const node of line.nodes) this.seat(node);
      }
    }
    if (isFirst) this.seek(this.duration);
    else this.tell(this.playTo(follows ? this.duration : this.time));
  }

  /** Plays so many seconds of the clock. */
  advance(seconds: number): void {
    const landed = this.playTo(this.time + seconds * this.speed);
    this.playing &&= this.time < this.duration;
    this.tell(landed);
  }

  /** Starts from the last checkpoint before that time. */
  seek(time: number): void {
    this.played = this.checkpoints.findLast((at) => (this.times[at] as number) <= time) ?? 0;
    this.restore({ nodes: [], edges: [] });
    this.playTo(time);
    this.tell([]);
  }

  toggle(): void {
    this.playing = !this.playing;
    if (this.playing && this.time >= this.duration) this.seek(0);
    else this.tell([]);
  }

  /** Goes on from where a player of the same timeline stood. */
  takeOver(other: Player): void {
    this.speed = other.speed;
    this.playing = other.playing;
    if (other.time < other.duration) this.seek(other.time);
  }

  private playTo(time: number): Landing[] {
    const landed: Landing[] = [];
    this.time = Math.min(Math.max(time, 0), this.duration);
    while ((this.times[this.played] ?? Number.POSITIVE_INFINITY) <= this.time) {
      const line = this.lines[this.played++] as Line;
      // A node is placed again when the basis moves, which is no news.
      if (line.type === "embedding_computed" && !this.nodes.get(line.id)?.pca) landed.push(line);
      if (line.type === "vector_link") landed.push(line);
      this.apply(line);
    }
    return landed;
  }

  /** The rules of State in memagen/timeline/writing.py. */
  private apply(line: Line): void {
    const node = "id" in line ? this.nodes.get(line.id) : undefined;
    if (line.type === "checkpoint") this.restore(line);
    else if (line.type === "node_added" && !node) this.put({ ...line, revoked: false, pca: null });
    else if (line.type === "node_updated" && node)
      this.put({ ...node, label: line.label || node.label, revoked: line.revoked });
    else if (line.type === "node_revoked" && node) this.put({ ...node, revoked: true });
    else if (line.type === "embedding_computed" && node) this.put({ ...node, pca: line.pca });
    else if ("source" in line) {
      const kind = line.type === "vector_link" ? "similar" : line.kind;
      this.link({ source: line.source, target: line.target, kind, revoked: line.type === "edge_revoked" });
    }
  }

  private restore(graph: { nodes: GraphNode[]; edges: GraphEdge[] }): void {
    this.nodes = new Map(graph.nodes.map((node) => [node.id, node]));
    this.edges = new Map();
    for (const edge of graph.edges) this.link(edge);
    this.version++;
  }

  private put(node: GraphNode): void {
    this.nodes.set(node.id, node);
    this.version++;
  }

  private link(edge: GraphEdge): void {
    if (!this.nodes.has(edge.source) || !this.nodes.has(edge.target)) return;
    this.edges.set(`${edge.source}\n${edge.target}\n${edge.kind}`, edge);
    this.version++;
  }

  private seat(node: { id: string; layer: string }): void {
    if (this.seats.has(node.id)) return;
    const number = this.seated[layerOf(node)] as number;
    this.seats.set(node.id, number);
    this.seated[layerOf(node)] = number + 1;
  }

  private tell(landed: Landing[]): void {
    for (const listener of this.listeners) listener(landed);
  }
}
