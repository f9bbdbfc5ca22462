/** What shows for a moment: particles when an embedding lands, and a beam for a vector link. */
import { Group, Points, PointsMaterial, Vector3 } from "three";
import { place } from "./layout";
import { type GraphMeshes, type Look, SEE_THROUGH, Vertices } from "./meshes";
import type { Landing } from "./player";

const SECONDS = 1.2;
const PARTICLES = 64;
const MOST = 100;

export class Effects {
  readonly group = new Group();
  private readonly points = new Vertices();
  private running: { line: Landing; age: number }[] = [];

  constructor(private readonly graph: GraphMeshes) {
    this.group.add(new Points(this.points.geometry, new PointsMaterial({ ...SEE_THROUGH, size: 0.22 })));
  }

  start(landed: Landing[]): void {
    this.running = [...this.running, ...landed.map((line) => ({ line, age: 0 }))].slice(-MOST);
  }

  /** Says whether all of them are over. */
  update(look: Look, seconds: number): boolean {
    const { points, graph } = this;
    const at = new Vector3();
    for (const effect of this.running) effect.age += seconds / SECONDS;
    this.running = this.running.filter(({ age }) => age < 1);
    points.begin(this.running.length * PARTICLES);
    for (const { line, age } of this.running) {
      const from = graph.bodies.get(line.type === "vector_link" ? line.source : line.id);
      const to = line.type === "vector_link" ? graph.bodies.get(line.target) : from;
      if (!from || !to) continue;
      for (let particle = 0; particle < PARTICLES; particle++) {
        if (line.type === "vector_link") {
          at.lerpVectors(from.position, to.position, (particle / PARTICLES) * Math.min(3 * age, 1));
        } else {
          at.set(...place(0, particle, PARTICLES, null));
          at.setLength(from.size + Math.sqrt(age) * (0.5 + (particle % 4) * 0.2)).add(from.position);
        }
        points.add(at, graph.colour(from === to ? from.node.kind : "similar", look), 1 - age * age);
      }
    }
    points.end();
    return !this.running.length;
  }
}
