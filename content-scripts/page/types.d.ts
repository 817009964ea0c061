// The contract between the service worker and the page script.
//
// A request is `{op, stamp?, attached?, ...args}`, sent as a runtime message. `attached` says that the debugger is.
// The response is a `Reply` as a JSON string. Strings are
// well-formed UTF-16, and optional fields are left out when empty, false or zero.

type Reply = { ok: unknown } | { error: { kind: ErrorKind; detail?: string } };

type ErrorKind =
  /** The node is unknown or has left the document. */
  | 'stale'
  | 'hidden'
  | 'disabled'
  /** The detail is the text of what covers it. */
  | 'covered'
  | 'moving'
  | 'not_editable'
  /** The detail lists up to 20 of the options there are. */
  | 'no_option'
  /** The text is not of the kind that the field takes. */
  | 'bad_value'
  | 'failed';

/**
 * One element for the life of its document; never reused. A disconnected option alone passes to the one option of the
 * same name in the same list element.
 */
type NodeId = number;

interface Operations {
  /** Everything visible in this document, in flat-tree order. Frames are listed and not entered. */
  snapshot(args: {}): Snapshot;
  /** The tables, grids and sets of repeated cards, the likeliest first, each with at most `limit` rows. */
  tables(args: { limit: number }): PageTable[];
  /** Fresh facts for the safety policy, about `node` or the focused element. `enter` judges Enter instead of a click. */
  describe(args: { node?: NodeId; enter?: boolean }): Description;
  /**
   * Scrolls to a node and waits up to 1.5 s until it is visible, enabled, still and uncovered. Starts the watcher. For a
   * click, the next trusted press is swallowed if it lands elsewhere, and `settle` reports `missed`.
   */
  aim(args: { node: NodeId; purpose: Purpose; outline?: boolean }): Point;
  /** Turns a point of the child frame `node` into one of this viewport, scrolling if need be. */
  aim_frame(args: { node: NodeId; x: number; y: number }): Point;
  /** Focuses a field and selects its content; with `select: false`, focuses any control. `secret` makes it sensitive. Starts the watcher and the typing guard. */
  focus(args: { node: NodeId; select?: boolean; secret?: boolean }): { entry: EntryKind; empty: boolean; split: boolean };
  /** Puts `text` at each whole occurrence of `find` in a focused field, or at one of its ends. */
  edit(args: { node: NodeId; find: string; place: 'replace' | 'before' | 'after' | 'start' | 'end'; text: string; html?: string }): { count: number };
  /** Replaces a rich editor's selection, with the formatting of `html`. */
  paste(args: { node: NodeId; text: string; html?: string }): {};
  /** The page's content from the words `from` to the words `to`. Where one is empty, it runs to that end. */
  passage(args: { from: string; to: string; limit: number }): { text: string; html: string };
  /** How far a slider's track reaches each way from its middle, and the texts that may show its value. */
  slider(args: { node: NodeId }): { upright: boolean; from: number; to: number; texts: string[] };
  /** Takes other extensions' frames out of the document and keeps them out, or puts them back. */
  exclude_frames(args: { on: boolean }): {};
  /** Sets an input's value. Dates and times may be in ISO or an unambiguous everyday form. */
  set_value(args: { node: NodeId; text: string }): {};
  /** `value` is "" when sensitive. `length` counts code points. `partial`: the editor shows only a part of its text. */
  value(args: { node: NodeId }): { value: string; length: number; sensitive?: Sensitivity; partial?: boolean };
  /** Picks from a native select and starts the watcher, or says how a custom widget stands. With `byKey`, it may leave the last step to `key`. */
  choose(args: { node: NodeId; options: string[]; replace?: boolean; byKey?: boolean }): { key?: string } | { custom: true; editable: boolean; open: boolean; chosen: string[] };
  /** Waits up to `timeout` ms for the best matching option of a custom widget, paging through a virtual list. */
  find_option(args: { node: NodeId; option: string; timeout: number }): { node: NodeId; name: string };
  /** Scrolls the pane at `node`, else the document, else the largest pane. Starts the watcher. */
  scroll(args: { node?: NodeId; direction: 'up' | 'down' | 'top' | 'bottom' }): { moved: boolean; more: boolean };
  /** Starts the watcher afresh. */
  watch(args: {}): {};
  /** Waits up to `patience` ms for a first change, then for quiet, within `limit` ms in all. Stops the watcher. `setTimer`: the page set one meanwhile. */
  settle(args: { patience: number; limit: number }): { changed: boolean; missed?: boolean; setTimer?: boolean };
  /** Announces that a held request is about to be failed. Gives whether the page's own world can send it again. `form` is its body, if that is URL-encoded. */
  park(args: { id: string; method: string; url: string; isNavigation: boolean; form: string | null }): boolean;
  /** Sends a parked request again, or lets the page see its failure. Gives whether the page was still waiting for it. */
  unpark(args: { id: string; send: boolean }): boolean;
  /** While another frame is typed into, keeps the user's clicks and those keys out of this one. */
  shield(args: { on: boolean }): {};
  /** Acts with DOM events, which are sent just after the reply. */
  synthesize(args: { action: 'click' | 'double_click' | 'right_click' | 'hover' | 'type' | 'press' | 'drag'; node?: NodeId; to?: NodeId; dx?: number; dy?: number; text?: string } & KeyPress): {};
  /** Whether dragging the node starts HTML drag and drop. */
  draggable(args: { node: NodeId }): { native: boolean };
  /** Gives a file input a file; `data` is base64. Starts the watcher. `opens`: the node is no such input, and must be clicked. */
  upload(args: { node: NodeId; name: string; type: string; data: string }): { opens?: true };
  /** Labels nodes, and paints over sensitive fields and the `conceal` strings. Resolves once painted. */
  mark(args: { marks?: { node: NodeId; label: string | number }[]; conceal?: string[] }): {};
  unmark(args: {}): {};
  /** The user's selected text, never from a sensitive field. */
  selection(args: {}): { text: string };
  /** Resolves once the events of the last `synthesize` have been sent. */
  idle(args: {}): {};
  /** Gives the index of `Snapshot`. */
  ping(args: {}): { index: number };
  /** Whether input has come since a request carried `stamp: of`. It outlives the worker that sent the input. */
  receipt(args: { of: string }): { delivered: boolean };
  /** Resolves at `DOMContentLoaded` or after `limit` ms, and a little later if the page or its frames are still loading. */
  loaded(args: { limit: number }): { complete: boolean };
  /** This document for reading, with at most `limit` characters of text. */
  read(args: { limit: number }): Readable;
  /** Like `selection`, up to `limit` characters. */
  read_selection(args: { limit: number }): { text: string; cut: boolean };
  /** Fetches `url`, or the document's own address. `data` is base64, or null when there are more than `limit` bytes. */
  read_bytes(args: { url?: string; limit: number; timeout: number }): { data: string | null; type: string };
  /** Scrolls to a passage, or to the longest stretch of it that is there, and highlights it until the next click. */
  reveal(args: { passage: string }): { found: boolean };
  /** A CSS selector for each kind of visible element outside shadow roots, in document order. */
  selectors(args: {}): SelectorSample[];
  /** Notes where the main scroll area stands, and goes to its top. */
  sweep_begin(args: {}): {};
  /** Goes down by less than a screen. An area that only takes the wheel cannot tell its end, and always says `moved`. */
  sweep_next(args: {}): { moved: boolean };
  /** Goes back to where `sweep_begin` found it. */
  sweep_end(args: {}): {};
  /**
   * Starts or stops sending a `Recorded` for each thing that the user does in this document. Asking twice does no harm.
   * Stopping resolves once the worker has taken the last of them.
   */
  record(args: { on: boolean }): {};
}

/** A runtime message, sent as an object, for `agent::routine::Recorder::take`. */
interface Recorded {
  type: 'recorded';
  verb: 'click' | 'double_click' | 'right_click' | 'type' | 'select' | 'press';
  /** The target among the snapshot's items. A key may have none. */
  node?: NodeId;
  /** The text, option or keys. Never sent for a sensitive field. */
  value?: string;
  sensitive?: Sensitivity;
  /** The document just before the action, without the values of its fields. */
  snapshot: Snapshot;
}

interface PageTable {
  /** Its caption, or the heading before it. */
  title: string;
  fields: TableField[];
  rows: { node: NodeId; cells: string[] }[];
  /** How many rows the page has or says that it has, which may be more than `rows`. */
  total: number;
  /** The cells that were cut, at 20,000 characters. */
  cutCells: number;
}

interface TableField {
  /** The same on the next page of the list. */
  key: string;
  /** A column's header, or else a label or the words of the markup. */
  name: string;
  kind: 'column' | 'part' | 'link' | 'struck';
}

interface SelectorSample {
  selector: string;
  /** The visible elements that it was made for. It may match others too. */
  count: number;
  /** The start of their text. */
  text: string;
}

interface Readable {
  contentType: string;
  /** What is visible, with no scripts, styles, addresses or field values. "" when the document is too large. */
  html: string;
  /** All that is visible, with a blank line between blocks. */
  text: string;
  cut: boolean;
  /** The characters in controls and toolbars. */
  controls: number;
  /** The characters outside those, and outside links, navigation, headers, footers, asides and dialogs. */
  content: number;
  /** A canvas takes a quarter of the screen or more. */
  canvas: boolean;
  /** There is a canvas, image, video, drawing or embed that is larger than an icon. */
  pictures: boolean;
  /** What this document's parent lists it as. */
  place: string;
  /** The `place` of each frame that is visible and larger than an icon. */
  frames: string[];
}

interface Snapshot {
  url: string;
  title: string;
  /** This window's index in `parent.frames`; -1 at the top or when not found. */
  index: number;
  width: number;
  height: number;
  /** Pixels that the document can scroll each way. */
  above: number;
  below: number;
  /** Past 150,000 elements or 20,000 items, only what is on screen is added. */
  partial?: boolean;
  /** The document is loading, or a spinner is on screen. */
  busy?: boolean;
  /** The HTTP status that the document came with. */
  status?: number;
  /** The document is a file that Chrome shows, and no web page. */
  isFile?: boolean;
  isPdf?: boolean;
  items: Item[];
}

interface Item {
  /**
   * For text: `text`, `heading`, `alert` or `row`. For a control: its ARIA role, or `clickable`, `file`, `pane`, `dropzone` or
   * `menu` (which opens on hover). Otherwise `frame` or `captcha`.
   */
  role: string;
  /** Always present, and may be "". */
  name: string;
  /** On controls and frames, and on a short text, which `find` can offer for clicking. */
  node?: NodeId;
  /** On every control; empty when it is disabled. */
  can?: Ability[];
  /** Never sent for a sensitive field, which has the state `filled` instead. */
  value?: string;
  /**
   * `checked`, `mixed`, `selected`, `expanded`, `collapsed`, `pressed`, `current`, `submenu`, `hover-for-more`, `required`, `disabled`, `readonly`,
   * `focused`, `filled`, `cut`, `invalid`, `invalid: MESSAGE`, `format FORMAT`, `range MIN-MAX`, `min MIN` or `max MAX`.
   */
  states?: string[];
  /** The first 200 options of a native select. */
  options?: string[];
  href?: string;
  /** Words from the markup, when the name is empty or only a symbol. */
  hint?: string;
  /** The visible words that stand for a missing name: a dropdown's own, or the heading of an editor. */
  title?: string;
  /** It is an editor that takes formatting. */
  rich?: boolean;
  /** Text around a control whose name is empty or repeats. Links with one name and one address get none. */
  row?: string;
  /** The number of its element in the walk. It holds for this snapshot only. */
  place?: number;
  /** On a control: the first and last `place` of the row, card or short passage that it belongs to. */
  span?: [number, number];
  /** The span is that of a table row, list item or article. */
  listed?: boolean;
  /** Pixels from being on screen. */
  off?: number;
  /** In a dialog, banner or overlay that lies over the page. */
  front?: boolean;
  /** Put out of reach by one of those. */
  covered?: boolean;
  area?: Area;
  sensitive?: Sensitivity;
  cells?: string[];
  /** For a row on screen. */
  cellNodes?: NodeId[];
  /** The row names its table's columns. */
  header?: boolean;
  /** Shared by the controls of one `<form>`. */
  formId?: number;
  /** The button sends its form. */
  submits?: boolean;
  /** The field belongs to a search form. */
  search?: boolean;
  multiline?: boolean;
  /** It is an `<input type=number>`. */
  numeric?: boolean;
  /** The text is styled as an error message. */
  error?: boolean;
  placeholder?: string;
  /** `index` is the place in `window.frames` or -1; the size is that of the content box. */
  frame?: { index: number; src: string; width: number; height: number };
}

interface Description {
  /** "" when nothing has focus. */
  role: string;
  name: string;
  hint?: string;
  href?: string;
  sensitive?: Sensitivity;
  editable?: boolean;
  multiline?: boolean;
  toggle?: boolean;
  /** Focus is in the child frame of this index, which must be asked instead. */
  focusedFrame?: number;
  /** Visible text of the enclosing dialog or row, or the form's heading. */
  context: string;
  inDialog?: boolean;
  /** The last `h1` or `h2` before it. */
  heading?: string;
  /** A field's present text, unless it is sensitive. */
  value?: string;
  /** It is marked as opening a menu, a dialog or a section. */
  opens?: boolean;
  /** Its link saves a file and leaves the page as it is. */
  downloads?: boolean;
  /** It is in a column header that sorts. */
  sorts?: boolean;
  /** It is a link, but a script decides what it does. */
  scripted?: boolean;
  /** The closest lines that hold an amount of money, and whether they stand right beside it. */
  prices?: string[];
  priceIsNear?: boolean;
  /** The fields that Shannon has typed into, in any form or none. */
  edits?: FormField[];
  /** The addresses, without queries, that the page polled before any input, and those that it sent a beacon to. */
  polled?: string[];
  beacons?: string[];
  /** The click, or Enter, submits a `<form>`. */
  submits?: boolean;
  form?: FormFacts;
}

interface FormFacts {
  /** "" for a group of fields with no `<form>`. */
  method: 'get' | 'post' | 'dialog' | '';
  action: string;
  search?: boolean;
  /** The name of the button that sends it. */
  submit: string;
  /** Visible filled fields: 200 at most, but every sensitive one. `omitted` counts the rest. */
  fields: FormField[];
  omitted?: number;
  /** The names and values of its hidden inputs and of the button that sends it. */
  parameters?: [string, string][];
  buttons?: number;
  hasTextField?: boolean;
}

interface FormField {
  name: string;
  /** It ends in "…" if it was cut, at 100,000 characters. */
  value: string;
  sensitive?: Sensitivity;
  /** What it held before Shannon typed into it. */
  before?: string;
  isText?: boolean;
}

interface KeyPress {
  key?: string;
  code?: string;
  keyCode?: number;
  /** Alt 1, Control 2, Meta 4, Shift 8. */
  modifiers?: number;
}

interface Point {
  x: number;
  y: number;
}

type Ability = 'click' | 'type' | 'select' | 'scroll' | 'hover' | 'drag' | 'upload';
type Area = 'nav' | 'header' | 'footer' | 'aside' | 'main' | 'form' | 'dialog';
/** A field takes key presses, is a rich editor, has an `EditContext`, or needs `set_value`. */
type EntryKind = 'keys' | 'editor' | 'context' | 'value';
type Purpose = 'click' | 'hover' | 'drop';
type Sensitivity = 'password' | 'card' | 'code';

type Args<Op extends keyof Operations> = Parameters<Operations[Op]>[0];
type Result<Op extends keyof Operations> = ReturnType<Operations[Op]>;
type Handlers = { [Op in keyof Operations]: (args: Args<Op>) => Result<Op> | Promise<Result<Op>> };
