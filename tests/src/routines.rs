//! Making and replaying routines through the panel, for the browser tests and the `replay` benchmark.

use crate::django::{self, Django};
use crate::models::Follower;
use crate::{Harness, RunState, Session, eventually, must};
use protocol::{Batch, Message, PANEL_PORT, Routine};
use serde_json::{Value, json};

pub const BOOKS: &str = "/admin/bookshop/book/";
pub const TODOS: &str =
    "JSON.parse(Object.values(localStorage)[0] ?? '[]').map(todo => [todo.title, !!todo.completed])";
/// What [`Harness::todo_routine`] and [`Harness::book_routine`] are made with, and so their parameters' defaults.
pub const FIRST_TODOS: [&str; 3] = ["Milk", "Eggs", "Tea"];
pub const FIRST_BOOK: [&str; 4] = ["Salt Roads", "Imke Vogel", "Poetry", "12.50"];

/// A person's mouse and keyboard in the page last visited.
pub struct Hand(Session);

impl Hand {
    #[track_caller]
    pub fn on(harness: &Harness, page: &str) -> Self {
        let session = must(harness.browser.attach(page));
        // A headless page has no focus of its own, and then fires no focus events.
        must(session.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true})));
        Self(session)
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        let middle = must(self.0.wait_for(&format!(
            "(element => {{
                element.scrollIntoView({{block: 'center', behavior: 'instant'}});
                const {{x, y, width, height}} = element.getBoundingClientRect();
                return document.readyState === 'complete' && [x + width / 2, y + height / 2];
            }})(document.querySelector({}))",
            json!(selector)
        )));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": middle[0], "y": middle[1], "button": "left", "clickCount": 1});
            must(self.0.call("Input.dispatchMouseEvent", event));
        }
    }

    #[track_caller]
    pub fn write(&self, selector: &str, text: &str) {
        self.click(selector);
        must(self.0.call("Input.insertText", json!({"text": text})));
    }

    /// Chooses by the option's first letter, since a headless browser's list cannot be clicked.
    #[track_caller]
    pub fn choose(&self, selector: &str, option: &str) {
        must(self.0.eval(&format!("document.querySelector({}).focus()", json!(selector))));
        let key = &option[..1];
        for (kind, text) in [("keyDown", key), ("keyUp", "")] {
            must(self.0.call("Input.dispatchKeyEvent", json!({"type": kind, "key": key, "text": text})));
        }
    }
}

impl Drop for Hand {
    fn drop(&mut self) {
        self.0.detach();
    }
}

impl Harness {
    /// Lets the model add three items and complete the second, and saves that run as `/todos`.
    #[track_caller]
    pub fn todo_routine(&self, url: &str, follower: &Follower) -> Routine {
        let add = |text| json!({"do": "type", "name": "What needs to be done?", "text": text, "submit": true});
        let click = |name| json!({"do": "click", "name": name});
        let [first, second, third] = FIRST_TODOS;
        follower.give(json!([add(first), add(second), add(third), click(second), click("Active")]));
        self.visit(url);
        assert_eq!(self.run("Add Milk, Eggs and Tea, complete Eggs, and show the active items"), RunState::Done);
        must(self.panel.press("save-as-routine"));
        self.save_draft("Three to-dos", "todos")
    }

    /// Logs in by hand, and always allows the shop, where each Save would otherwise ask.
    #[track_caller]
    pub fn log_in(&self, shop: &Django) {
        self.command(json!({"type": "add_site_rule", "site": shop.url(""), "rule": "allow"}), None);
        let hand = Hand::on(self, &self.visit(&shop.url(BOOKS)));
        hand.write("#id_username", django::USER);
        hand.write("#id_password", django::PASSWORD);
        hand.click("[type=submit]");
        self.wait_in_page("!!document.querySelector('#changelist') && document.readyState === 'complete'");
    }

    /// Records the adding of a book by hand, from the list of books, and saves it as `/book`. `midway` is called
    /// when half of the form has been filled in.
    #[track_caller]
    pub fn book_routine(&self, midway: impl FnOnce()) -> Routine {
        let [title, author, genre, price] = FIRST_BOOK;
        self.start_recording();
        let hand = Hand::on(self, &self.page());
        hand.click(".object-tools .addlink");
        self.wait_until_recording("/add/");
        hand.write("#id_title", title);
        hand.write("#id_author", author);
        must(self.panel.wait_for_text(".recorded", "Title"));
        midway();
        hand.choose("#id_genre", genre);
        hand.write("#id_price", price);
        hand.click("[name=_save]");
        must(self.panel.wait_for_text(".recorded", "Save"));
        self.wait_until_recording(BOOKS);
        must(self.panel.press("stop-recording"));
        self.save_draft("Add a book", "book")
    }

    #[track_caller]
    pub fn start_recording(&self) {
        self.open_routines();
        must(self.panel.press("record"));
        must(self.panel.wait_for_text(".recording", ""));
    }

    /// Waits until the recorder is in a page whose address ends like this. A person is slower than that.
    #[track_caller]
    pub fn wait_until_recording(&self, ending: &str) {
        let page = "chrome.storage.session.get('recording').then(stored => stored.recording?.page";
        must(self.panel.session.wait_for(&format!("{page}.endsWith({}))", json!(ending))));
    }

    #[track_caller]
    pub fn open_routines(&self) {
        must(self.panel.draft("/routines"));
        must(self.panel.press_enter());
        must(self.panel.wait_for_text(".automations .routines", ""));
    }

    /// Names the routine in the editor, saves it, and goes back to the conversation.
    #[track_caller]
    pub fn save_draft(&self, name: &str, command: &str) -> Routine {
        must(self.panel.fill(".routine-editor [name=name]", name));
        must(self.panel.fill(".routine-editor [name=command]", command));
        must(self.panel.press("save-routine"));
        must(self.panel.wait_for_text(".automations .routine.current", name));
        must(self.panel.press("back"));
        self.routine(command)
    }

    /// Saves a routine as the editor would, and gives it as it was stored.
    #[track_caller]
    pub fn save_routine(&self, routine: &Routine) -> Routine {
        let hello = json!({"type": "hello", "window": self.panel.window});
        let save = json!({"type": "routines", "op": "save", "routine": routine});
        must(self.panel.session.eval(&format!(
            "new Promise((resolve, reject) => {{
                const port = chrome.runtime.connect({{name: '{PANEL_PORT}'}});
                port.onMessage.addListener(event => {{
                    if (event.type === 'refused') reject(new Error(JSON.stringify(event)));
                    else if (event.op === 'saved') resolve();
                    else return;
                    port.disconnect();
                }});
                [{hello}, {save}].forEach(command => port.postMessage(command));
            }})"
        )));
        self.routine(&routine.command)
    }

    /// The stored routine that has this command.
    #[track_caller]
    pub fn routine(&self, command: &str) -> Routine {
        let mut records = self.stored("records").into_iter();
        let found = records.find(|record| record["kind"] == "routine" && record["body"]["command"] == command);
        must(serde_json::from_value(found.expect("there is no such routine")["body"].take()))
    }

    /// Types a routine's command with `new` in the place of the defaults `old`, and waits until its run rests.
    #[track_caller]
    pub fn replay(&self, routine: &Routine, old: &[&str], new: &[&str]) -> RunState {
        self.run(&replay_command(routine, old, new))
    }

    /// Starts a batch of the routine that is last in the list.
    #[track_caller]
    pub fn run_rows(&self, csv: &str) {
        self.preview_rows("rows.csv", csv.as_bytes());
        must(self.panel.press("start-batch"));
        must(self.panel.wait_for_text("article.batch", "rows.csv"));
    }

    /// Chooses a file for the first routine, and gives the text of the preview.
    pub fn preview_rows(&self, name: &str, bytes: &[u8]) -> String {
        let (file, session) = (self.downloads().join(name), &self.panel.session);
        must(std::fs::write(&file, bytes));
        self.open_routines();
        must(session.call("Page.enable", json!({})));
        must(session.call("Page.setInterceptFileChooserDialog", json!({"enabled": true})));
        must(self.panel.press("run-rows"));
        let input = json!({"expression": "document.querySelector('.routines input[type=file]')"});
        let input = must(session.call("Runtime.evaluate", input));
        must(session.call("DOM.setFileInputFiles", json!({"objectId": input["result"]["objectId"], "files": [file]})));
        must(self.panel.wait_for_text(".batch-preview", name))
    }

    /// The latest batch, once the library has it in this state.
    #[track_caller]
    pub fn stored_batch(&self, state: RunState) -> Batch {
        let mut found = None;
        eventually("the batch to be saved", || {
            let bodies = self.stored("records").into_iter().map(|mut record| record["body"].take());
            let messages = bodies.filter(|body| body["batch"].is_object()).map(serde_json::from_value::<Message>);
            found = messages.flatten().max_by_key(|message| message.at()).filter(|message| message.state() == state);
            found.is_some()
        });
        let Some(Message::Batch(card)) = found else { unreachable!("it was waited for") };
        card.batch
    }
}

/// The names of the parameters that have these defaults.
#[track_caller]
pub fn parameters<'a>(routine: &'a Routine, defaults: &[&str]) -> Vec<&'a str> {
    let name = |default: &&str| match routine.parameters.iter().find(|parameter| parameter.default == *default) {
        Some(parameter) => parameter.name.as_str(),
        None => panic!("{default:?} is no parameter of {routine:#?}"),
    };
    defaults.iter().map(name).collect()
}

/// The title, author, genre and price of each book, oldest first.
#[track_caller]
pub fn books(shop: &Django) -> Vec<[String; 4]> {
    let fields = |book: &Value| {
        ["title", "author", "genre", "price"].map(|field| book[field].as_str().unwrap_or_default().to_owned())
    };
    must(shop.books()).iter().map(fields).collect()
}

/// `count` books that differ in their titles, and a file of them as a European spreadsheet would save it.
pub fn book_rows(routine: &Routine, count: usize) -> (Vec<[String; 4]>, String) {
    let book = |number: usize| {
        let genre = ["Fiction", "Science", "History", "Poetry"][number % 4].to_owned();
        [format!("Almanac {number}"), format!("Zoë Müller, vol. {number}"), genre, format!("{}.25", 5 + number % 40)]
    };
    let rows: Vec<_> = (1..=count).map(book).collect();
    let lines: Vec<_> = rows.iter().map(|row| row.join(";")).collect();
    let header = parameters(routine, &FIRST_BOOK).join(";").to_uppercase();
    (rows, format!("\u{feff}{header}\r\n;;;\r\n{}\r\n\r\n", lines.join("\r\n")))
}

/// The titles that break a batch's promise: a done row has made its book once, an uncertain one at most once, and
/// any other not at all.
pub fn miscounted(batch: &Batch, wanted: &[[String; 4]], made: &[[String; 4]]) -> Vec<String> {
    let is_wrong = |(row, book): &(&protocol::BatchRow, &[String; 4])| {
        let copies: Vec<_> = made.iter().filter(|other| other[0] == book[0]).collect();
        let allowed = match row.state {
            protocol::RowState::Done => 1..=1,
            protocol::RowState::Uncertain => 0..=1,
            _ => 0..=0,
        };
        !allowed.contains(&copies.len()) || copies.iter().any(|copy| copy != book)
    };
    assert_eq!(batch.rows.len(), wanted.len());
    batch.rows.iter().zip(wanted).filter(is_wrong).map(|(_, book)| book[0].clone()).collect()
}

/// The `/` command that gives the parameters that were recorded as `old` the values `new`.
pub fn replay_command(routine: &Routine, old: &[&str], new: &[&str]) -> String {
    let values = parameters(routine, old).into_iter().zip(new).map(|(name, value)| format!(" {name}=\"{value}\""));
    format!("/{}{}", routine.command, values.collect::<String>())
}
