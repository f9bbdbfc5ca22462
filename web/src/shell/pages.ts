/** The pages. Each folder of src/ with a page.tsx is one, and is found by that alone. */
import type { LucideIcon } from "lucide-preact";
import type { FunctionComponent } from "preact";
import { useEffect, useState } from "preact/hooks";

export interface Page {
  /** Its address is #/PATH. What follows that comes to the view as `rest`. */
  path: string;
  title: string;
  icon: LucideIcon;
  /** Its place in the menu. Without one, it is not listed. */
  order?: number;
  View: FunctionComponent<{ rest: string[] }>;
}

export const pages = Object.values(import.meta.glob<Page>("../*/page.tsx", { eager: true, import: "page" }));

export function go(path: string): void {
  location.hash = `#/${path}`;
}

export function useAddress(): string[] {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const update = () => setHash(location.hash);
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return hash.split("/").slice(1);
}
