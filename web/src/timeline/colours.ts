/** The colour of each kind of node and edge, anonymized ones included. What is not listed is grey. */
const HUES: [number, string][] = [
  [340, "preference"],
  [300, "goal"],
  [55, "actor capability"],
  [170, "fact concept"],
  [140, "belief supports supported_by"],
  [95, "note"],
  [115, "insight"],
  [42, "entity about refers_to mentions"],
  [320, "motif pattern"],
  [68, "grant used covers owned_by"],
  [8, "secret"],
  [215, "turn event follows"],
  [240, "summary"],
  [268, "task part_of parent_of"],
  [20, "call"],
  [80, "use"],
  [355, "revocation ends revokes corrects contradicts"],
  [190, "observation vector similar same_as repeats"],
];

const HUE_OF = new Map(HUES.flatMap(([hue, kinds]) => kinds.split(" ").map((kind) => [kind, hue] as const)));

export function colourOf(kind: string, dark: boolean): string {
  const hue = HUE_OF.get(kind);
  return `hsl(${hue ?? 0}, ${hue === undefined ? 0 : 72}%, ${dark ? 64 : 44}%)`;
}

export const themedColourOf = (kind: string) =>
  `light-dark(${colourOf(kind, false)}, ${colourOf(kind, true)})`;
