// Runs beside the page's own scripts, and tells watcher.js whether one of their timers is still to fire.
// A shell that redirects "in two seconds" is otherwise as quiet as a finished page.
(longestDelay) => {
  if (window !== top) return;
  const pending = new Set();
  const answer = (question) => pending.size && question.preventDefault();

  for (const [set, clear] of [["setTimeout", "clearTimeout"], ["setInterval", "clearInterval"]]) {
    const [nativeSet, nativeClear] = [window[set], window[clear]];
    const nativeTimeout = set === "setTimeout" ? nativeSet : null;
    window[set] = (callback, delay, ...rest) => {
      const id = nativeSet(callback, delay, ...rest);
      if (!(delay > longestDelay)) {
        pending.add(id);
        nativeTimeout?.(() => pending.delete(id), delay);
        addEventListener("renderer:idle", answer); // Again each time, as document.open() drops listeners.
      }
      return id;
    };
    window[clear] = (id) => {
      pending.delete(id);
      nativeClear(id);
    };
  }
}
