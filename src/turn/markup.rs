//! Finding a model's own markup in its answer, and telling that from an answer that speaks of such tags.

/// How much of an answer is searched.
const SEARCHED: usize = 256 * 1024;

/// Tags around reasoning.
struct Pair {
    open: &'static str,
    close: &'static str,
    /// Chat templates write the first one into the prompt, so that the model sends only the second.
    may_start_open: bool,
}

const REASONING: [Pair; 7] = [
    Pair { open: "<think>", close: "</think>", may_start_open: true },
    Pair { open: "<seed:think>", close: "</seed:think>", may_start_open: true },
    Pair { open: "[THINK]", close: "[/THINK]", may_start_open: true },
    Pair { open: "◁think▷", close: "◁/think▷", may_start_open: true },
    Pair { open: "<|START_THINKING|>", close: "<|END_THINKING|>", may_start_open: true },
    Pair { open: "<thinking>", close: "</thinking>", may_start_open: false },
    Pair { open: "<thought>", close: "</thought>", may_start_open: false },
];

/// What begins a tool call, or a channel other than the answer's.
const CALLS: [&str; 15] = [
    "<tool_call>",
    "<tool_calls>",
    "<TOOLCALL>",
    "<function=",
    "<function_call>",
    "<function_calls>",
    "<minimax:tool_call>",
    "<seed:tool_call>",
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "<|tool_call",
    "<|channel|>",
    "<|START_ACTION|>",
    "<｜tool▁call",
    "<｜DSML｜",
];

/// The start of an answer. It is kept even where the transcript is not, so that both give one verdict.
#[derive(Default)]
pub(super) struct Opening {
    text: String,
}

pub(super) struct Leak {
    pub(super) tag: &'static str,
    pub(super) at: usize,
}

impl Opening {
    #[inline]
    pub(super) fn push(&mut self, delta: &str) {
        if self.text.len() < SEARCHED {
            self.text.push_str(&delta[..delta.floor_char_boundary(SEARCHED)]);
        }
    }

    pub(super) fn len(&self) -> usize {
        self.text.len()
    }

    pub(super) fn truncate(&mut self, length: usize) {
        self.text.truncate(length);
    }

    pub(super) fn leak(&self) -> Option<Leak> {
        let text = self.text.as_str();
        if memchr::memchr3(b'<', b'[', "◁".as_bytes()[0], text.as_bytes()).is_none() {
            return None;
        }
        REASONING.iter().find_map(|pair| reasoning(text, pair)).or_else(|| CALLS.iter().find_map(|tag| call(text, tag)))
    }
}

fn find(text: &str, tag: &str) -> Option<usize> {
    memchr::memmem::find(text.as_bytes(), tag.as_bytes())
}

/// Reasoning comes first, so its opening tag starts the answer or is absent. Anywhere else it is being spoken of.
fn reasoning(text: &str, pair: &Pair) -> Option<Leak> {
    let inside = text.trim_start().strip_prefix(pair.open);
    let Some(at) = find(text, pair.close) else {
        // The answer was cut while the model was still reasoning.
        return inside.filter(|inside| inside.starts_with('\n')).map(|_| Leak { tag: pair.open, at: 0 });
    };
    let (before, after) = (&text[..at], &text[at + pair.close.len()..]);
    let is_in_place = match inside {
        Some(_) => after.starts_with('\n') || !before.ends_with(' '),
        None => pair.may_start_open && find(before, pair.open).is_none() && !is_quoted(before),
    };
    (is_in_place && !continues_a_sentence(after)).then_some(Leak { tag: pair.close, at })
}

/// A call is all of the answer or its end, and a payload follows its tag.
fn call(text: &str, tag: &'static str) -> Option<Leak> {
    let at = find(text, tag)?;
    let (before, after) = (&text[..at], &text[at + tag.len()..]);
    let ends_in_markup = after.trim_end().ends_with(['>', '}', ']']);
    let is_in_place = before.trim().is_empty() || (ends_in_markup && !is_quoted(before));
    let has_payload = after.contains(['{', '<', '[']) && !continues_a_sentence(after);
    (is_in_place && has_payload).then_some(Leak { tag, at })
}

/// Whether what follows `before` is shown as an example: in code, in quotes, in a sentence, or after a colon.
fn is_quoted(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let in_code = before.matches("```").count() % 2 == 1 || line.matches('`').count() % 2 == 1;
    let starts_a_sentence = line.trim_end().ends_with(['.', '!', '?']);
    in_code
        || (line.ends_with([' ', '"', '\'', '(', '“', '‘', '「', '*']) && !starts_a_sentence)
        || before.trim_end().ends_with([':', '：'])
}

fn continues_a_sentence(after: &str) -> bool {
    let next_word = after.strip_prefix(' ').and_then(|rest| rest.chars().next());
    next_word.is_some_and(char::is_lowercase) || after.starts_with(['.', ',', ';', ')', '`', '"', '\'', '”', '’', '」'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leaks(text: &str) -> bool {
        Opening { text: text.to_owned() }.leak().is_some()
    }

    #[test]
    fn markup_in_its_place_is_a_leak() {
        let answers = [
            "A greeting fits.</think>\n\nHello!",
            "A greeting fits.\n</think>\nHello!",
            "<think>\nHm.\n</think>\n\nHello!",
            "<think> Hm. </think>\nHello!",
            "<think></think>Hello!",
            "\n<think>\nThe user wants",
            "<thinking>Hm.</thinking>Hello!",
            "<tool_call>\n{\"name\": \"weather\"}\n</tool_call>",
            "Let me look.\n\n<tool_call>\n<function=weather>\n</function>\n</tool_call>",
            "Let me look. <function=weather>{}</function>",
            "[TOOL_CALLS]weather[ARGS]{}",
            "<|channel|>analysis<|message|>Hm.",
        ];
        for answer in answers {
            assert!(leaks(answer), "{answer}");
        }
    }

    #[test]
    fn an_answer_about_markup_is_none() {
        let answers = [
            "Some models wrap their reasoning in <think> and </think> tags.",
            "Strip everything up to `</think>`.",
            "The closing tag is </think>",
            "It writes <think>its reasoning</think>\nand then the answer.",
            "<think> opens the reasoning, and </think> closes it.",
            "<think></think> is what an empty block looks like.",
            "</think> ends the reasoning.",
            "```xml\n</think>\n```",
            "It ends with:\n</think>\n",
            "A call looks like this:\n<tool_call>{\"name\": \"x\"}</tool_call>",
            "```\n<tool_call>{}</tool_call>\n```",
            "<tool_call> is the tag, and {} the payload.",
            "Models emit <tool_call>{}</tool_call>",
            "1 < 2 [sic]",
        ];
        for answer in answers {
            assert!(!leaks(answer), "{answer}");
        }
    }
}
