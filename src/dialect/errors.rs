//! Errors that a server reports, in the stream or by status: reading them and classing them.

use crate::json::{Json, Kind};
use crate::model::{ErrorClass, TurnError, rules};
use crate::turn::Turn;

rules! { RULES from Capture:
    CODE_NOT_STRING "error-code-not-string" Warning {
        "An error's `code` is a number.",
        "The API has it as a string or null, so typed readers refuse the error or drop its code.",
        "Send the code as a string."
    }
}

/// Reads an event or a refusal's body that holds an error.
pub(crate) fn read(turn: &mut Turn, body: Option<Json<'_>>, status: Option<u16>) -> TurnError {
    let body = body.map(|body| body.items().next().unwrap_or(body));
    let nested = body.and_then(|body| body.get("error").or_else(|| body.list("errors").next()));
    let error = nested.filter(|error| error.kind() == Kind::Object).or(body);
    let member = |key: &str| error?.get(key);
    let code = turn.dialect.spec().errors.keys.iter().find_map(|key| member(key));
    if let Some(number) = code.filter(|code| code.kind() == Kind::Number) {
        turn.flag(&CODE_NOT_STRING, number, format_args!("`error.code` is the number {:.20}", number.raw()));
    }
    let code = code.and_then(|code| match code.kind() {
        Kind::Number => Some(code.raw().to_owned()),
        _ => code.as_str().map(String::from),
    });

    let words = |keys: &[&str]| {
        let texts = keys.iter().filter_map(|key| member(key)?.as_str());
        texts.map(|text| text.to_lowercase().replace(['_', '-', ' '], "")).collect::<Vec<_>>().join(" ")
    };
    let stated = member("code").and_then(|code| code.as_u64().or_else(|| code.as_str()?.parse().ok()));
    let status = status.map(u64::from).or(stated);
    let class =
        classify(status, &words(&["code", "type", "status", "name"]), &words(&["message", "errorText", "error"]));

    // Google's APIs give the delay in the body, as a protobuf duration.
    let delays = error.into_iter().flat_map(|error| error.list("details")).filter_map(|d| d.string("retryDelay"));
    let retry_after = delays.filter_map(|delay| delay.strip_suffix('s')?.parse::<f64>().ok()).next();
    let retry_after = retry_after.or_else(|| member("retryAfter")?.as_f64()).map(|seconds| seconds.ceil() as u64);
    TurnError { code, class: Some(class), retry_after, ..TurnError::default() }
}

/// Reads an error event and fails the turn with it.
pub(super) fn report(turn: &mut Turn, event: Json<'_>) {
    let error = read(turn, Some(event), None);
    turn.fail(error);
}

/// `codes` and `prose` are in lower case, without separators. A status or a code outranks prose.
fn classify(status: Option<u64>, codes: &str, prose: &str) -> ErrorClass {
    const WORDS: [(ErrorClass, &[&str]); 5] = [
        (
            ErrorClass::ContextLength,
            &["contextlength", "contextwindow", "contextsize", "promptistoolong", "inputtokencount", "inputistoolong"],
        ),
        (
            ErrorClass::ToolsUnsupported,
            &["toolsunsupported", "notsupporttool", "notsupportfunction", "supporttooluse", "callingisnotenabled"],
        ),
        (ErrorClass::RateLimit, &["ratelimit", "resourceexhausted", "toomanyrequests", "insufficientquota"]),
        (ErrorClass::Overloaded, &["overloaded", "serviceunavailable", "capacity"]),
        (ErrorClass::Auth, &["authenticat", "unauthorized", "invalidapikey", "apikeynotvalid", "permission"]),
    ];
    let by_words = |text: &str| WORDS.iter().find(|(_, words)| words.iter().any(|word| text.contains(word)));
    match (by_words(codes), status) {
        (Some((class, _)), _) => *class,
        (_, Some(401 | 403)) => ErrorClass::Auth,
        (_, Some(429)) => ErrorClass::RateLimit,
        (_, Some(503 | 529)) => ErrorClass::Overloaded,
        _ => by_words(prose).map_or(ErrorClass::Other, |(class, _)| *class),
    }
}
