//! Sends a file to a library as the panel does.

use futures::executor::block_on;
use protocol::{LibraryEvent, Millis};
use shannon_library::{Error, Import, Library, Store};

pub fn import(library: &Library<impl Store>, file: &[u8], piece: usize, now: Millis) -> Result<LibraryEvent, Error> {
    let (mut import, mut start) = (Import::default(), 0_usize);
    loop {
        let end = file.len().min(start.saturating_add(piece));
        match block_on(library.import_part(&mut import, &file[start..end], end == file.len(), now))? {
            LibraryEvent::NextPart => start = end % file.len(),
            imported => return Ok(imported),
        }
    }
}
