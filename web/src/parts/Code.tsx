/** A block of code. It is coloured once the highlighter has loaded, which gives a tree and no HTML. */
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { Copy } from "./Copy";

type Highlighter = ReturnType<typeof import("lowlight").createLowlight>;
type Part = ReturnType<Highlighter["highlight"]>["children"][number];

const LONGEST_COLOURED = 20_000;
let loading: Promise<Highlighter> | undefined;

export function Code({ text, info = "" }: { text: string; info?: string }) {
  const [language = ""] = info.split(/[\s:{]/);
  const [highlighter, setHighlighter] = useState<Highlighter>();
  useEffect(() => {
    if (!language) return;
    loading ??= import("./highlighter").then((module) => module.highlighter);
    loading.then(setHighlighter, () => {}); // Without it, the code is only plain.
  }, [language]);
  const parts = useMemo(
    () =>
      highlighter?.registered(language) && text.length <= LONGEST_COLOURED
        ? highlighter.highlight(language, text).children.map(draw)
        : text,
    [highlighter, language, text],
  );
  return (
    <figure>
      <figcaption>
        {info || "text"} <Copy text={text} />
      </figcaption>
      <pre>{parts}</pre>
    </figure>
  );
}

function draw(part: Part): ComponentChildren {
  if (part.type !== "element") return part.type === "text" && part.value;
  return <span class={[part.properties.className].flat().join(" ")}>{part.children.map(draw)}</span>;
}
