import { h } from "../dom.js";
import { notice, prose } from "../parts.js";

export function signInPage(refusal, onKey) {
  const input = h("input", { id: "key", type: "password", required: true, autocomplete: "current-password" });
  const onsubmit = (event) => {
    event.preventDefault();
    onKey(input.value);
  };
  return h(
    "form.card.sign-in",
    { onsubmit },
    h("h1", "Sign in"),
    h("p.muted", prose("`penchant keys` prints the admin key. It is kept for this tab alone")),
    refusal && notice("bad", refusal),
    h("input", { hidden: true, autocomplete: "username", value: "admin" }), // for password managers
    h("label", { for: "key" }, "Admin key"),
    input,
    h("button.primary", "Sign in"),
  );
}
