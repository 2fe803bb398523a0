//! The status and headers of a response.

/// The status and headers of a response.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    status: u16,
    headers: Vec<(String, String)>,
}

impl Head {
    /// A head from a status and header names and values.
    pub fn new(status: u16, headers: impl IntoIterator<Item = (impl AsRef<str>, impl Into<String>)>) -> Self {
        let lowered = headers.into_iter().map(|(name, value)| (name.as_ref().to_ascii_lowercase(), value.into()));
        Self { status, headers: lowered.collect() }
    }

    pub(crate) fn status(&self) -> u16 {
        self.status
    }

    pub(crate) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub(crate) fn headers(&self) -> &[(String, String)] {
        &self.headers
    }

    /// The values of the header with this lower-case name.
    pub(crate) fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.headers.iter().filter(move |(own, _)| own == name).map(|(_, value)| value.trim())
    }

    /// Whether `word` is one of the header's values, or one item of a list or of parameters in it.
    pub(crate) fn says(&self, name: &str, word: &str) -> bool {
        self.values(name).flat_map(|value| value.split([',', ';'])).any(|item| item.trim().eq_ignore_ascii_case(word))
    }

    pub(crate) fn is_event_stream(&self) -> bool {
        self.says("content-type", "text/event-stream")
    }
}
