/** The graph as three.js objects: one instanced mesh for all nodes, and one object for all edges. */
import {
  BufferAttribute,
  BufferGeometry,
  Color,
  Group,
  IcosahedronGeometry,
  InstancedMesh,
  LineBasicMaterial,
  LineSegments,
  Matrix4,
  MeshLambertMaterial,
  Vector3,
} from "three";
import { colourOf } from "./colours";
import { place, radiusOf } from "./layout";
import { type GraphNode, LAYERS, layerOf } from "./lines";
import type { Player } from "./player";

const FADED = 0.22;
const OUT_OF_FOCUS = 0.1;
const RING_STEPS = 96;

export interface Look {
  background: Color;
  dark: boolean;
  /** The layer that the camera has come to. */
  focus: number | null;
  selected: string | null;
}

/** A node as it is drawn now, on its way to how it should be. */
export interface Body {
  node: GraphNode;
  position: Vector3;
  size: number;
  strength: number;
}

/** Coloured vertices whose number changes. */
export class Vertices {
  readonly geometry = new BufferGeometry();
  private count = 0;

  /** Makes room for so many, and starts again. */
  begin(most: number): void {
    this.count = 0;
    if (most < (this.geometry.getAttribute("position")?.count ?? 0)) return;
    const room = 2 * most + 64;
    this.geometry.dispose();
    this.geometry.setAttribute("position", new BufferAttribute(new Float32Array(3 * room), 3));
    this.geometry.setAttribute("color", new BufferAttribute(new Float32Array(4 * room), 4));
  }

  add(at: Vector3, colour: Color, alpha: number): void {
    this.geometry.getAttribute("position").setXYZ(this.count, at.x, at.y, at.z);
    this.geometry.getAttribute("color").setXYZW(this.count++, colour.r, colour.g, colour.b, alpha);
  }

  end(): void {
    this.geometry.setDrawRange(0, this.count);
    for (const attribute of Object.values(this.geometry.attributes)) attribute.needsUpdate = true;
  }
}

export const SEE_THROUGH = { vertexColors: true, transparent: true, depthWrite: false };

export class GraphMeshes {
  readonly group = new Group();
  bodies = new Map<string, Body>();
  private readonly material = new MeshLambertMaterial();
  private readonly lines = new Vertices();
  private readonly colours = new Map<string, Color>();
  private mesh?: InstancedMesh;

  constructor(private readonly player: Player) {
    this.group.add(new LineSegments(this.lines.geometry, new LineBasicMaterial(SEE_THROUGH)));
  }

  colour(kind: string, look: Look): Color {
    const key = `${look.dark} ${kind}`;
    if (!this.colours.has(key)) this.colours.set(key, new Color(colourOf(kind, look.dark)));
    return this.colours.get(key) as Color;
  }

  /** Moves everything this share of the way to how it should be, and says whether it has arrived. */
  update(look: Look, share: number): boolean {
    const { nodes, seats, seated } = this.player;
    const mesh = this.meshFor(seats.size);
    const [goal, matrix, colour] = [new Vector3(), new Matrix4(), new Color()];
    const before = this.bodies;
    let left = 0;
    this.bodies = new Map();
    for (const node of nodes.values()) {
      const layer = layerOf(node);
      const crowd = seated[layer] ?? 1;
      goal.set(...place(layer, seats.get(node.id) ?? 0, crowd, node.pca));
      const inFocus = look.focus === null || look.focus === layer;
      const strength = inFocus ? (node.revoked ? FADED : 1) : OUT_OF_FOCUS;
      const room = Math.min(0.27, (0.6 * radiusOf(layer)) / Math.sqrt(crowd));
      const size = room * (inFocus ? (node.revoked ? 0.8 : 1) : 0.35);
      const body = before.get(node.id) ?? { node, position: goal.clone(), size: 0, strength };
      body.node = node;
      body.size += (size - body.size) * share;
      body.strength += (strength - body.strength) * share;
      const away = body.position.lerp(goal, share).distanceTo(goal);
      left = Math.max(left, away, Math.abs(1 - body.size / size), Math.abs(strength - body.strength));
      matrix.makeScale(body.size, body.size, body.size).setPosition(body.position);
      // Blended as the eye sees it. Linear blending would leave a faded node bright on a dark page.
      colour.lerpColors(
        look.background,
        this.colour(node.kind, look),
        body.strength ** (look.dark ? 2 : 0.6),
      );
      mesh.setMatrixAt(this.bodies.size, matrix);
      mesh.setColorAt(this.bodies.size, colour);
      this.bodies.set(node.id, body);
    }
    mesh.count = this.bodies.size;
    mesh.instanceMatrix.needsUpdate = true;
    if (mesh.instanceColor) mesh.instanceColor.needsUpdate = true;
    this.drawLines(look);
    return left < 0.005;
  }

  private drawLines(look: Look): void {
    const { lines, bodies } = this;
    const { edges } = this.player;
    lines.begin(2 * (edges.size + 2 * LAYERS.length * RING_STEPS));
    this.drawShells(look);
    const usual = Math.min(0.6, 12 / Math.sqrt(edges.size));
    for (const edge of edges.values()) {
      const ends = [bodies.get(edge.source), bodies.get(edge.target)] as [Body, Body];
      const isChosen = look.selected === edge.source || look.selected === edge.target;
      const weight = usual * Math.min(ends[0].strength, ends[1].strength, look.selected ? 0.4 : 1);
      const alpha = (isChosen ? 0.9 : weight) * (edge.revoked ? OUT_OF_FOCUS : 1);
      for (const end of ends) lines.add(end.position, this.colour(edge.kind, look), alpha);
    }
    lines.end();
  }

  /** A shell is shown by its equator and one meridian. */
  private drawShells(look: Look): void {
    const point = new Vector3();
    LAYERS.forEach((_, layer) => {
      const alpha = look.focus === null ? 0.24 : look.focus === layer ? 0.6 : 0.08;
      for (const tilt of [0, 1]) {
        for (let end = 1; end <= 2 * RING_STEPS; end++) {
          const angle = (2 * Math.PI * (end >> 1)) / RING_STEPS;
          point.set(Math.cos(angle), Math.sin(angle) * tilt, Math.sin(angle) * (1 - tilt));
          this.lines.add(point.multiplyScalar(radiusOf(layer)), this.colour("", look), alpha / (1 + tilt));
        }
      }
    });
  }

  /** An instanced mesh cannot grow, so a larger one takes its place. */
  private meshFor(count: number): InstancedMesh {
    if (this.mesh && count <= this.mesh.instanceMatrix.count) return this.mesh;
    this.mesh?.removeFromParent().dispose();
    this.mesh?.geometry.dispose();
    const ball = new IcosahedronGeometry(1, count > 2000 ? 0 : 3);
    this.mesh = new InstancedMesh(ball, this.material, 2 * count + 64);
    this.mesh.setColorAt(0, new Color());
    this.group.add(this.mesh);
    return this.mesh;
  }
}
