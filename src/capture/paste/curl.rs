//! What curl prints beside a body: with `-v`, with `-i`, and its progress meter.

use std::io;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::{Alteration, Line, Paste, bytes_of};
use crate::capture::heads;
use crate::model::Ending;

/// A count of bytes, which may land inside a line of the body.
static COUNT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[{}] \[\d+ bytes data\] *$").expect("a fixed pattern"));
/// The rows of the meter, which have no line end of their own.
static METER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(^|\r)(\s*(\d[\d.]*[kMG]?\s+){8}([-\d:]{7,8}\s+){3}\d[\d.]*[kMG]?)+\r?").expect("a fixed pattern")
});
/// What `curl -v` says when a transfer is over. It follows the body's last byte, be that a line end or not.
static LAST_WORD: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"Connection #\d+ to host|Closing connection|transfer closed with|Recv failure|Operation timed out";
    Regex::new(&format!(r#"\* ({words})[^"]*$"#)).expect("a fixed pattern")
});

pub(super) fn strip(paste: &mut Paste) -> io::Result<()> {
    if paste.lines.iter().take_while(|line| !line.is_of_event()).any(|line| line.text.contains("% Total    % Received"))
    {
        paste.sure |= Alteration::Curl;
        strip_meter(paste);
    }
    let is_verbose = paste.lines.iter().any(|line| line.text.starts_with("< HTTP/"));
    // A capture that only starts with a head may be byte for byte what came.
    let starts_with_head = paste.lines.iter().find(|line| !line.is_blank()).is_some_and(Line::is_status);
    let mut head = if is_verbose { take_verbose(paste) } else { take_included(&mut paste.lines) };
    if let Some(end) = head.last().map(|last| last.beside("")) {
        head.push(end);
        paste.head = Some(heads::parse(&bytes_of(&head))?);
        if !starts_with_head {
            paste.sure |= Alteration::Curl;
        }
    }
    Ok(())
}

fn strip_meter(paste: &mut Paste) {
    paste.lines.retain_mut(|line| {
        let is_heading = line.text.contains("% Total    % Received") || line.text.contains("Dload  Upload");
        let last_row = METER.find_iter(&line.text).last().map(|row| row.end());
        let ends_in_a_row = last_row == Some(line.text.len());
        line.text = METER.replace_all(&line.text, "").into_owned();
        let is_of_body = !is_heading && (last_row.is_none() || !line.text.is_empty());
        if is_of_body {
            paste.is_unended = ends_in_a_row;
        }
        is_of_body
    });
}

/// How the transfer ended, if a remark of `curl -v` says that it did not end well.
fn ending_in(remark: &str) -> Option<Ending> {
    if remark.starts_with("transfer closed with") || remark.starts_with("Recv failure") {
        return Some(Ending::Reset);
    }
    (remark.starts_with("Operation timed out") || remark.starts_with("Failure writing")).then_some(Ending::Hold)
}

/// Takes the lines of `curl -v` out, and gives those of the last head.
fn take_verbose(paste: &mut Paste) -> Vec<Line> {
    let mut head = Vec::new();
    let mut body: Vec<Line> = Vec::new();
    let mut is_broken_off = false;
    for mut line in std::mem::take(&mut paste.lines) {
        if let Some(word) = line.text.contains("* ").then(|| LAST_WORD.find(&line.text)).flatten()
            && word.start() > 0
        {
            paste.ending = ending_in(&word.as_str()["* ".len()..]).unwrap_or(paste.ending);
            paste.is_unended = true;
            line.text.truncate(word.start());
        }
        let (mark, rest) = line.text.split_once(char::is_whitespace).unwrap_or((&line.text, ""));
        match mark {
            "*" => paste.ending = ending_in(rest).unwrap_or(paste.ending),
            ">" => read_request_line(paste, rest),
            "<" if rest.starts_with("HTTP/") => head = vec![line.beside(rest)],
            "<" => head.extend(Some(line.beside(rest.trim_end())).filter(|header| !header.is_blank())),
            _ => {
                let count = line
                    .text
                    .trim_end()
                    .ends_with(']')
                    .then(|| COUNT.find(&line.text))
                    .flatten()
                    .map(|count| count.start());
                line.text.truncate(count.unwrap_or(line.text.len()));
                match body.last_mut().filter(|_| is_broken_off) {
                    Some(start) => start.text += &line.text,
                    None if count != Some(0) => body.push(line),
                    None => continue,
                }
                is_broken_off = count.is_some();
            }
        }
    }
    paste.lines = body;
    head
}

fn read_request_line(paste: &mut Paste, line: &str) {
    match line.split_once(' ') {
        Some((name, value)) if name.ends_with(':') => {
            paste.request.headers.push((name.trim_end_matches(':').to_owned(), value.trim().to_owned()));
        }
        Some((method, target)) if target.contains(" HTTP/") => {
            paste.request.method = Some(method.to_owned());
            paste.request.url = target.split(' ').next().map(|path| format!("http://host{path}"));
        }
        _ => {}
    }
}

/// Takes out the heads of `curl -i` with all before them, and gives the lines of the last.
fn take_included(lines: &mut Vec<Line>) -> Vec<Line> {
    let before_body = lines.iter().take_while(|line| !line.is_of_event()).count();
    let Some(last) = lines[..before_body].iter().rposition(Line::is_status) else { return Vec::new() };
    let length = lines[last..before_body].iter().take_while(|line| !line.is_blank() && !line.is_json()).count();
    let blank = usize::from(lines.get(last + length).is_some_and(Line::is_blank));
    lines.drain(..last + length + blank).skip(last).take(length).collect()
}
