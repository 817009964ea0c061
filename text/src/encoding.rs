//! Text files as people really save them. `encoding_rs` would do, but its tables are 150 KB of wasm.

/// Windows-1252's bytes from 0x80 to 0x9f. The others are Unicode's first 256 code points.
const WINDOWS_1252: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";
const SNIFFED_BYTES: usize = 4_096;

/// The text of a file in UTF-8, UTF-16 or Windows-1252, with no byte order mark and with `\n` for every line end.
/// `None` when the bytes are not text.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ if is_mostly_zero(bytes, 1) => utf16(bytes, u16::from_le_bytes),
        _ if is_mostly_zero(bytes, 0) => utf16(bytes, u16::from_be_bytes),
        _ => str::from_utf8(bytes).map_or_else(|_| windows_1252(bytes), str::to_owned),
    };
    // DOS editors end a file with Control-Z.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\u{1a}', '\0']);
    let is_binary = |c: &char| *c < ' ' && !"\t\n\r\u{b}\u{c}\u{1b}".contains(*c);
    let strays = text.chars().take(SNIFFED_BYTES).filter(is_binary).count();
    if text.contains('\0') || strays * 20 > text.len().min(SNIFFED_BYTES) {
        return None;
    }
    Some(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() })
}

/// UTF-16 with no mark shows by the zero half of each Latin letter.
fn is_mostly_zero(bytes: &[u8], half: usize) -> bool {
    let pairs = bytes[..bytes.len().min(SNIFFED_BYTES)].chunks_exact(2);
    pairs.clone().filter(|pair| pair[half] == 0 && pair[1 - half] != 0).count() * 3 > pairs.len()
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units = bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]]));
    char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

fn windows_1252(bytes: &[u8]) -> String {
    let special = |byte: u8| WINDOWS_1252.chars().nth(usize::from(byte.checked_sub(0x80)?));
    bytes.iter().map(|&byte| special(byte).unwrap_or(char::from(byte))).collect()
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn every_common_way_of_saving_reads_the_same() {
        let (clean, saved) = ("Café – 5 €\n“ok”\n", "Café – 5 €\r\n“ok”\r\n");
        let utf16 = |mark: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
            format!("{mark}{saved}").encode_utf16().flat_map(bytes).collect()
        };
        let files = [
            saved.as_bytes().to_vec(),
            format!("\u{feff}{saved}").into_bytes(),
            clean.replace('\n', "\r").into_bytes(),
            utf16("\u{feff}", u16::to_le_bytes),
            utf16("\u{feff}", u16::to_be_bytes),
            utf16("", u16::to_le_bytes),
            utf16("", u16::to_be_bytes),
            b"Caf\xe9 \x96 5 \x80\r\n\x93ok\x94\r\n\x1a".to_vec(),
        ];
        for file in files {
            assert_eq!(decode(&file).as_deref(), Some(clean), "{file:?}");
        }
    }

    #[test]
    fn a_binary_file_is_not_text() {
        assert_eq!(decode(b"PK\x03\x04\x14\x00\x06\x00\x08\x08\x08\xffabcdefghijklmnop"), None);
        assert_eq!(decode(b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"), None);
    }
}
