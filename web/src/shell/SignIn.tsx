/** What a browser sees until it has signed in. */
import { request } from "../api";
import { Field, Form } from "../parts/controls";
import { Problem } from "../parts/layout";

export function SignIn({ onDone }: { onDone: () => void }) {
  const signIn = async (values: Record<string, string>) => {
    localStorage.setItem("csrf", (await request<{ csrf: string }>("POST", "/sign-in", values)).csrf);
    onDone();
  };
  return (
    <main class="gate">
      <img src="/icon.svg" alt="" />
      <h1>Sign in to Memagen</h1>
      <p class="muted">
        Open the link that <code>memagen serve</code> printed in your terminal, or use your password if you
        have set one.
      </p>
      {location.hash === "#used-link" && (
        <Problem text="That link has been used. The terminal shows a new one." />
      )}
      <div class="card padded">
        <Form submit="Sign in" onSubmit={signIn}>
          <Field label="Password" name="password" type="password" autoComplete="current-password" required />
        </Form>
      </div>
    </main>
  );
}
