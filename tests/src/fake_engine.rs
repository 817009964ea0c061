//! Switches on Chromium's own `LanguageModel` over its built-in fake engine, which tests our bindings and schemas.
//!
//! The engine echoes its input, counts a character as a token, and ends with a minimal instance of the constraint.
//! It is described to Chromium by a protobuf manifest whose format is internal and may change.

use anyhow::Result;
use serde_json::json;
use std::fs;
use std::path::Path;

const MAX_TOKENS: usize = 9216;
const FEATURE: &str = "prompt_api";
const FEATURE_CONFIG: &str = "type.googleapis.com/optimization_guide.proto.PromptApiFeatureConfig";

/// Writes the engine's files into `folder`, and gives the browser flags that point at them.
pub fn prepare(folder: &Path) -> Result<Vec<String>> {
    fs::create_dir_all(folder)?;
    let skip_text_safety = message(1, &[number(5, 1)]);
    let redirect = folder.join("override.json");
    fs::write(folder.join("weights.bin"), "fake")?;
    fs::write(folder.join("config.pb"), skip_text_safety)?;
    fs::write(folder.join("manifest.binarypb"), manifest())?;
    fs::write(&redirect, json!({"manifest_path": folder}).to_string())?;
    Ok(vec![
        format!("--optimization-guide-manifest-override={}", redirect.display()),
        "--optimization-guide-performance-class=6".to_owned(),
        "--enable-features=OnDeviceModelForceCpuBackend".to_owned(),
    ])
}

/// One base model, one solution that uses it, and the Prompt API pointed at that solution on every class of device.
fn manifest() -> Vec<u8> {
    let base = entry(1, "base", &[file(1, "weights.bin"), number(2, 2), number(3, 2), number(5, MAX_TOKENS)]);
    let solution = entry(4, "solution", &[string(1, "base"), file(3, "config.pb")]);
    let use_case = entry(1, FEATURE, &[string(1, "solution")]);
    let config = entry(2, FEATURE, &[string(1, FEATURE_CONFIG), message(2, &[string(1, FEATURE)])]);
    let per_device = [use_case, config];
    let devices = ["cpu", "gpu_low_tier", "gpu_high_tier"].map(|device| entry(3, device, &per_device));
    [message(2, &[base, solution]), devices.concat()].concat()
}

/// A reference to a file beside the manifest.
fn file(field: usize, path: &str) -> Vec<u8> {
    message(field, &[string(1, "manifest"), string(2, path)])
}

/// One entry of a map from strings to messages.
fn entry(field: usize, key: &str, value: &[Vec<u8>]) -> Vec<u8> {
    message(field, &[string(1, key), message(2, value)])
}

fn string(field: usize, text: &str) -> Vec<u8> {
    message(field, &[text.as_bytes().to_vec()])
}

fn message(field: usize, parts: &[Vec<u8>]) -> Vec<u8> {
    let body = parts.concat();
    [varint((field << 3) | 2), varint(body.len()), body].concat()
}

fn number(field: usize, value: usize) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn varint(mut value: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push((value & 0x7f) as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}
