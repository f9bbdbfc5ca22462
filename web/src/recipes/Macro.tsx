/** A macro, with the decisions that are open on it. */
import { Trash2 } from "lucide-preact";
import { at, post } from "../api";
import { Button, Confirm, Field, FormButton } from "../parts/controls";
import { Badge, Item } from "../parts/layout";
import { Preview } from "../parts/Preview";
import { plural } from "../parts/words";

interface Step {
  tool: string;
  args: object;
  prompt: string;
  approval: string;
  parallel: Step[];
}

export interface Routine {
  name: string;
  description: string;
  steps: Step[];
}

export interface Macro {
  id: string;
  status: "proposed" | "deferred" | "approved" | "stale";
  routine: Routine;
  count: number;
  success_rate: number;
  reason: string;
}

function told(step: Step): string {
  if (step.parallel.length) return `at once:${step.parallel.map((each) => `\n   - ${told(each)}`).join("")}`;
  if (step.tool) return `${step.tool} ${JSON.stringify(step.args)}`;
  return step.prompt ? `ask the agent: ${step.prompt}` : `ask you: ${step.approval}`;
}

export function Steps({ steps }: { steps: Step[] }) {
  return <Preview text={steps.map((step, index) => `${index + 1}. ${told(step)}`).join("\n")} />;
}

export function MacroItem({ macro: { id, status, routine, count, success_rate, reason } }: { macro: Macro }) {
  const decide = (decision: string, body?: object) => post(at`/macros/${id}/${decision}`, body);
  const isUndecided = status === "proposed" || status === "deferred";
  return (
    <Item
      title={
        <>
          <code>{routine.name}</code>
          {status !== "proposed" && <Badge tone={status === "stale" ? "warn" : ""}>{status}</Badge>}
        </>
      }
      about={
        reason || `Seen ${plural(count, "time")}, ${Math.round(success_rate * 100)}% of them successful.`
      }
      actions={
        <>
          {isUndecided && (
            <Button tone="quiet" onClick={() => decide("reject")}>
              Reject
            </Button>
          )}
          {status === "proposed" && (
            <Button tone="quiet" onClick={() => decide("defer")}>
              Later
            </Button>
          )}
          {status !== "approved" && (
            <FormButton
              title="Make it a tool"
              button={{ children: "Approve…" }}
              submit="Approve"
              onSubmit={(values) => decide("approve", values)}
            >
              <Field label="Name" name="name" initial={routine.name} required />
              <Field
                label="Description"
                name="description"
                type="lines"
                initial={routine.description}
                hint="The agent finds it by these words. Each of its steps still passes the gate."
              />
            </FormButton>
          )}
          {!isUndecided && (
            <Confirm icon={Trash2} verb="Remove" what={routine.name} onYes={() => decide("remove")}>
              The agent can no longer call it.
            </Confirm>
          )}
        </>
      }
    >
      <Steps steps={routine.steps} />
    </Item>
  );
}
