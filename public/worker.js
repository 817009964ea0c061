// Chrome delivers a waking event only to listeners that are added at once, so they are added here and their events
// wait for the wasm. `crates/chrome/src/worker.rs` reads them.
import { reachTools } from './site-tools.js';
import init, { dispatch } from './wasm/background.js';

const ready = init();

/** @param {string} event @param {object} [fields] */
function forward(event, fields) {
  ready.then(() => dispatch({ event, ...fields }));
}

/** The window that last had focus. The address bar's and a notification's events name none, and asking would use up the gesture. */
let focusedWindow = Number(chrome.windows.WINDOW_ID_CURRENT);

function noteFocusedWindow() {
  chrome.windows.getLastFocused().then(window => (focusedWindow = window.id ?? focusedWindow), () => {});
}
noteFocusedWindow();

/** Chrome opens the panel only in the very turn of the user's gesture. @param {number | undefined} windowId */
function openPanel(windowId) {
  chrome.sidePanel.open({ windowId: windowId ?? focusedWindow }).catch(() => {});
}

let ports = 0;
chrome.runtime.onConnect.addListener(port => {
  const id = ++ports;
  forward('connected', { id, port });
  port.onMessage.addListener(message => forward('message', { id, message }));
  port.onDisconnect.addListener(() => forward('disconnected', { id }));
});

chrome.commands.onCommand.addListener((name, tab) => {
  if (name !== 'stop-agent') openPanel(tab?.windowId);
  forward('shortcut', { name, tab: tab?.id, window: tab?.windowId });
});
chrome.omnibox.onInputStarted.addListener(() => {
  chrome.omnibox.setDefaultSuggestion({ description: chrome.i18n.getMessage('omnibox_suggestion') });
  noteFocusedWindow();
});
chrome.omnibox.onInputEntered.addListener(text => {
  openPanel(undefined);
  forward('omnibox', { text });
});
chrome.contextMenus.onClicked.addListener(({ menuItemId, selectionText }, tab) => {
  openPanel(tab?.windowId);
  forward('menu_clicked', { entry: menuItemId, tab: tab?.id, window: tab?.windowId, selected: Boolean(selectionText) });
});
chrome.notifications.onClicked.addListener(id => {
  openPanel(undefined);
  forward('notification_clicked', { id });
});

chrome.runtime.onStartup.addListener(() => forward('started'));
chrome.runtime.onInstalled.addListener(() => forward('installed'));
// Content scripts are not trusted, so nothing of the message is passed on.
chrome.runtime.onMessage.addListener(message => {
  if (message?.type === 'chat_tab') forward('chat_tab');
});
// The worker takes a step only from a tab that it is recording.
chrome.runtime.onMessage.addListener((message, { tab, documentId, url, origin }) => {
  if (message?.type !== 'recorded' || !tab) return;
  forward('recorder_event', { what: 'step', tab: tab.id, document: documentId, top: tab.url, url, origin, message });
});
chrome.storage.local.onChanged.addListener(() => forward('storage_changed'));
// A worker that is asleep has no port by which to hear of this. The event is new in Chrome 142.
chrome.sidePanel.onClosed?.addListener(() => forward('panel_closed'));
chrome.alarms.onAlarm.addListener(() => forward('started'));
// A page load makes thousands of these, and only sockets, the start and the end of a request, and what may answer a write matter.
const NETWORK_CHATTER = /^Network\.(?!(requestWillBeSent|loadingFinished|loadingFailed|webSocketCreated|webSocketFrameSent|webTransportCreated)$)/;
// Chrome tells of a paused request once. It is stored until `Paused::settle`, for the next worker should this one die.
chrome.storage.session.get(null).then(stored => {
  for (const [key, event] of Object.entries(stored)) if (key.startsWith('paused:')) forward('debugger', Object(event));
});
chrome.debugger.onEvent.addListener(({ tabId, sessionId }, method, params) => {
  if (method === 'Fetch.requestPaused' && params !== undefined && 'requestId' in params) {
    chrome.storage.session.set({ [`paused:${tabId}:${params.requestId}`]: { tab: tabId, session: sessionId, method, params } }).catch(() => {});
  }
  const isAnswer = method === 'Network.responseReceived' && params !== undefined && 'type' in params && /^(XHR|Fetch|Document)$/.test(String(params.type));
  if (isAnswer || !NETWORK_CHATTER.test(method)) forward('debugger', { tab: tabId, session: sessionId, method, params });
});
chrome.debugger.onDetach.addListener(({ tabId }, reason) => forward('debugger_detached', { tab: tabId, reason }));
// A page's socket may be silent until its first write, so its opening is the only warning that comes in time.
chrome.webRequest.onCompleted.addListener(
  ({ tabId, frameId }) => tabId >= 0 && forward('socket_opened', { tab: tabId, frame: frameId }),
  { urls: ['ws://*/*', 'wss://*/*'], types: ['websocket'] },
);

// Other everyday browsing must not wake the worker, so these are listened to only while a run works.
/** @type {(stage: string) => (details: {tabId: number, frameId: number, url: string}) => void} */
const navigation = stage => ({ tabId, frameId, url }) => forward('navigation', { tab: tabId, frame: frameId, stage, url });
/** @type {[{addListener(listener: Function): void, removeListener(listener: Function): void}, Function][]} */
const browsing = [
  [chrome.webNavigation.onBeforeNavigate, navigation('begun')],
  [chrome.webNavigation.onCommitted, navigation('committed')],
  [chrome.webNavigation.onErrorOccurred, navigation('ended')],
  [chrome.webNavigation.onReferenceFragmentUpdated, navigation('shifted')],
  [chrome.webNavigation.onHistoryStateUpdated, navigation('shifted')],
  [
    chrome.webNavigation.onCreatedNavigationTarget,
    (/** @type {{tabId: number, sourceTabId: number, url: string}} */ made) =>
      forward('tab_opened', { tab: made.tabId, opener: made.sourceTabId, url: made.url }),
  ],
  [chrome.tabs.onRemoved, (/** @type {number} */ tab) => forward('tab_closed', { tab })],
];

/** @type {(isNew: boolean) => (details: chrome.webNavigation.WebNavigationTransitionCallbackDetails) => void} */
const arrival = isNew => ({ tabId, frameId, documentId, url, transitionType, transitionQualifiers }) => {
  const transition = [transitionType, ...transitionQualifiers];
  forward('recorder_event', { what: 'arrived', tab: tabId, frame: frameId, document: documentId, url, is_new: isNew, transition });
};
/** @type {typeof browsing} */
const recording = [
  [chrome.webNavigation.onCommitted, arrival(true)],
  [chrome.webNavigation.onReferenceFragmentUpdated, arrival(false)],
  [chrome.webNavigation.onHistoryStateUpdated, arrival(false)],
  [
    chrome.webNavigation.onCreatedNavigationTarget,
    (/** @type {{tabId: number, sourceTabId: number}} */ made) =>
      forward('recorder_event', { what: 'opened', tab: made.tabId, opener: made.sourceTabId }),
  ],
];

/** @type {(listeners: typeof browsing) => (on: boolean) => void} */
const watch = listeners => on => {
  for (const [event, listener] of listeners) {
    if (on) event.addListener(listener);
    else event.removeListener(listener);
  }
};
// One of these may be what woke the worker. The wasm removes them again unless it finds a recording.
watch(recording)(true);

Object.assign(globalThis, {
  reachTools,
  watchBrowsing: watch(browsing),
  watchRecording: watch(recording),
});
