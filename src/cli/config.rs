//! The TOML config. Flags take precedence over it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::files;
use crate::dialect::declared;
use crate::harness::app::App;
use crate::model::suggest::suggestion;

/// Settings for `check`, `server`, `reader` and `tap`. Paths are relative to the config file.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Config {
    /// The dialect's id, or the path of the `.toml` file that declares it.
    pub(super) dialect: Option<String>,
    /// Globs of the cases to run.
    pub(super) cases: Vec<String>,
    /// Globs of cases to leave out.
    pub(super) exclude: Vec<String>,
    /// Globs of rules that are not findings.
    pub(super) allow: Vec<String>,
    /// Globs of rules that are errors.
    pub(super) deny: Vec<String>,
    /// Globs of cases that fail if they are skipped.
    pub(super) require: Vec<String>,
    /// Clients, such as `codex`: whatever is known to break one of them is an error.
    pub(super) clients: Vec<String>,
    /// The client to answer for. The run then fails only on what harms it.
    #[serde(rename = "for")]
    pub(super) chosen: Option<String>,
    /// Fail on warnings too.
    pub(super) strict: bool,
    /// A file of known failures.
    pub(super) baseline: Option<PathBuf>,
    /// Limits by name, such as `line = "32MiB"` or `idle = "2m"`.
    pub(super) limits: BTreeMap<String, Value>,
    /// The names of further headers, parameters, members and variables whose values are credentials.
    pub(super) secrets: Vec<String>,

    /// The model to ask for.
    pub(super) model: Option<String>,
    /// The `agentId` to send.
    pub(super) agent_id: Option<String>,
    /// The request's method. With GET, the members of the body go in the query.
    pub(super) method: Option<String>,
    /// The request's body, as a table or as JSON text, with `{{prompt}}`, `{{id}}` and `{{model}}` in its strings.
    pub(super) body: Option<Value>,
    /// Headers for every request.
    pub(super) headers: BTreeMap<String, String>,
    /// Headers whose value a shell command prints afresh for each request.
    pub(super) header_commands: BTreeMap<String, String>,
    /// Where to listen as the model behind the server.
    pub(super) upstream: Option<String>,
    /// With `upstream`: how long a stream, and a silence in it, must be able to last, such as `2m`.
    pub(super) long: Option<String>,
    /// Several routes of one server, which `server` certifies in one run.
    pub(super) routes: Vec<RouteConfig>,
    /// The URL of an HTTP proxy.
    pub(super) proxy: Option<String>,
    /// A PEM file of further certificate authorities.
    pub(super) ca_cert: Option<PathBuf>,
    /// Speak HTTP/2 without negotiating it.
    pub(super) http2: bool,
    /// What an agent's application offers, so that its promises can be tested.
    pub(super) app: App,
}

/// One route of a server. What it leaves out is the run's.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Route")]
pub(super) struct RouteConfig {
    /// It goes before the id of each probe, as in `NAME/text`. It has letters, digits, `.`, `_` and `-`.
    pub(super) name: String,
    /// The id of a built-in dialect, or of an example.
    pub(super) dialect: Option<String>,
    /// The model to ask for.
    pub(super) model: Option<String>,
    /// In place of the path of the run's URL.
    pub(super) path: Option<String>,
}

impl Config {
    pub(super) fn read(path: &Path) -> anyhow::Result<Self> {
        let text = files::read_text(path)?;
        let mut config: Self = toml::from_str(&text).map_err(|error| {
            let line = error
                .span()
                .and_then(|span| text.get(..span.start))
                .map_or(1, |before| before.matches('\n').count() + 1);
            anyhow!("the TOML config {}, line {line}: {}", path.display(), without_quotations(error.message()))
        })?;
        let folder = path.parent().unwrap_or(Path::new(""));
        for relative in [&mut config.baseline, &mut config.ca_cert].into_iter().flatten() {
            *relative = folder.join(&relative);
        }
        if let Some(file) = config.dialect.as_mut().filter(|dialect| declared::is_path(dialect)) {
            *file = folder.join(&file).display().to_string();
        }
        Ok(config)
    }
}

/// The parser's message without the words that it quotes from the file, since any of them may be a key.
///
/// What it expected comes from the types above, so that stays.
fn without_quotations(message: &str) -> String {
    if message.starts_with("missing field") {
        return message.to_owned();
    }
    let (found, expected) = message.rfind(", expected ").map_or((message, ""), |start| message.split_at(start));
    let (kind, quoted) = found.split_once(['"', '`', '\'']).unwrap_or((found, ""));
    let known = expected.split('`').skip(1).step_by(2);
    let hint =
        if kind.starts_with("unknown") { suggestion(quoted.trim_end_matches('`'), known) } else { String::new() };
    format!("{}{expected}{hint}", kind.trim_end())
}
