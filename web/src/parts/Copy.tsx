/** A button that copies a text. */
import { Check, Copy as CopyIcon } from "lucide-preact";
import { useState } from "preact/hooks";
import { Button } from "./controls";

export function Copy({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  // Beyond loopback and without TLS, a page has no clipboard.
  return isSecureContext ? (
    <Button icon={copied ? Check : CopyIcon} label="Copy" tone="quiet" onClick={copy} />
  ) : null;
}
