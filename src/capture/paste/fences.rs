//! Blocks of code in Markdown.

use super::{Line, Paste, Wrapping};

fn is_fence(line: &Line) -> bool {
    let text = line.text.trim_start_matches([' ', '\t', '>']);
    text.starts_with("```") || text.starts_with("~~~")
}

/// Each fenced block, or else all of `lines`. A fence after an event is a part of some answer that broke its line.
pub(super) fn blocks(lines: Vec<Line>) -> Vec<Paste> {
    if !lines.iter().take_while(|line| !line.is_of_event()).any(is_fence) {
        return vec![Paste { lines, ..Paste::default() }];
    }
    let block = |lines: &[Line]| Paste { lines: lines.to_vec(), wrappings: Wrapping::Fence.into(), ..Paste::default() };
    let fenced: Vec<_> = lines.split(is_fence).skip(1).step_by(2).map(block).collect();
    let has_events_outside = lines.split(is_fence).step_by(2).flatten().any(Line::is_of_event);
    if has_events_outside && !fenced.iter().flat_map(|block| &block.lines).any(Line::is_of_event) {
        return vec![Paste { lines, ..Paste::default() }];
    }
    fenced
}
