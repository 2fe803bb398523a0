//! Finding a model's own markup in its answer, and telling that from an answer that speaks of such tags.

/// How much of an answer is searched.
const SEARCHED: usize = 256 * 1024;

/// Tags around reasoning. `<thinking>` is not among them, since prompts ask for it.
struct Pair {
    open: &'static str,
    close: &'static str,
}

const REASONING: [Pair; 5] = [
    Pair { open: "<think>", close: "</think>" },
    Pair { open: "<seed:think>", close: "</seed:think>" },
    Pair { open: "[THINK]", close: "[/THINK]" },
    Pair { open: "◁think▷", close: "◁/think▷" },
    Pair { open: "<|START_THINKING|>", close: "<|END_THINKING|>" },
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
        // Every tag starts with one of these, and most answers have none.
        memchr::memchr3(b'<', b'[', "◁".as_bytes()[0], text.as_bytes())?;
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
    let ends_a_line = after.starts_with('\n');
    let ends_a_thought = before.ends_with(['.', '!', '?', '。', '\n']) && !before.ends_with("...");
    let is_in_place = if inside.is_some() {
        ends_a_line || ends_a_thought || before.ends_with(pair.open)
    } else {
        // Chat templates write the opening tag into the prompt, so that the model sends only the closing one.
        (ends_a_line || ends_a_thought) && find(before, pair.open).is_none() && !is_quoted(before)
    };
    (is_in_place && !continues_a_sentence(after)).then_some(Leak { tag: pair.close, at })
}

/// A call is all of the answer or its end, and a payload follows its tag.
fn call(text: &str, tag: &'static str) -> Option<Leak> {
    let at = find(text, tag)?;
    let (before, after) = (&text[..at], &text[at + tag.len()..]);
    let ends_in_markup = after.trim_end().ends_with(['>', '}', ']']);
    let is_in_place = before.trim().is_empty() || (ends_in_markup && !is_quoted(before));
    let starts_a_name = after.starts_with(|next: char| next.is_ascii_alphabetic() || "_|▁".contains(next));
    let has_payload = after.trim_start().starts_with(['{', '<', '[']) || (starts_a_name && after.contains(['{', '<']));
    (is_in_place && has_payload).then_some(Leak { tag, at })
}

/// Whether what follows `before` is shown as an example: in code, in quotes, in a sentence, or after a colon.
fn is_quoted(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let is_open = |text: &str, mark: &str| text.matches(mark).count() % 2 == 1;
    let in_code = is_open(before, "```") || is_open(before, "~~~") || is_open(line, "`");
    let in_a_sentence = line.ends_with([' ', '"', '\'', '(', '“', '‘', '「', '*', '|', '>'])
        && !line.trim_end().ends_with(['.', '!', '?']);
    let introduction = before.trim_end().rsplit('\n').next().unwrap_or_default();
    let is_introduced = introduction.trim_end_matches(['*', '_']).ends_with([':', '：'])
        || introduction.to_lowercase().contains("example");
    in_code || in_a_sentence || is_introduced
}

fn continues_a_sentence(after: &str) -> bool {
    let next_word = after.strip_prefix(' ').and_then(|rest| rest.chars().next());
    let closes = after.starts_with(['.', ',', ';', ')', '`', '"', '\'', '”', '’', '」']) && !after.starts_with("```");
    next_word.is_some_and(char::is_lowercase) || closes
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
            "<think>Hm.</think>```py\nx\n```",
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
            "Here is an example of a call.\n\n<tool_call>\n{}\n</tool_call>",
            "<thinking>\nI should add.\n</thinking>\n<answer>4</answer>",
            "<think>...</think> Tags hold the reasoning.",
            "Split on /(.*)</think>/ and keep the rest.",
            "[TOOL_CALLS] — this token starts a list like [a, b].",
            "**A call:**\n<tool_call>{}</tool_call>",
            "| open | close |\n|---|---|\n|x|</think>|\n",
            "R1用</think>标签结束推理。",
            "<think>和</think>是推理标签。",
            "~~~\n<tool_call>{}</tool_call>\n~~~\nSee [1]",
            "<tool_call> Tags: they wrap JSON such as {}.",
            "Use <code></think></code> to close.",
        ];
        for answer in answers {
            assert!(!leaks(answer), "{answer}");
        }
    }
}
