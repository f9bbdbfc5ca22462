/** Numbers and times as a person reads them. */
const UNITS = [
  ["year", 31_536_000],
  ["month", 2_592_000],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

/** "3 hours ago", or "in 2 days". */
export function relative(seconds: number): string {
  const ahead = seconds - Date.now() / 1000;
  const found = UNITS.find(([, size]) => Math.abs(ahead) >= size);
  if (!found) return ahead > 5 ? "in under a minute" : "just now";
  return new Intl.RelativeTimeFormat("en").format(Math.round(ahead / found[1]), found[0]);
}

export const day = (seconds: number) =>
  new Date(seconds * 1000).toLocaleDateString([], { dateStyle: "medium" });

export const moment = (seconds: number) =>
  new Date(seconds * 1000).toLocaleString([], { dateStyle: "short", timeStyle: "medium" });

export const compact = (number: number) => number.toLocaleString("en", { notation: "compact" });

export const plural = (count: number, noun: string) =>
  `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** Spells out the characters that could hide or reorder a part of what the person is asked to judge. */
export const visible = (text: string) =>
  text
    .replaceAll("\r\n", "\n")
    .replace(
      /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
      (found) => `\\u{${found.charCodeAt(0).toString(16)}}`,
    );
