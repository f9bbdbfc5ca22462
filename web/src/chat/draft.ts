/** What is typed but not sent. It outlives a reload, and a widget can add to it. */
const keyOf = (session: string) => `draft:${session}`;

export const savedDraft = (session: string) => sessionStorage.getItem(keyOf(session)) ?? "";

export const saveDraft = (session: string, text: string) => sessionStorage.setItem(keyOf(session), text);

/** Puts a text in the box of the open chat, or else of a new one. */
export function propose(text: string): void {
  const [, page, session = ""] = location.hash.split("/");
  const target = page === "chat" ? session : "";
  saveDraft(target, `${savedDraft(target)}\n${text}`.trim());
  if (page !== "chat") location.hash = "#/chat";
  dispatchEvent(new Event("memagen:draft"));
}
