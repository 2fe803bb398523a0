//! The status line and the headers that `curl -i` prints before a body.

use std::io::{self, BufRead, Read};

use super::invalid;
use crate::model::Head;

/// The most bytes of heads before a body.
const MAX_HEADS: u64 = 256 * 1024;

/// Reads heads until a body follows: curl also prints those of a `100 Continue`, a proxy and a redirect.
pub(super) fn last(saved: &mut impl BufRead) -> io::Result<(Head, Vec<u8>)> {
    let mut saved = saved.take(MAX_HEADS);
    let mut block = Vec::new();
    loop {
        let line_start = block.len();
        if saved.read_until(b'\n', &mut block)? == 0 {
            return Err(invalid("it starts as an HTTP response, but no blank line ends the headers"));
        }
        if block[line_start..].trim_ascii().is_empty() {
            let head = parse(&block)?;
            block.clear();
            saved.by_ref().take(5).read_to_end(&mut block)?;
            if block != b"HTTP/" {
                return Ok((head, block));
            }
        }
    }
}

/// Reads one head, with the blank line that ends it.
pub(super) fn parse(block: &[u8]) -> io::Result<Head> {
    // httparse knows no `HTTP/2` status line, so that line is read here.
    let (first, fields) = block.split_at(memchr::memchr(b'\n', block).map_or(0, |end| end + 1));
    let status = String::from_utf8_lossy(first).split_whitespace().nth(1).and_then(|code| code.parse().ok());
    let status =
        status.filter(|code| (100..600).contains(code)).ok_or_else(|| invalid("its HTTP status line has no status"))?;
    match httparse::parse_headers(fields, &mut [httparse::EMPTY_HEADER; 256]) {
        Ok(httparse::Status::Complete((_, headers))) => {
            Ok(Head::new(status, headers.iter().map(|header| (header.name, String::from_utf8_lossy(header.value)))))
        }
        Ok(httparse::Status::Partial) => Err(invalid("its HTTP headers are incomplete")),
        Err(error) => Err(invalid(format!("its HTTP headers cannot be read: {error}"))),
    }
}
