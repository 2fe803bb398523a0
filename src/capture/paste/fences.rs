//! Blocks of code in Markdown.

use super::{Alteration, Line, Paste};

/// The indent or the quote marks before a fence, if `line` is one.
fn margin(line: &Line) -> Option<&str> {
    let text = line.text.trim_start_matches([' ', '\t', '>']);
    (text.starts_with("```") || text.starts_with("~~~")).then(|| &line.text[..line.text.len() - text.len()])
}

/// Each fenced block, or else all of `lines`. A fence after an event is a part of some answer that broke its line.
pub(super) fn blocks(lines: &[Line]) -> Vec<Paste> {
    let is_fence = |line: &Line| margin(line).is_some();
    let has_events = |lines: &[Line]| lines.iter().any(Line::is_of_event);
    let parts = || lines.split(is_fence);
    let is_fenced = lines.iter().take_while(|line| !line.is_of_event()).any(is_fence)
        && (parts().skip(1).step_by(2).any(has_events) || !parts().step_by(2).any(has_events));
    if !is_fenced {
        return vec![Paste { lines: lines.to_vec(), ..Paste::default() }];
    }
    let block = |(margin, lines): (&str, &[Line])| {
        let inside = |line: &Line| {
            line.beside(
                line.text.strip_prefix(margin).or(line.text.strip_prefix(margin.trim_end())).unwrap_or(&line.text),
            )
        };
        Paste { lines: lines.iter().map(inside).collect(), sure: Alteration::Fence.into(), ..Paste::default() }
    };
    lines.iter().filter_map(margin).zip(parts().skip(1)).step_by(2).map(block).collect()
}
