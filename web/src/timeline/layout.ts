/** Where a node lies: on its layer's shell, at a point of a spherical Fibonacci lattice. */
import type { Point } from "./lines";

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
/** Under 1, so that two nodes of one meaning still lie apart. */
const PULL_OF_MEANING = 0.6;

export const radiusOf = (layer: number) => 2 + layer * 1.6;

/**
 * The lattice has a power of two of points, so a live shell is laid out anew only when it doubles.
 * Seats are taken in bit-reversed order, which spreads the first few from pole to pole.
 */
export function place(layer: number, seat: number, seated: number, pca: Point | null): Point {
  const bits = Math.max(Math.ceil(Math.log2(seated)), 4);
  let index = 0;
  for (let bit = 0; bit < bits; bit++) index = (index << 1) | ((seat >> bit) & 1);
  // The offset keeps the first seat of every shell from lying at the same pole.
  index = (index + 2 * layer + 3) % 2 ** bits;
  const height = 1 - (2 * index + 1) / 2 ** bits;
  const across = Math.sqrt(1 - height * height);
  const angle = index * GOLDEN_ANGLE + layer;
  const [a, b, c] = pca ?? [0, 0, 0];
  const pull = PULL_OF_MEANING / Math.max(Math.hypot(a, b, c), 0.3);
  const x = across * Math.cos(angle) + a * pull;
  const y = height + b * pull;
  const z = across * Math.sin(angle) + c * pull;
  const scale = radiusOf(layer) / Math.hypot(x, y, z);
  return [x * scale, y * scale, z * scale];
}
