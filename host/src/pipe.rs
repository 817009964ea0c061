//! Chrome's native messaging on standard input and output: a length in four bytes, then that much JSON.
//!
//! Each direction has a thread, so that neither can hold up the other.

use crate::terminal;
use protocol::host::{Frame, Joiner, MAX_MESSAGE_BYTES};
use std::io::{self, Read, Write};
use std::thread;
use tokio::sync::mpsc::{self, Receiver, Sender, UnboundedSender};

/// Each message from the extension as JSON text. The channel closes when the browser has gone.
pub fn incoming() -> Receiver<String> {
    let (sender, receiver) = mpsc::channel(16);
    thread::spawn(move || {
        if let Err(error) = read(&sender)
            && error.kind() != io::ErrorKind::UnexpectedEof
        {
            terminal::note(&format!("shannon: the extension sent something that cannot be read: {error}"));
        }
    });
    receiver
}

/// Takes the frames of one message at a time, so that those of two messages never mix.
pub fn outgoing() -> UnboundedSender<Vec<Frame>> {
    let (sender, mut receiver) = mpsc::unbounded_channel::<Vec<Frame>>();
    thread::spawn(move || {
        while let Some(frames) = receiver.blocking_recv() {
            if frames.iter().try_for_each(write).is_err() {
                break;
            }
        }
    });
    sender
}

fn read(messages: &Sender<String>) -> io::Result<()> {
    let mut input = io::stdin().lock();
    let mut joiner = Joiner::default();
    loop {
        let mut length = [0; 4];
        input.read_exact(&mut length)?;
        let length = u32::from_ne_bytes(length) as usize;
        // Chrome may escape more than we do, so a frame from it can be over the limit for a frame to it.
        if length > MAX_MESSAGE_BYTES {
            return Err(io::Error::other(format!("a frame of {length} bytes")));
        }
        let mut frame = vec![0; length];
        input.read_exact(&mut frame)?;
        if let Some(message) = joiner.push(serde_json::from_slice(&frame).map_err(io::Error::other)?)
            && messages.blocking_send(message.map_err(io::Error::other)?).is_err()
        {
            return Ok(());
        }
    }
}

fn write(frame: &Frame) -> io::Result<()> {
    let json = serde_json::to_vec(frame)?;
    let mut output = io::stdout().lock();
    output.write_all(&(json.len() as u32).to_ne_bytes())?;
    output.write_all(&json)?;
    output.flush()
}
