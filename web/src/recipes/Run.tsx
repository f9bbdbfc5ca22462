/** A run of a recipe, with what can be done about it. */
import { at, post } from "../api";
import { Button } from "../parts/controls";
import { Badge, Item, Problem, type Tone } from "../parts/layout";
import { relative } from "../parts/words";

export interface Run {
  id: string;
  recipe: string;
  schedule: string;
  status: "queued" | "running" | "interrupted" | "waiting" | "failed" | "done" | "cancelled";
  reason: string;
  requests: string[];
  updated: number;
  steps?: [string, string][];
}

const TONES: Record<string, Tone> = {
  done: "good",
  ok: "good",
  failed: "danger",
  error: "danger",
  denied: "danger",
  waiting: "warn",
  unknown: "warn",
  interrupted: "warn",
};
const MOST_STEPS = 12;

export function RunItem({ run }: { run: Run }) {
  const { id, status, steps = [] } = run;
  const resume = (choice?: string) => () => post(at`/runs/${id}/resume`, { choice });
  const isStuck = status === "failed" || (status === "waiting" && !run.requests.length);
  return (
    <Item
      title={
        <>
          {run.recipe} <Badge tone={TONES[status]}>{status}</Badge>
        </>
      }
      about={
        <>
          {relative(run.updated)}
          {run.schedule && ", on its schedule"} · <a href={`#/chat/${id}`}>What it did</a>
        </>
      }
      actions={
        <>
          {status !== "done" && status !== "cancelled" && (
            <Button tone="quiet" onClick={() => post(at`/runs/${id}/cancel`)}>
              Cancel
            </Button>
          )}
          {isStuck && <Button onClick={resume("skip")}>Skip the step</Button>}
          {isStuck && <Button onClick={resume("retry")}>Try it again</Button>}
          {status === "interrupted" && <Button onClick={resume()}>Resume</Button>}
          {status === "waiting" && !isStuck && (
            <a class="button" href="#/inbox">
              Review
            </a>
          )}
        </>
      }
    >
      {steps.length > 0 && (
        <div class="row tight">
          {steps.slice(-MOST_STEPS).map(([step, state]) => (
            <Badge key={step} tone={TONES[state]}>
              {step}: {state}
            </Badge>
          ))}
        </div>
      )}
      {run.reason && !run.requests.length && <Problem tone="" text={run.reason} />}
    </Item>
  );
}
