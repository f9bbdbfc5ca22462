/** Talks to the server. Paths are relative to /api. */
import { useCallback, useEffect, useRef, useState } from "preact/hooks";

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Keeps the CSRF token that a sign-in link leaves in the address. */
export function takeSignIn(): void {
  const [, csrf, page] = /^#csrf=(\w+)(.*)/.exec(location.hash) ?? [];
  if (!csrf) return;
  localStorage.setItem("csrf", csrf);
  history.replaceState(null, "", page ? `/#${page}` : "/");
}

export async function request<T>(method: string, url: string, body?: object): Promise<T> {
  const headers = { "Content-Type": "application/json", "X-CSRF-Token": localStorage.getItem("csrf") ?? "" };
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new ApiError(0, "Memagen does not answer. Is `memagen serve` still running?");
  });
  const value = await response.json().catch(() => null);
  if (response.ok) return value;
  throw new ApiError(response.status, value?.error?.message ?? "The server failed. Its terminal says why.");
}

export const get = <T>(path: string) => request<T>("GET", `/api${path}`);
export const post = <T>(path: string, body: object = {}) => change<T>("POST", path, body);
export const remove = <T>(path: string) => change<T>("DELETE", path);

/** After any change, whatever is on the page loads itself again. */
async function change<T>(method: string, path: string, body?: object): Promise<T> {
  try {
    return await request<T>(method, `/api${path}`, body);
  } finally {
    reloadAll();
  }
}

export function reloadAll(): void {
  dispatchEvent(new Event("memagen:changed"));
}

/** A path whose values are escaped: at`/vault/${name}`. */
export function at(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export interface Loaded<T> {
  data?: T;
  error?: ApiError;
  reload: () => void;
}

/** Loads a path, again after each change, and every so many seconds while the page is in view. */
export function useApi<T>(path: string, seconds = 0): Loaded<T> {
  const [loaded, setLoaded] = useState<{ data?: T; error?: ApiError }>({});
  const latest = useRef(0);
  const reload = useCallback(() => {
    const turn = ++latest.current;
    get<T>(path).then(
      (data) => turn === latest.current && setLoaded({ data }),
      (error) => turn === latest.current && setLoaded(({ data }) => ({ data, error })),
    );
  }, [path]);
  useEffect(() => {
    reload();
    addEventListener("memagen:changed", reload);
    const timer = seconds && setInterval(() => document.hidden || reload(), seconds * 1000);
    return () => {
      removeEventListener("memagen:changed", reload);
      clearInterval(timer);
    };
  }, [reload, seconds]);
  return { ...loaded, reload };
}

/**
 * Follows an event stream, and resumes it after a drop. Returns the function that ends it.
 * A hidden tab lets go of its connection, since a browser has only six for each server.
 */
export function follow<T>(path: string, take: (frame: T) => void): () => void {
  let source: EventSource | undefined;
  let after = "0";
  let retry: number | undefined;
  const close = () => {
    source?.close();
    clearTimeout(retry);
  };
  const connect = () => {
    close();
    if (document.hidden) return;
    source = new EventSource(`/api${path}${path.includes("?") ? "&" : "?"}after=${after}`);
    source.onmessage = (message) => {
      after = message.lastEventId;
      take(JSON.parse(message.data));
    };
    // A browser tries again by itself, but not after an error status, such as a proxy's.
    source.onerror = () => {
      if (source?.readyState === EventSource.CLOSED) retry = setTimeout(connect, 5000);
    };
  };
  connect();
  document.addEventListener("visibilitychange", connect);
  return () => {
    document.removeEventListener("visibilitychange", connect);
    close();
  };
}
