/** The password, and who is signed in. */
import { post } from "../api";
import { Button, Field, FormButton } from "../parts/controls";
import { Badge, Item } from "../parts/layout";
import { useServerState } from "../shell/state";

const SHORTEST = 8;

export function NewPassword() {
  const shared = { type: "password", autoComplete: "new-password", required: true } as const;
  const hint = `${SHORTEST} characters or more. It guards all toggles, and signs you in.`;
  return (
    <>
      <Field label="New password" name="text" hint={hint} {...shared} />
      <Field label="The same again" name="again" {...shared} />
    </>
  );
}

export function confirmed({ text = "", again }: Record<string, string>): string {
  if (text.length < SHORTEST) throw new Error(`Choose a password of ${SHORTEST} characters or more.`);
  if (text !== again) throw new Error("The two passwords differ.");
  return text;
}

export function Access() {
  return (
    <div class="card">
      <Item
        title="Password"
        about="It loosens toggles, and signs you in without a link. Serving beyond this machine needs it."
        actions={
          useServerState().has_password ? (
            <Badge tone="good">set</Badge>
          ) : (
            <FormButton
              title="Set the password"
              button={{ children: "Set…" }}
              submit="Set the password"
              onSubmit={(typed) => post("/password", { text: confirmed(typed) })}
            >
              <NewPassword />
            </FormButton>
          )
        }
      />
      <Item
        title="Browsers"
        about="A browser stays signed in for 30 days."
        actions={<Button onClick={() => post("/sign-out", { everywhere: true })}>Sign out everywhere</Button>}
      />
      <Item
        title="Scripts"
        about={
          <>
            Their bearer token is in the file <code>web.token</code> in Memagen's home. It cannot loosen a
            toggle.
          </>
        }
      />
    </div>
  );
}
