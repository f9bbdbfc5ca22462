/** Changes to Memagen's own source, each with its evidence and its whole diff. */
import { at, post } from "../api";
import { Button, FormButton } from "../parts/controls";
import { Badge, Group, Item, Problem } from "../parts/layout";
import { Preview } from "../parts/Preview";
import { relative } from "../parts/words";

export interface Change {
  id: string;
  title: string;
  status: "staged" | "trying" | "rejected";
  created: number;
  branch: string;
  session: string;
  diff: string;
  due: number | null;
  evidence: { name: string; passed: boolean; detail: string }[];
}

export function Changes({ changes }: { changes: Change[] }) {
  return (
    <Group
      title="Changes to Memagen"
      about="A change can pass every check and still do harm. Read each line."
      items={changes}
    >
      {(change) => <ChangeItem key={change.id} {...change} />}
    </Group>
  );
}

function ChangeItem(change: Change) {
  const { id, title, status, created, session, diff, due, evidence } = change;
  const details = evidence.filter((step) => step.detail).map((step) => `${step.name}: ${step.detail}`);
  return (
    <Item
      title={
        <>
          {title} {status === "trying" && <Badge tone="warn">in its trial</Badge>}
        </>
      }
      about={
        <>
          <code>{id}</code> · {relative(created)}
          {due && ` · Unless you reject it, it is applied from ${new Date(due * 1000).toLocaleString()}`}
          {session && " · "}
          {session && <a href={`#/chat/${session}`}>What led to it</a>}
        </>
      }
      actions={<Decisions {...change} />}
    >
      {status === "rejected" && (
        <Problem text="It failed a canary and was rejected. Nothing is tried or applied until you clear the halt." />
      )}
      <div class="row tight">
        {evidence.map(({ name, passed }) => (
          <Badge key={name} tone={passed ? "good" : "danger"}>
            {name} {passed ? "passed" : "failed"}
          </Badge>
        ))}
      </div>
      <Preview text={details.join("\n")} />
      <Preview text={diff} />
    </Item>
  );
}

function Decisions({ id, status, branch }: Change) {
  if (status === "trying") return null;
  // The only rejected change that is sent is the one that caused the halt.
  if (status === "rejected") return <Button onClick={() => post("/selfmod/clear")}>Clear the halt</Button>;
  return (
    <>
      <Button tone="quiet" onClick={() => post(at`/selfmod/${id}/reject`)}>
        Reject
      </Button>
      <FormButton
        title="Apply this change?"
        button={{ children: "Apply…" }}
        submit="Apply"
        onSubmit={() => post(at`/selfmod/${id}/apply`)}
      >
        <p>
          From Memagen's next start, it runs with all your rights. If <code>{branch}</code> has moved, it is
          tried again first, which takes minutes. To undo it, run <code>memagen selfmod rollback {id}</code>.
        </p>
      </FormButton>
    </>
  );
}
