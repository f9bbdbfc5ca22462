/** Writes the names of a few nodes over the scene, on a flat canvas, where markup can only be text. */
import { type Camera, Vector3 } from "three";
import { layerOf } from "./lines";
import type { Body, Look } from "./meshes";

const MOST = 16;
const LONGEST = 30;
const HEIGHT = 18;

/** Where a node is on the canvas, or nothing when it is behind the camera. */
export function onScreen(body: Body, camera: Camera, canvas: HTMLElement): [number, number] | undefined {
  const { x, y, z } = new Vector3().copy(body.position).project(camera);
  return z < 1 ? [((x + 1) / 2) * canvas.clientWidth, ((1 - y) / 2) * canvas.clientHeight] : undefined;
}

export function writeLabels(
  canvas: HTMLCanvasElement,
  bodies: Map<string, Body>,
  camera: Camera,
  look: Look,
) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const style = getComputedStyle(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: `500 11.5px ${style.fontFamily}`, textBaseline: "middle", lineJoin: "round" });

  // The chosen one, and then the latest, of the inner layers first. One that would overlap is left out.
  const chosen = bodies.get(look.selected ?? "");
  const latest = [...bodies.values()].filter((body) => body.strength > 0.5).slice(-4 * MOST);
  const wanted = latest.reverse().sort((a, b) => layerOf(a.node) - layerOf(b.node));
  const taken: { left: number; right: number; y: number }[] = [];
  for (const body of chosen ? [chosen, ...wanted] : wanted) {
    const point = onScreen(body, camera, canvas);
    if (!point || taken.length >= MOST) continue;
    const [x, y] = point;
    const { label } = body.node;
    const text = label.length > LONGEST ? `${label.slice(0, LONGEST - 1)}…` : label;
    const { width } = pen.measureText(text);
    const gap = 6 + (1.3 * body.size * canvas.clientHeight) / camera.position.distanceTo(body.position);
    // It reads away from the centre, where the nodes are thickest.
    const left = x < canvas.clientWidth / 2 ? x - gap - width : x + gap;
    const right = left + width;
    if (taken.some((it) => Math.abs(it.y - y) < HEIGHT && it.left < right + 8 && left < it.right + 8))
      continue;
    if (body === chosen) {
      Object.assign(pen, { strokeStyle: style.color, lineWidth: 1.5 });
      pen.beginPath();
      pen.arc(x, y, gap - 2, 0, 2 * Math.PI);
      pen.stroke();
    }
    if (left < 0 || right > canvas.clientWidth) continue;
    taken.push({ left, right, y });
    Object.assign(pen, { strokeStyle: look.background.getStyle(), lineWidth: 3, fillStyle: style.color });
    pen.strokeText(text, left, y);
    pen.fillText(text, left, y);
  }
}
