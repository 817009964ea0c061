// Runs in the page's own world, in documents that load while the debugger is on. It announces each timer that will have
// fired by the time that the page has settled, so that a run need not wait for it. `src/timers.js` counts them.
{
  const BRIEF_MS = 10;
  const announce = dispatchEvent.bind(window);
  const Announcement = Event;
  window.setTimeout = new Proxy(setTimeout, {
    apply(target, self, args) {
      const id = Reflect.apply(target, self, args);
      if (args[1] === undefined || (typeof args[1] === 'number' && args[1] <= BRIEF_MS)) announce(new Announcement('brieftimer'));
      return id;
    },
  });
}
