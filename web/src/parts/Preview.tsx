/** Text that a tool gave or would act on. A diff is coloured. */
import { visible } from "./words";

const MARKS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

export function Preview({ text }: { text: string }) {
  const shown = visible(text).replace(/\n+$/, "");
  if (!`\n${shown}`.includes("\n@@ ")) return <pre class="output">{shown}</pre>;
  const lines = shown.split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@ "));
  return (
    <pre class="output diff">
      {lines.map((line, at) => (
        <span key={at} class={at < firstHunk ? "hunk" : MARKS[line.charAt(0)]}>
          {`${line}\n`}
        </span>
      ))}
    </pre>
  );
}
