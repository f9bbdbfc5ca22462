/** Short messages about what an action came to. */
import { X } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";

interface Toast {
  text: string;
  failed: boolean;
}

export function toast(text: string, failed = false): void {
  dispatchEvent(new CustomEvent<Toast>("memagen:toast", { detail: { text, failed } }));
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

export function Toasts() {
  const [shown, show] = useState<Toast>();
  useEffect(() => {
    const take = (event: Event) => show((event as CustomEvent<Toast>).detail);
    addEventListener("memagen:toast", take);
    return () => removeEventListener("memagen:toast", take);
  }, []);
  useEffect(() => {
    const timer = setTimeout(() => show(undefined), shown?.failed ? 15_000 : 6000);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div class="toasts" role="status">
      {shown && (
        <div class={shown.failed ? "toast failed" : "toast"}>
          <span>{shown.text}</span>
          <button
            type="button"
            class="button quiet icon"
            aria-label="Dismiss"
            onClick={() => show(undefined)}
          >
            <X />
          </button>
        </div>
      )}
    </div>
  );
}
