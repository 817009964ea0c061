//! A small site on loopback and a routine for it, so that Shannon can be seen at work where there is no model. The
//! routine is saved as any other would be.

use crate::port;
use anyhow::{Context, Result};
use devtools::SidePanel;
use protocol::{Command, Event, Routine, RoutineCommand, RoutineEvent};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::thread;

const PAGE: &str = include_str!("../demo/index.html");
const STYLES: &str = include_str!("../demo/demo.css");
const ROUTINE: &str = include_str!("../demo/routine.json");
const MAX_REQUEST_BYTES: u64 = 64 * 1024;

/// Serves the site until the program ends and points the routine at it, if there is no model or the profile has the
/// routine from an earlier time. Gives the site's address if there is no model.
pub fn offer(panel: &SidePanel) -> Result<Option<String>> {
    let bundled: Routine = serde_json::from_str(ROUTINE)?;
    // The chip also says "none" while Chrome is still being asked about Nano.
    panel.session.wait_for("!!document.querySelector('.chip[aria-busy=false]')")?;
    let has_model = panel.chip()? != "none";
    let RoutineEvent::Routines { list, .. } = ask(panel, None, "routines")? else { return Ok(None) };
    let is_demo = |routine: &Routine| routine.command == bundled.command && origin(&routine.start).is_some();
    let Some(routine) = list.into_iter().find(is_demo).or((!has_model).then_some(bundled)) else { return Ok(None) };
    let routine = moved(routine, &serve().context("cannot serve the demo site")?);
    let address = routine.start.clone();
    ask(panel, Some(RoutineCommand::Save { routine }), "saved").context("cannot save the demo routine")?;
    Ok((!has_model).then_some(address))
}

/// The origin of an address on loopback.
fn origin(address: &str) -> Option<&str> {
    let end = address.match_indices('/').nth(2).map_or(address.len(), |(at, _)| at);
    Some(&address[..end]).filter(|origin| *origin == "http://127.0.0.1" || origin.starts_with("http://127.0.0.1:"))
}

/// The port differs each time. Whatever else the user has changed in the routine is kept.
fn moved(mut routine: Routine, new: &str) -> Routine {
    let old = origin(&routine.start).unwrap_or_default().to_owned();
    routine.start = routine.start.replacen(&old, new, 1);
    routine.steps.iter_mut().filter(|step| step.origin == old).for_each(|step| new.clone_into(&mut step.origin));
    routine
}

/// Gives the worker's first routine event of the kind `answer`.
fn ask(panel: &SidePanel, command: Option<RoutineCommand>, answer: &str) -> Result<RoutineEvent> {
    let is_wanted = format!("event.type === 'routines' && event.op === '{answer}'");
    match port::ask(panel, command.map(Command::Routines), &is_wanted)? {
        Event::Routines(event) => Ok(event),
        _ => anyhow::bail!("the worker's answer is not about routines"),
    }
}

/// Gives the site's origin.
fn serve() -> io::Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let origin = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || {
        // Chrome opens connections that it may never use, so each has a thread.
        for stream in listener.incoming().flatten() {
            thread::spawn(move || respond(&stream));
        }
    });
    Ok(origin)
}

fn respond(mut stream: &TcpStream) -> io::Result<()> {
    let lines = BufReader::new(stream.take(MAX_REQUEST_BYTES)).lines().map_while(io::Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let (status, kind, body) = match head.first().and_then(|line| line.split([' ', '?']).nth(1)) {
        Some("/") => ("200 OK", "html", PAGE),
        Some("/demo.css") => ("200 OK", "css", STYLES),
        _ => ("404 Not Found", "plain", "There is no such page."),
    };
    let headers = format!("Content-Type: text/{kind}; charset=utf-8\r\nContent-Length: {}", body.len());
    stream.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\nConnection: close\r\n\r\n{body}").as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_routine_follows_the_site_from_port_to_port() {
        let site = serve().unwrap();
        let routine = moved(moved(serde_json::from_str(ROUTINE).unwrap(), "http://127.0.0.1:1"), &site);
        assert_eq!(routine.start, format!("{site}/"));
        assert!(routine.steps.iter().all(|step| step.origin == site));

        let mut stream = TcpStream::connect(site.trim_start_matches("http://")).unwrap();
        stream.write_all(b"GET /?from=test HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n").unwrap();
        assert!(io::read_to_string(stream).unwrap().ends_with(PAGE));
    }
}
