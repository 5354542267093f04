// Runs in a world of its own, which the page can neither see nor alter, and reports on the main frame.
(maxChars, tickMilliseconds) => {
  if (window !== top) return;
  let changed = true;
  let textChars = 0;

  globalThis.snapshot = () => {
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
    const dom = doctype + (document.documentElement?.outerHTML ?? "");
    return { url: location.href, dom: dom.length > maxChars ? null : dom.toWellFormed() };
  };

  // Once a navigation has begun the browser answers no questions, so the page has to speak first.
  const leave = () => report(JSON.stringify({ snapshot: snapshot() }));

  const listen = () => {
    addEventListener("beforeunload", leave);
    addEventListener("pagehide", leave);
  };

  const refreshDelay = () =>
    parseFloat(document.querySelector("meta[http-equiv=refresh i]")?.content);

  // A script in the head gets no `beforeunload`, which needs a body.
  navigation.addEventListener("navigate", (event) => event.destination.sameDocument || leave());
  listen();
  new MutationObserver(() => {
    changed = true;
    listen(); // document.open() drops listeners.
  }).observe(document, { childList: true, characterData: true, subtree: true });

  setInterval(() => {
    if (changed) textChars = document.body?.innerText.length ?? 0;
    const timers = !dispatchEvent(new Event("renderer:idle", { cancelable: true }));
    const loading = document.readyState === "loading";
    report(JSON.stringify({ pulse: { changed, loading, timers, text_chars: textChars, refresh: refreshDelay() } }));
    changed = false;
  }, tickMilliseconds);
}
