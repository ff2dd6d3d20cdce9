import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../core/errors.js";
import { Refusal, request } from "./api.js";
import { keepToken, me, notices, notify, token } from "./store.js";
import { Action, Form, Labelled } from "./widgets.js";
import { phoneName } from "./words.js";

/** The code leaves the address, and with it the browser's history. */
const leave = () => location.replace("#/");

async function redeem(code: string): Promise<void> {
  try {
    const { token: paired } = await (await request("/v1/pair", { method: "POST" }, code)).json();
    history.replaceState(null, "", "/");
    keepToken(paired);
  } catch (error) {
    notify(messageOf(error), "fault");
    if (error instanceof Refusal) leave();
  }
}

/** A pairing link. It never replaces a sign-in unasked: the owner may only be checking the sitter's link. */
export function Pairing({ code }: { code: string }) {
  const [isTaken] = useState(token.peek() !== null);
  useEffect(() => void (isTaken || redeem(code)), []);
  if (!isTaken)
    return notices.value.length > 0 ? (
      <Action act={() => redeem(code)}>Try again</Action>
    ) : (
      <p class="empty">Signing in…</p>
    );
  return (
    <div class="card form">
      <h1>Already signed in</h1>
      <p>
        This browser is signed in{me.value && ` as ${phoneName(me.value.id)} (${me.value.role})`}. The link
        would replace that, and it works only once.
      </p>
      <div class="buttons">
        <Action look="primary" act={leave}>
          Stay signed in
        </Action>
        <Action act={() => redeem(code)}>Use the link</Action>
      </div>
    </div>
  );
}

export function SignIn() {
  const signIn = async (read: (name: string) => string) => {
    await request("/v1/me", {}, read("token"));
    keepToken(read("token"));
  };
  return (
    <>
      <h1>Sign in</h1>
      <p>
        Open the link that Bridle shows when it starts in a terminal, where <code>/pair</code> makes another.
        An owner who is signed in can also make you one, under Board.
      </p>
      <Form submit="Sign in" act={signIn}>
        <Labelled text="Or paste a token">
          <input type="password" name="token" autocomplete="off" required />
        </Labelled>
      </Form>
      <p class="empty">
        The owner's token is the file <code>token</code> in Bridle's data folder.
      </p>
    </>
  );
}
