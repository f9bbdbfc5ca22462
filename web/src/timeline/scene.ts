/** The 3D view of a player: the camera, the pointer, and a frame whenever something has changed. */
import { AmbientLight, Color, DirectionalLight, PerspectiveCamera, Scene, WebGLRenderer } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { Effects } from "./effects";
import { onScreen, writeLabels } from "./labels";
import { radiusOf } from "./layout";
import { GraphMeshes, type Look } from "./meshes";
import type { Player } from "./player";

const EASING = 7;
const REACH_PIXELS = 16;

export class GraphScene {
  private readonly renderer: WebGLRenderer;
  private readonly scene = new Scene();
  private readonly camera = new PerspectiveCamera(42, 1, 0.1, 300);
  private readonly labels = document.createElement("canvas");
  private readonly graph: GraphMeshes;
  private readonly effects: Effects;
  private readonly still = matchMedia("(prefers-reduced-motion: reduce)");
  private readonly look: Look = { background: new Color(), dark: false, focus: null, selected: null };
  private readonly closers: (() => void)[];
  /** The player's version that the meshes show, once they have stopped moving. */
  private shown = -1;
  private framed = 0;
  /** The distance that the camera is on its way to. */
  private zoom?: number;
  private frame = 0;

  /** Throws when there is no WebGL. */
  constructor(
    private readonly host: HTMLElement,
    private readonly player: Player,
    onSelect: (id: string | null) => void,
  ) {
    this.renderer = new WebGLRenderer({ antialias: true, alpha: true });
    this.graph = new GraphMeshes(player);
    this.effects = new Effects(this.graph);
    const canvas = this.renderer.domElement;
    host.append(canvas, this.labels);
    const lamp = new DirectionalLight(0xffffff, 1.3);
    lamp.position.set(-0.5, 0.8, 1);
    this.camera.add(lamp, lamp.target).position.set(16, 13, 34);
    this.scene.add(this.camera, new AmbientLight(0xffffff, 2.2), this.graph.group, this.effects.group);

    const controls = new OrbitControls(this.camera, canvas);
    Object.assign(controls, { enablePan: false, minDistance: 2, maxDistance: 120 });
    controls.addEventListener("change", this.wake);
    controls.addEventListener("start", () => {
      this.zoom = undefined;
    });
    canvas.onpointerdown = (down) => {
      canvas.onpointerup = (up) => {
        if (Math.hypot(up.x - down.x, up.y - down.y) < 5) onSelect(this.nodeAt(up.offsetX, up.offsetY));
      };
    };

    const [sizes, themes] = [new ResizeObserver(this.refit), new MutationObserver(this.refit)];
    const system = matchMedia("(prefers-color-scheme: dark)");
    sizes.observe(host);
    themes.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    system.addEventListener("change", this.refit);
    this.closers = [
      player.listen((landed) => {
        if (!this.still.matches) this.effects.start(landed);
        if (landed.length || this.shown !== player.version) this.wake();
      }),
      () => system.removeEventListener("change", this.refit),
      () => sizes.disconnect(),
      () => themes.disconnect(),
      () => controls.dispose(),
    ];
    this.refit();
  }

  show(focus: number | null, selected: string | null): void {
    Object.assign(this.look, { focus, selected });
    this.shown = -1;
    this.wake();
  }

  close(): void {
    cancelAnimationFrame(this.frame);
    for (const close of this.closers) close();
    this.renderer.dispose();
    this.renderer.forceContextLoss(); // A page may have only a few.
    this.host.replaceChildren();
  }

  private readonly refit = () => {
    const { clientWidth: width, clientHeight: height } = this.host;
    if (!width || !height) return;
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.setSize(width, height, false);
    this.camera.aspect = width / height;
    this.camera.updateProjectionMatrix();
    this.look.background.setStyle(getComputedStyle(this.host).backgroundColor);
    this.look.dark = this.look.background.g < 0.2;
    this.shown = -1;
    // At once, since a resized canvas is blank.
    cancelAnimationFrame(this.frame);
    this.draw(0);
  };

  private readonly wake = () => {
    const asked = performance.now();
    this.frame ||= requestAnimationFrame(() => this.draw((performance.now() - asked) / 1000));
  };

  private draw(seconds: number): void {
    const { camera, graph, look, player } = this;
    const share = this.still.matches ? 1 : 1 - Math.exp(-EASING * seconds);
    this.frame = 0;
    if (this.shown !== player.version && graph.update(look, share)) this.shown = player.version;
    const isQuiet = this.effects.update(look, seconds);
    this.approach(share);
    this.scene.traverse((each) => {
      each.frustumCulled = false; // Their bounds would go stale.
    });
    this.renderer.render(this.scene, camera);
    writeLabels(this.labels, graph.bodies, camera, look);
    if (this.shown !== player.version || !isQuiet || this.zoom) this.wake();
  }

  /** Frames the layer in focus, or else the outermost that has nodes. */
  private approach(share: number): void {
    const layer = this.look.focus ?? Math.max(this.player.seated.findLastIndex(Boolean), 4);
    const fitting = (3.3 * (radiusOf(layer) + 0.3)) / Math.min(this.camera.aspect, 1);
    if (fitting !== this.framed) this.zoom = this.framed = fitting;
    if (!this.zoom) return;
    const distance = this.camera.position.length();
    this.camera.position.setLength(distance + (this.zoom - distance) * share);
    if (Math.abs(this.zoom - distance) < 0.01) this.zoom = undefined;
  }

  /** The nearest on the screen, since a node may be too small to hit. */
  private nodeAt(x: number, y: number): string | null {
    let [found, nearest]: [string | null, number] = [null, REACH_PIXELS];
    for (const [id, body] of this.graph.bodies) {
      const point = body.strength > 0.15 && onScreen(body, this.camera, this.host);
      const apart = point ? Math.hypot(point[0] - x, point[1] - y) : nearest;
      if (apart < nearest) [found, nearest] = [id, apart];
    }
    return found;
  }
}
