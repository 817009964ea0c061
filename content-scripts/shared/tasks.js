// A wait that stays short in a hidden tab, where timers fire once a second at best.

/** Resolves in a task of its own. Messages are not throttled. @returns {Promise<void>} */
export function nextTask() {
  return new Promise(done => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      done();
    };
    port2.postMessage(null);
  });
}
