//! A workspace's colour, from the forms that clients give it in.

use crate::{Error, Result};
use protocol::Color;

/// In degrees. By hue, a pale blue and a dark blue are both blue.
const HUES: [(Color, i32); 7] = [
    (Color::Orange, 28),
    (Color::Yellow, 52),
    (Color::Green, 125),
    (Color::Teal, 180),
    (Color::Blue, 220),
    (Color::Purple, 275),
    (Color::Red, 355),
];
/// Channels that differ by less than this make a gray.
const MIN_CHROMA: i32 = 32;
const ADVICE: &str = "`workspace_color` does not read. Give purple, blue, teal, green, yellow, orange, red or gray, \
    a Bootstrap name such as primary, or #rrggbb.";

pub fn parse(text: &str) -> Result<Color> {
    let color = match text {
        "primary" => Some(Color::Blue),
        "secondary" | "light" | "dark" => Some(Color::Gray),
        "success" => Some(Color::Green),
        "danger" => Some(Color::Red),
        "warning" => Some(Color::Yellow),
        "info" => Some(Color::Teal),
        _ => serde_json::from_value(text.into()).ok().or_else(|| nearest(channels(text)?)),
    };
    color.ok_or_else(|| Error::bad_request(ADVICE))
}

fn channels(text: &str) -> Option<[i32; 3]> {
    let digits = text.strip_prefix('#')?.chars().take(7).map(|digit| digit.to_digit(16).map(u32::cast_signed));
    match digits.collect::<Option<Vec<_>>>()?[..] {
        [red, green, blue] => Some([red * 17, green * 17, blue * 17]),
        [r1, r0, g1, g0, b1, b0] => Some([r1 * 16 + r0, g1 * 16 + g0, b1 * 16 + b0]),
        _ => None,
    }
}

fn nearest([red, green, blue]: [i32; 3]) -> Option<Color> {
    let top = red.max(green).max(blue);
    let chroma = top - red.min(green).min(blue);
    let hue = match top {
        _ if chroma < MIN_CHROMA => return Some(Color::Gray),
        _ if top == red => 60 * (green - blue) / chroma,
        _ if top == green => 120 + 60 * (blue - red) / chroma,
        _ => 240 + 60 * (red - green) / chroma,
    };
    let distance = |other: i32| (hue - other).rem_euclid(360).min((other - hue).rem_euclid(360));
    HUES.into_iter().min_by_key(|(_, other)| distance(*other)).map(|(color, _)| color)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_hex_colours_become_one_of_the_eight() {
        for (color, texts) in [
            (Color::Purple, ["purple", "#6f42c1", "#808"]),
            (Color::Blue, ["primary", "#007BFF", "#00f"]),
            (Color::Teal, ["info", "#17a2b8", "#0ff"]),
            (Color::Green, ["success", "#28a745", "#0f0"]),
            (Color::Yellow, ["warning", "#ffc107", "#ff0"]),
            (Color::Orange, ["orange", "#ffa500", "#f80"]),
            (Color::Red, ["danger", "#dc3545", "#f00"]),
            (Color::Gray, ["dark", "#6c757d", "#fff"]),
        ] {
            assert_eq!(texts.map(|text| parse(text).ok()), [Some(color); 3], "{texts:?}");
        }
        for bad in ["", "pink", "fff", "#ff", "#fffffff", "#+1f", "#ééé"] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}
