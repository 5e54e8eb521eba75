// Lists whose choices do something. On a closed list an arrow key changes the value at once, but has chosen nothing.

const BROWSING_KEY = /^(Arrow.*|Home|End|Page.*|\S)$/;

/** Calls `choose` on a pick from the open list, or on Enter. Leaving the list or pressing Escape calls `restore`. */
export function onChosen(select, choose, restore) {
  let [isKeyDown, isPending] = [false, false];
  function settle(action) {
    isPending = false;
    action();
  }
  select.addEventListener("keydown", (event) => {
    isKeyDown = BROWSING_KEY.test(event.key) && !event.altKey;
    // The change that a key makes comes in the same task, and one from the open list does not.
    setTimeout(() => (isKeyDown = false));
    if (!isPending || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    settle(event.key === "Enter" ? choose : restore);
  });
  select.addEventListener("keypress", ({ key }) => {
    isKeyDown = BROWSING_KEY.test(key);
    setTimeout(() => (isKeyDown = false));
  });
  select.addEventListener("change", () => (isKeyDown ? (isPending = true) : settle(choose)));
  select.addEventListener("blur", () => isPending && settle(restore));
}
