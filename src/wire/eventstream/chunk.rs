//! The frames of Bedrock's `invoke-with-response-stream`. Each is a `chunk`, whose `bytes` are a message in base64.

#[cfg(feature = "cli")]
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

pub(super) const TYPE: &str = "chunk";

/// How far into a body the headers of its first frame are looked for.
const HEAD: usize = 256;

/// Whether the first frame of `body` is a chunk, be its checksums right or wrong.
pub(in crate::wire) fn is_first_in(body: &[u8]) -> bool {
    let start = &body[..body.len().min(HEAD)];
    super::is_opened_by(body) && memchr::memmem::find(start, b":event-type\x07\x00\x05chunk").is_some()
}

/// The payload that holds `message`. AWS pads each with a member `p`, to hide its length.
pub(super) fn pack(message: &[u8]) -> Vec<u8> {
    json!({"bytes": BASE64_STANDARD.encode(message), "p": "abcdefgh"}).to_string().into_bytes()
}

/// The message in `payload`.
pub(super) fn unpack(payload: &[u8]) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(serde_json::from_slice::<Value>(payload).ok()?["bytes"].as_str()?).ok()
}

/// A message in base64 in a body, which need not be in a whole or a sound frame.
#[cfg(feature = "cli")]
struct Packed {
    /// From the opening quote of its member's name to the end of the string.
    member: Range<usize>,
    base64: Range<usize>,
    message: Vec<u8>,
}

#[cfg(feature = "cli")]
fn packed_in(body: &[u8]) -> impl Iterator<Item = Packed> {
    const NAME: &[u8] = b"\"bytes\"";
    memchr::memmem::find_iter(body, NAME).filter_map(|at| {
        let value = body[at + NAME.len()..].trim_ascii_start().strip_prefix(b":")?;
        let text = value.trim_ascii_start().strip_prefix(b"\"")?;
        let start = body.len() - text.len();
        let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte)).count();
        let base64 = start..start + length / 4 * 4;
        let message = BASE64_STANDARD.decode(&body[base64.clone()]).ok()?;
        Some(Packed { member: at..body.len().min(start + length + 1), base64, message })
    })
}

/// Has `overwrite` change bytes of `body` as if its messages stood in it plainly, and packs them again.
///
/// `overwrite` must keep the length. The checksums are left as they were.
#[cfg(feature = "cli")]
pub(crate) fn overwrite_unpacked(body: &[u8], overwrite: impl FnOnce(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let mut all = Vec::from_iter(super::is_opened_by(body).then(|| packed_in(body)).into_iter().flatten());
    all.dedup_by(|later, earlier| later.member.start < earlier.member.end);
    if all.is_empty() {
        return overwrite(body);
    }
    let mut unpacked = body.to_vec();
    for Packed { member, message, .. } in &all {
        unpacked[member.clone()].fill(b' ');
        unpacked[member.start..][..message.len()].copy_from_slice(message);
    }
    let mut edited = overwrite(&unpacked);
    for Packed { member, base64, message } in all {
        let packed = BASE64_STANDARD.encode(&edited[member.start..][..message.len()]);
        edited[member.clone()].copy_from_slice(&body[member]);
        edited[base64].copy_from_slice(packed.as_bytes());
    }
    edited
}
