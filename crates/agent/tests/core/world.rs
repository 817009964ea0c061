//! A tiny browser: tabs of JSON pages, and a log of all that was done to them.

use protocol::{ActionError, ActionErrorKind, TabId};
use serde_json::{Value, from_value, json};
use shannon_agent::page::{Description, Dialog, FrameSnapshot, Node, Page, Spot, TabInfo};
use shannon_agent::{Delivery, Operation, Order, PageRequest, Report};
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct World {
    /// The title and the items at each address. Any other address gives an empty page.
    pub web: BTreeMap<String, (String, Vec<Value>)>,
    /// Each tab's documents, the top one first.
    pub tabs: BTreeMap<TabId, Vec<Document>>,
    pub log: Vec<String>,
    pub dialog: Option<Dialog>,
    /// What every page offers, as JSON, and what any of those tools returns.
    pub tools: String,
    pub returned: Value,
    /// The requests that pages have begun, and those of them that are being held.
    pub outgoing: Vec<PageRequest>,
    pub held: Vec<PageRequest>,
    /// What a page sends once its timer fires.
    pub deferred: Vec<PageRequest>,
    stamps: Vec<String>,
    focus: Option<Node>,
    last_tab: i32,
    last_document: u32,
    last_node: u32,
}

#[derive(Clone)]
pub struct Document {
    id: String,
    pub url: String,
    title: String,
    pub items: Vec<Value>,
}

impl World {
    pub fn open(&mut self, url: &str) -> TabId {
        self.last_tab += 1;
        let tab = TabId(self.last_tab);
        self.load(tab, url);
        tab
    }

    pub fn load(&mut self, tab: TabId, url: &str) {
        let top = self.document(url);
        let source = top.items.iter().find_map(|item| item["frame"]["src"].as_str()).map(str::to_owned);
        let mut documents = vec![top];
        if let Some(source) = source {
            documents.push(self.document(&source));
        }
        self.tabs.insert(tab, documents);
        self.focus = None;
    }

    pub fn look(&self, tab: TabId) -> Page {
        let documents = &self.tabs[&tab];
        let frames = documents.iter().enumerate().map(|(position, document)| FrameSnapshot {
            document: document.id.clone(),
            parent: (position > 0).then(|| documents[0].id.clone()),
            url: document.url.clone(),
            snapshot: from_value(json!({"title": document.title, "items": document.items})).unwrap(),
        });
        let tools = Page::read_tools(&self.tools);
        Page { dialog: self.dialog.clone(), tools, ..Page::assemble(frames.collect()).unwrap() }
    }

    pub fn tab_list(&self) -> Vec<TabInfo> {
        let mut list = Vec::new();
        for (id, documents) in &self.tabs {
            // Every later tab counts as opened by the one before it.
            let opener = list.last().map(|earlier: &TabInfo| earlier.id);
            list.push(TabInfo { id: *id, opener, url: documents[0].url.clone(), title: documents[0].title.clone() });
        }
        list
    }

    pub fn inspect(&mut self, spot: Option<Spot>, enter: bool) -> Result<Description, ActionError> {
        let Some(node) = spot.map(|spot| spot.at).or(self.focus.clone()) else { return Ok(Description::default()) };
        let mut target: Description = from_value(self.item(&node)?.clone()).unwrap();
        target.submits &= enter || !target.editable;
        target.document = node.document;
        Ok(target)
    }

    pub fn recall(&self, stamp: &str) -> Delivery {
        if self.stamps.iter().any(|held| held == stamp) { Delivery::Sent } else { Delivery::NotSent }
    }

    pub fn perform(&mut self, order: &Order) -> Result<Report, ActionError> {
        let node = order.operation.spot().map(|spot| spot.at.clone());
        let name = match &node {
            Some(node) => self.item(node)?["name"].as_str().unwrap_or_default().to_owned(),
            None => String::new(),
        };
        let mut activated = None;
        let entry = match &order.operation {
            Operation::Click(_) => {
                activated = node.clone();
                format!("click {name}")
            }
            Operation::Type { spot, text, submit } => {
                let field = self.item(&spot.at)?;
                if field["sensitive"].is_null() {
                    field["value"] = json!(text);
                } else {
                    field["states"] = json!(["filled"]);
                }
                activated = node.clone().filter(|_| *submit);
                format!("{} {name}={text}", if *submit { "submit" } else { "type" })
            }
            Operation::Press(chord) => {
                activated = self.focus.clone().filter(|_| chord.key == "Enter");
                format!("press {}", chord.key)
            }
            Operation::Go { url } => {
                self.load(order.tab, url);
                format!("go {url}")
            }
            Operation::Search { query } => {
                self.load(order.tab, "https://search.example/");
                format!("search {query}")
            }
            Operation::Close(tab) => {
                self.tabs.remove(tab);
                format!("close {tab}")
            }
            Operation::Tool { name, args } => format!("tool {name} {args}"),
            other => format!("{other:?}"),
        };
        self.log.push(entry);
        self.stamps.push(order.stamp.clone());
        if node.is_some() {
            self.focus = node;
        }
        match activated {
            Some(node) => self.activate(order.tab, &node),
            None if matches!(order.operation, Operation::Tool { .. }) => {
                Ok(Report { returned: Some(Box::new(self.returned.clone())), ..Report::default() })
            }
            None => Ok(Report::default()),
        }
    }

    pub fn release(&mut self, ids: &[String], send: bool) -> Option<Report> {
        let released: Vec<_> = self.held.extract_if(.., |request| ids.contains(&request.id)).collect();
        self.log.extend(released.iter().filter(|_| send).map(sent));
        (!released.is_empty()).then(Report::default)
    }

    fn activate(&mut self, tab: TabId, node: &Node) -> Result<Report, ActionError> {
        let does = self.item(node)?["does"].clone();
        let shown = self.numbered(does["show"].as_array().cloned().unwrap_or_default());
        if let Some(document) = self.tabs.values_mut().flatten().find(|document| document.id == node.document) {
            document.items.retain(|item| does["vanish"].is_null() || item["node"] != json!(node.node));
            document.items.extend(shown);
        }
        let request = |line: &Value| Some(PageRequest { id: self.log.len().to_string(), ..request(line.as_str()?) });
        self.outgoing.extend(request(&does["send"]));
        self.deferred.extend(request(&does["send_later"]).map(|request| PageRequest { is_prompt: false, ..request }));
        if let Some(url) = does["go"].as_str() {
            self.load(tab, url);
        }
        if !does["close"].is_null() {
            self.tabs.remove(&tab);
        }
        let may_write_later = !self.deferred.is_empty();
        Ok(Report { may_write_later, opened: does["popup"].as_str().map(|url| self.open(url)), ..Report::default() })
    }

    fn item(&mut self, node: &Node) -> Result<&mut Value, ActionError> {
        let document = self.tabs.values_mut().flatten().find(|document| document.id == node.document);
        let item =
            document.and_then(|document| document.items.iter_mut().find(|item| item["node"] == json!(node.node)));
        item.ok_or_else(|| ActionError::from(ActionErrorKind::Stale))
    }

    fn document(&mut self, url: &str) -> Document {
        let (title, items) = self.web.get(url).cloned().unwrap_or_default();
        let items = self.numbered(items);
        self.last_document += 1;
        Document { id: format!("doc{}", self.last_document), url: url.to_owned(), title, items }
    }

    fn numbered(&mut self, mut items: Vec<Value>) -> Vec<Value> {
        for item in &mut items {
            self.last_node += 1;
            item["node"] = json!(self.last_node);
        }
        items
    }
}

/// A script's request, written as `METHOD /path BODY`.
pub fn request(line: &str) -> PageRequest {
    let mut parts = line.splitn(3, ' ').map(str::to_owned);
    let (method, path) = (parts.next().unwrap(), parts.next().unwrap());
    let url = if path.starts_with('/') { format!("https://shop.example{path}") } else { path };
    PageRequest { method, url, body: Some(parts.next().unwrap_or_default()), is_prompt: true, ..PageRequest::default() }
}

pub fn sent(request: &PageRequest) -> String {
    format!("sent {} {}", request.method, request.url.trim_start_matches("https://shop.example"))
}
